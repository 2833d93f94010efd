// Gives the names of tags and attributes their numbers. The host does that; a cache here spares nearly all of its calls.
import { MAX_KNOWN_NAMES } from "../flat/layout";
import { numberOfName, svgName } from "./host";
import { firstBytes, WORD_BYTES, wordAt } from "./words";

const MAX_CACHED_BYTES = 32;
const SLOT_BITS = 11;
/** A name is looked for in this many slots in a row. If all are taken, it replaces the first. */
const PROBES = 4;

/** A name as the page wrote it: its first and last word, and two between those if it has more. */
@unmanaged
class Slot {
  head: u64;
  second: u64;
  third: u64;
  tail: u64;
  length: i32;
  number: i32;
}

const GOLDEN_RATIO: u64 = ((0x9e3779b9 as u64) << 32) | 0x7f4a7c15;
const SLOT_BYTES = 40;
const slots = memory.data(((1 << SLOT_BITS) + PROBES) * SLOT_BYTES, 8);
const traits = memory.data(MAX_KNOWN_NAMES * 4, 4);
let count = MAX_KNOWN_NAMES;

/** Every number that has been given out is below this. */
export function nameCount(): i32 {
  return count;
}

export function addTrait(name: i32, trait: i32): void {
  store<i32>(traits + name * 4, traitsOf(name) | trait);
}

export function traitsOf(name: i32): i32 {
  return name < MAX_KNOWN_NAMES ? load<i32>(traits + name * 4) : 0;
}

export function nameInSvg(name: i32): i32 {
  return counted(svgName(name));
}

/** The stretch is not empty. */
export function nameAt(start: i32, end: i32): i32 {
  const length = end - start;
  // Most names are short, and in the first slot that is tried.
  const head = firstBytes(start, length);
  const slot = slotAt(head, 0, 0);
  return length <= WORD_BYTES && slot.length === length && slot.head === head ? slot.number : search(start, end);
}

function slotAt(head: u64, tail: u64, probe: i32): Slot {
  const hash = (head + tail * 31) * GOLDEN_RATIO;
  return changetype<Slot>(slots + (((hash >> (64 - SLOT_BITS)) as i32) + probe) * SLOT_BYTES);
}

function search(start: i32, end: i32): i32 {
  const length = end - start;
  if (length > MAX_CACHED_BYTES) return counted(numberOfName(start, end));
  const head = firstBytes(start, length);
  const tail = length > WORD_BYTES ? wordAt(end - WORD_BYTES) : 0;
  const second = length > 2 * WORD_BYTES ? wordAt(start + WORD_BYTES) : 0;
  const third = length > 3 * WORD_BYTES ? wordAt(start + 2 * WORD_BYTES) : 0;
  let slot = slotAt(head, tail, 0);
  for (let probe = 1; slot.length !== 0; probe++) {
    const hasSameEnds = slot.length === length && slot.head === head && slot.tail === tail;
    if (hasSameEnds && slot.second === second && slot.third === third) return slot.number;
    slot = slotAt(head, tail, probe % PROBES);
    if (probe === PROBES) break;
  }
  slot.number = counted(numberOfName(start, end));
  slot.length = length;
  slot.head = head;
  slot.tail = tail;
  slot.second = second;
  slot.third = third;
  return slot.number;
}

function counted(name: i32): i32 {
  count = max(count, name + 1);
  return name;
}
