// The HTML standard's tokenizer, for a page that is all there. It only finds where each token starts and ends.
import { Name, RAW_TEXT, TEXT } from "../flat/layout";
import { addComment, addDoctype, addEndTag, addStartTag, endPage } from "./builder";
import { isInForeignContent } from "./foreign";
import { reopenFormatting } from "./formatting";
import { insert } from "./insert";
import { BANG, byteAt, GREATER, HYPHEN, isLetter, LESS, Page, QUESTION, SLASH, startsWith } from "./memory";
import { append, NO_ELEMENT, newSpan } from "./nodes";
import { rawTextEnd, scriptEnd } from "./raw-text";
import { State } from "./state";
import { readTag } from "./tag-reader";
import { addForeignText, addText } from "./text";
import { afterNewline } from "./white-space";
import { find } from "./words";

const CDATA_START = "<![CDATA[";
const DOCTYPE = "doctype";

export function tokenize(): void {
  const length = Page.length;
  for (let at = 0; at < length; ) {
    const start = at;
    at = markupStart(at);
    if (at > start) addText(start, at);
    if (at === length) break;
    const closes = byteAt(at + 1) === SLASH;
    const name = closes ? at + 2 : at + 1;
    if (!isLetter(byteAt(name))) {
      at = readDeclaration(at);
      continue;
    }
    at = readTag(name);
    if (at > length) break;
    if (closes) addEndTag();
    else {
      addStartTag();
      if (State.rawElement !== NO_ELEMENT) at = readRawContent(at, name);
    }
  }
  endPage();
}

/** Where the next markup opens, or else the page's end. */
function markupStart(start: i32): i32 {
  let at = start - 1;
  do at = find(LESS, at + 1);
  while (at < Page.length && !opensMarkup(at));
  return at;
}

function opensMarkup(at: i32): bool {
  const next = byteAt(at + 1);
  return next === SLASH ? at + 2 < Page.length : isLetter(next) || next === BANG || next === QUESTION;
}

/** Reads the content and the end tag of `State.rawElement`, whose name stands at `name`. */
function readRawContent(from: i32, name: i32): i32 {
  const element = State.rawElement;
  State.rawElement = NO_ELEMENT;
  if (element.name === Name.plaintext) {
    if (from === Page.length) return from;
    reopenFormatting();
    insert(newSpan(RAW_TEXT, from, Page.length));
    return Page.length;
  }
  const start = element.name === Name.textarea ? afterNewline(from) : from;
  const end = element.name === Name.script ? scriptEnd(start, name) : rawTextEnd(start, name);
  const kind = element.name === Name.title || element.name === Name.textarea ? TEXT : RAW_TEXT;
  if (end > start) append(element, newSpan(kind, start, end));
  return end === Page.length ? end : readTag(end + 2);
}

/** Reads what begins with `<!`, `<?` or `</` but is no tag, and returns the index after it. */
function readDeclaration(start: i32): i32 {
  if (startsWith(start, "</>")) return start + "</>".length;
  if (startsWith(start, "<!--")) return readComment(start + "<!--".length);
  if (startsWith(start, CDATA_START) && isInForeignContent()) return readCdata(start + CDATA_START.length);
  const close = min(find(GREATER, start), Page.length);
  if (isDoctype(start)) addDoctype(start, min(close + 1, Page.length));
  else addComment(start + (byteAt(start + 1) === QUESTION ? 1 : 2), close);
  return close + 1;
}

function isDoctype(start: i32): bool {
  for (let index = 0; index < DOCTYPE.length; index++)
    if ((byteAt(start + 2 + index) | 0x20) !== DOCTYPE.charCodeAt(index)) return false;
  return byteAt(start + 1) === BANG;
}

/** Where `mark` begins, if it ends at `end` and begins no earlier than `start`. Otherwise -1. */
function markBefore(end: i32, mark: string, start: i32): i32 {
  const at = end - mark.length;
  return at >= start && startsWith(at, mark) ? at : -1;
}

function readComment(start: i32): i32 {
  let close = find(GREATER, start);
  let end = close === start || (close === start + 1 && byteAt(start) === HYPHEN) ? start : -1;
  while (end < 0) {
    close = min(close, Page.length);
    end = max(markBefore(close, "--", start), markBefore(close, "--!", start));
    if (end < 0 && close === Page.length) end = markBefore(close, "-", start) < 0 ? close : close - 1;
    if (end < 0) close = find(GREATER, close + 1);
  }
  addComment(start, end);
  return close + 1;
}

function readCdata(start: i32): i32 {
  let close = find(GREATER, start);
  while (close < Page.length && markBefore(close, "]]", start) < 0) close = find(GREATER, close + 1);
  const end = close < Page.length ? close - 2 : Page.length;
  if (end > start) addForeignText(RAW_TEXT, start, end);
  return close + 1;
}
