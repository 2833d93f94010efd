// Gives the names of tags and attributes their numbers. The host does that; a cache here spares nearly all of its calls.
import { MAX_KNOWN_NAMES, PAGE_ADDRESS } from "../flat/layout";
import { numberOfName, svgName } from "./host";
import { bytesAt } from "./memory";

const MAX_CACHED_BYTES = 32;
const SLOT_BITS = 11;
/** A name is looked for in this many slots in a row. If all are taken, it replaces the first. */
const PROBES = 4;

/** A name as the page wrote it: its first and last 8 bytes, and 16 between those if it has more. */
@unmanaged
class Slot {
  middle: v128;
  head: u64;
  tail: u64;
  length: i32;
  number: i32;
}

const GOLDEN_RATIO: u64 = ((0x9e3779b9 as u64) << 32) | 0x7f4a7c15;
const SLOT_BYTES = 48;
const slots = memory.data(((1 << SLOT_BITS) + PROBES) * SLOT_BYTES, 16);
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
  const head = headOf(start, length);
  const slot = slotAt(head, 0, 0);
  return length <= 8 && slot.length === length && slot.head === head ? slot.number : search(start, end);
}

function headOf(start: i32, length: i32): u64 {
  return load<u64>(start, PAGE_ADDRESS) << ((64 - 8 * min(length, 8)) as u64);
}

function slotAt(head: u64, tail: u64, probe: i32): Slot {
  const hash = (((head >> 29) ^ head) + tail * 31) * GOLDEN_RATIO;
  return changetype<Slot>(slots + (((hash >> (64 - SLOT_BITS)) as i32) + probe) * SLOT_BYTES);
}

function search(start: i32, end: i32): i32 {
  const length = end - start;
  if (length > MAX_CACHED_BYTES) return counted(numberOfName(start, end));
  const head = headOf(start, length);
  const tail = length > 8 ? load<u64>(end - 8, PAGE_ADDRESS) : 0;
  const middle = length > 16 ? bytesAt(min(start + 8, end - 16)) : i8x16.splat(0);
  let slot = slotAt(head, tail, 0);
  for (let probe = 1; slot.length !== 0; probe++) {
    const hasSameEnds = slot.length === length && slot.head === head && slot.tail === tail;
    if (hasSameEnds && !v128.any_true(v128.xor(slot.middle, middle))) return slot.number;
    slot = slotAt(head, tail, probe % PROBES);
    if (probe === PROBES) break;
  }
  slot.number = counted(numberOfName(start, end));
  slot.length = length;
  slot.head = head;
  slot.tail = tail;
  slot.middle = middle;
  return slot.number;
}

function counted(name: i32): i32 {
  count = max(count, name + 1);
  return name;
}
