// Looks at eight bytes of the page at a time. SIMD would make a parse only a tenth faster, and some virtual
// machines lack it. A set of marks has the high bit of each byte that passes a test.
import { PAGE_ADDRESS } from "../flat/layout";

export const WORD_BYTES = 8;

const ONES: u64 = u64.MAX_VALUE / 0xff;
const HIGH_BITS: u64 = ONES * 0x80;

export function wordAt(at: i32): u64 {
  return load<u64>(at, PAGE_ADDRESS);
}

/** The word with zeros after its first `count` bytes, of which there is at least one. */
export function firstBytes(at: i32, count: i32): u64 {
  return wordAt(at) & (u64.MAX_VALUE >> (8 * (WORD_BYTES - min(count, WORD_BYTES))));
}

/** For a limit of up to 0x80. Only the first mark is sure to be right. */
export function marksBelow(word: u64, limit: i32): u64 {
  return (word - ONES * limit) & ~word & HIGH_BITS;
}

/** Only the first mark is sure to be right. */
export function marksEqual(word: u64, byte: i32): u64 {
  return marksBelow(word ^ (ONES * byte), 1);
}

/** The bytes from `least` to the end of its half: up to 0x7f, or up to 0xff. */
export function marksFrom(word: u64, least: i32): u64 {
  const lowBitsReach = (word & ~HIGH_BITS) + ONES * (0x80 - (least & 0x7f));
  return lowBitsReach & (least < 0x80 ? ~word : word) & HIGH_BITS;
}

/** How many bytes come before the first mark. */
export function firstMark(marks: u64): i32 {
  return (ctz(marks) as i32) >> 3;
}

/** The index of the next such byte, which must be one of those that are written after the page. */
export function find(byte: i32, from: i32): i32 {
  let at = from;
  let marks = marksEqual(wordAt(at), byte);
  while (marks === 0) {
    at += WORD_BYTES;
    marks = marksEqual(wordAt(at), byte);
  }
  return at + firstMark(marks);
}
