// Reads a tag into `Tag`.
import { allocate, APOSTROPHE, byteAt, EQUALS, GREATER, isSpace, Page, QUOTE, SLASH } from "./memory";
import { nameAt, traitsOf } from "./names";
import { Attribute, NO_ATTRIBUTE } from "./nodes";
import { Tag } from "./state";
import { find, firstMark, marksBelow, WORD_BYTES, wordAt } from "./words";

/** The first index from `from` with white space, a slash, `>`, or the byte `other`. */
function nameEnd(from: i32, other: i32): i32 {
  let at = from;
  while (true) {
    // Letters come after all of these.
    const marks = marksBelow(wordAt(at), GREATER + 1);
    if (marks === 0) {
      at += WORD_BYTES;
      continue;
    }
    at += firstMark(marks);
    const byte = byteAt(at);
    if (byte === GREATER || byte === other || isSpace(byte) || byte === SLASH) return at;
    at++;
  }
}

/** Starts at the name's first letter. Returns the index after the tag, which is past the page's end if that comes first. */
export function readTag(start: i32): i32 {
  const end = nameEnd(start, GREATER);
  if (end >= Page.length) return end + 1;
  Tag.number = nameAt(start, end);
  Tag.traits = traitsOf(Tag.number);
  Tag.attributes = NO_ATTRIBUTE;
  Tag.selfClosing = false;
  return byteAt(end) === GREATER ? end + 1 : readAttributes(end);
}

function readAttributes(from: i32): i32 {
  let last = NO_ATTRIBUTE;
  let at = from;
  while (at < Page.length) {
    const gap = at;
    let byte = byteAt(at);
    while (isSpace(byte) || byte === SLASH) byte = byteAt(++at);
    if (byte === GREATER) {
      Tag.selfClosing = at > gap && byteAt(at - 1) === SLASH;
      break;
    }

    const nameStart = at;
    at = nameEnd(at + 1, EQUALS);
    if (at >= Page.length) break;
    const attribute = changetype<Attribute>(allocate(offsetof<Attribute>()));
    attribute.name = nameAt(nameStart, at);
    attribute.next = NO_ATTRIBUTE;
    if (last === NO_ATTRIBUTE) Tag.attributes = attribute;
    else last.next = attribute;
    last = attribute;
    at = readValue(attribute, at);
  }
  return at + 1;
}

/** Starts after the name, and returns the index after the value. */
function readValue(attribute: Attribute, from: i32): i32 {
  let at = from;
  let byte = byteAt(at);
  while (isSpace(byte)) byte = byteAt(++at);
  if (byte !== EQUALS) return (attribute.valueStart = attribute.valueEnd = at);
  do byte = byteAt(++at);
  while (isSpace(byte));
  if (byte === QUOTE || byte === APOSTROPHE) {
    attribute.valueStart = at + 1;
    return (attribute.valueEnd = find(byte, at + 1)) + 1;
  }
  attribute.valueStart = at;
  while (byte !== GREATER && !isSpace(byte)) byte = byteAt(++at);
  return (attribute.valueEnd = at);
}
