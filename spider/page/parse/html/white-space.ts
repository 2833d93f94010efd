// White space in text, which a page may also write as a character reference. No other reference affects the tree.
import { AMPERSAND, byteAt, HASH, isSpace, SEMICOLON, startsWith } from "./memory";

const TAB = 0x09;
const LINE_FEED = 0x0a;
const RETURN = 0x0d;
const NO_DIGIT = 16;
/** Any larger number is no white space either. */
const MAX_CODE = 0x100;

/** Set by `referenceAt`. */
let referenceEnd = 0;

/** The code of the reference that begins here, if that is small. Otherwise a code that is no white space. */
function referenceAt(at: i32): i32 {
  if (byteAt(at + 1) !== HASH) {
    const isTab = startsWith(at, "&Tab;");
    referenceEnd = at + (isTab ? "&Tab;".length : "&NewLine;".length);
    return isTab ? TAB : startsWith(at, "&NewLine;") ? LINE_FEED : 0;
  }
  const base = (byteAt(at + 2) | 0x20) === 0x78 ? 16 : 10;
  let end = base === 16 ? at + 3 : at + 2;
  let code = 0;
  for (; digitAt(end) < base; end++) code = min(code * base + digitAt(end), MAX_CODE);
  referenceEnd = byteAt(end) === SEMICOLON ? end + 1 : end;
  return code;
}

function digitAt(at: i32): i32 {
  const byte = byteAt(at);
  if (byte >= 0x30 && byte <= 0x39) return byte - 0x30;
  return (byte | 0x20) >= 0x61 && (byte | 0x20) <= 0x66 ? (byte | 0x20) - 0x61 + 10 : NO_DIGIT;
}

/** The index after the white space character that begins here, or else `at`. */
function afterSpace(at: i32): i32 {
  const byte = byteAt(at);
  if (byte !== AMPERSAND) return isSpace(byte) ? at + 1 : at;
  return isSpace(referenceAt(at)) ? referenceEnd : at;
}

export function spaceEnd(start: i32, end: i32): i32 {
  let at = start;
  for (let next = afterSpace(at); at < end && next > at; next = afterSpace(at)) at = next;
  return at;
}

export function wordEnd(start: i32, end: i32): i32 {
  let at = start;
  while (at < end && afterSpace(at) === at) at++;
  return at;
}

/** The index after the line break that begins here, or else `at`. */
export function afterNewline(at: i32): i32 {
  const byte = byteAt(at);
  if (byte === RETURN) return byteAt(at + 1) === LINE_FEED ? at + 2 : at + 1;
  if (byte === AMPERSAND) return referenceAt(at) === LINE_FEED ? referenceEnd : at;
  return byte === LINE_FEED ? at + 1 : at;
}
