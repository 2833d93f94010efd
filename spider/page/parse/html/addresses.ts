// Finds the links of a page that have the same address, so that each address becomes a string only once.
import { AMPERSAND, byteAt, HASH, isLetter, SPACE } from "./memory";
import { firstBytes, firstMark, marksEqual, WORD_BYTES, wordAt } from "./words";

const SLOT_BITS = 10;

/** The address that has last had a hash. One that is pushed out only counts as new again. */
@unmanaged
class Slot {
  page: u64;
  element: i32;
  start: i32;
  length: i32;
}

const SLOT_BYTES = 24;
const slots = memory.data((1 << SLOT_BITS) * SLOT_BYTES, 8);
let page: u64 = 0;

export function forgetAddresses(): void {
  page++;
}

/** Where an `href` ends without its place on the page. That stays if it may be anything else, such as a hash route. */
export function addressEnd(start: i32, end: i32): i32 {
  for (let at = start; at < end; at += WORD_BYTES) {
    const marks = marksEqual(wordAt(at), HASH) | marksEqual(wordAt(at), AMPERSAND);
    if (marks === 0) continue;
    const mark = at + firstMark(marks);
    if (mark + 1 >= end || byteAt(mark) !== HASH || !isLetter(byteAt(mark + 1))) break;
    // A `#` keeps an address from being empty, and white space before it from being trimmed.
    return mark === start || byteAt(mark - 1) <= SPACE ? mark + 1 : mark;
  }
  return end;
}

/** An earlier element with the same address, or else this one. */
export function firstWithAddress(element: i32, start: i32, end: i32): i32 {
  const length = end - start;
  let hash = length;
  for (let done = 0; done < length; done += WORD_BYTES) {
    const word = firstBytes(start + done, length - done);
    hash = (hash + ((word ^ (word >> 29)) as i32)) * 0x2c1b3c6d;
  }
  const slot = changetype<Slot>(slots + (hash >>> (32 - SLOT_BITS)) * SLOT_BYTES);
  if (slot.page === page && slot.length === length && areSame(slot.start, start, length)) return slot.element;
  slot.page = page;
  slot.element = element;
  slot.start = start;
  slot.length = length;
  return element;
}

function areSame(first: i32, second: i32, length: i32): bool {
  for (let done = 0; done < length; done += WORD_BYTES)
    if (firstBytes(first + done, length - done) !== firstBytes(second + done, length - done)) return false;
  return true;
}
