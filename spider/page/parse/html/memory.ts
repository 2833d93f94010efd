// The page's bytes, and the rows that are made of them. A parse frees nothing, and the next one starts afresh.
import { PAGE_ADDRESS } from "../flat/layout";
import { outOfMemory } from "./host";

export const SPACE = 0x20;
export const BANG = 0x21;
export const QUOTE = 0x22;
export const HASH = 0x23;
export const AMPERSAND = 0x26;
export const APOSTROPHE = 0x27;
export const HYPHEN = 0x2d;
export const SLASH = 0x2f;
export const SEMICOLON = 0x3b;
export const LESS = 0x3c;
export const EQUALS = 0x3d;
export const GREATER = 0x3e;
export const QUESTION = 0x3f;

/** Written after the page's last byte, so that every scan stops without a check of its own. */
const STOPPERS = `<>"'>`;
/** Room for the stoppers, and for reading a little past them. */
const PADDING = 64;
const BLOCK_BITS = 16;
/** Addresses must fit in a signed word. */
const MAX_BYTES: u64 = 0x7fff0000;

export class Page {
  static length: i32 = 0;
  static hasNul: bool = false;
  static nextRow: usize = 0;
}

let limit: usize = 0;

/** Makes room for a page, which the caller then writes at `PAGE_ADDRESS`. Returns the address of the first row. */
export function reserve(length: i32): usize {
  if (__heap_base > (PAGE_ADDRESS as usize)) unreachable();
  Page.length = length;
  Page.nextRow = PAGE_ADDRESS;
  allocate((length + PADDING) & ~15);
  for (let index = 0; index < STOPPERS.length; index++)
    store<u8>(length + index, STOPPERS.charCodeAt(index), PAGE_ADDRESS);
  return Page.nextRow;
}

/** The row's content is whatever an earlier page left there. */
export function allocate(bytes: usize): usize {
  const row = Page.nextRow;
  Page.nextRow = row + bytes;
  if (Page.nextRow > limit) grow();
  return row;
}

function grow(): void {
  const needed = Page.nextRow as u64;
  if (needed > MAX_BYTES) outOfMemory();
  const blocks = ((min(needed * 2, MAX_BYTES) >> BLOCK_BITS) as i32) - memory.size();
  if (blocks > 0 && memory.grow(blocks) < 0) outOfMemory();
  limit = (memory.size() as usize) << BLOCK_BITS;
}

export function byteAt(at: i32): i32 {
  return load<u8>(at, PAGE_ADDRESS);
}

export function isSpace(byte: i32): bool {
  return byte <= SPACE && (byte === SPACE || byte === 0x0a || byte === 0x09 || byte === 0x0c || byte === 0x0d);
}

export function isLetter(byte: i32): bool {
  return (((byte | 0x20) - 0x61) as u32) < 26;
}

export function startsWith(at: i32, text: string): bool {
  for (let index = 0; index < text.length; index++) if (byteAt(at + index) !== text.charCodeAt(index)) return false;
  return true;
}
