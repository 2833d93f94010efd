// The list of active formatting elements, and the adoption agency algorithm that mends misnested ones.
import { Trait } from "../flat/layout";
import { signatureOf } from "./host";
import { contentOf, copyOf, foster, insert } from "./insert";
import { allocate } from "./memory";
import { append, detach, Element, has, NO_ATTRIBUTE, NO_ELEMENT, NO_NODE, takeFirstChild } from "./nodes";
import { closeFound, closeFrom, elementAt, findName, insertAt, NOT_OPEN, push, removeAt, Stack } from "./stack";
import { ACTIVE, OPEN } from "./state";

/** The list keeps no more elements than this that are alike in name and attributes. */
const MAX_ALIKE = 3;
const MAX_ADOPTIONS = 8;
/** An adoption copies at most this many of the formatting elements that it passes. */
const MAX_COPIED = 3;
const UNKNOWN_SIGNATURE = -1;

/** A marker has no element. The oldest entry is a marker that is never taken out. */
@unmanaged
class Entry {
  element: Element;
  older: Entry;
  newer: Entry;
  signature: i32;
}

const NO_ENTRY = changetype<Entry>(0);
let newest = NO_ENTRY;

export function resetFormatting(): void {
  newest = newEntry(NO_ELEMENT);
}

function newEntry(element: Element): Entry {
  const entry = changetype<Entry>(allocate(offsetof<Entry>()));
  entry.element = element;
  entry.older = entry.newer = NO_ENTRY;
  entry.signature = UNKNOWN_SIGNATURE;
  return entry;
}

function addAfter(older: Entry, element: Element): void {
  const entry = newEntry(element);
  entry.older = older;
  entry.newer = older.newer;
  if (older === newest) newest = entry;
  else older.newer.older = entry;
  older.newer = entry;
  if (element !== NO_ELEMENT) element.flags |= ACTIVE;
}

function drop(entry: Entry): void {
  entry.older.newer = entry.newer;
  if (entry === newest) newest = entry.older;
  else entry.newer.older = entry.older;
  if (entry.element !== NO_ELEMENT) entry.element.flags &= ~ACTIVE;
}

/** Gives the entry a copy of its element, and returns that. */
function renew(entry: Entry): Element {
  entry.element.flags &= ~ACTIVE;
  const copy = copyOf(entry.element);
  copy.flags |= ACTIVE;
  entry.element = copy;
  return copy;
}

/** The element must be active. */
function entryOf(element: Element): Entry {
  let entry = newest;
  while (entry.element !== element) entry = entry.older;
  return entry;
}

export function addMarker(): void {
  addAfter(newest, NO_ELEMENT);
}

export function clearToMarker(): void {
  while (newest.element !== NO_ELEMENT) drop(newest);
  if (newest.older !== NO_ENTRY) drop(newest);
}

/** The newest active element of that name since the last marker, if any. */
export function findActive(name: i32): Element {
  let entry = newest;
  while (entry.element !== NO_ELEMENT && entry.element.name !== name) entry = entry.older;
  return entry.element;
}

export function deactivate(element: Element): void {
  if (has(element, ACTIVE)) drop(entryOf(element));
}

export function activate(element: Element): void {
  addAfter(newest, element);
  let namesakes = 0;
  for (let entry = newest.older; entry.element !== NO_ELEMENT; entry = entry.older)
    if (entry.element.name === element.name) namesakes++;
  if (namesakes < MAX_ALIKE) return;
  let alike = 0;
  for (let entry = newest.older; entry.element !== NO_ELEMENT; entry = entry.older) {
    if (entry.element.name === element.name && signature(entry) === signature(newest) && ++alike === MAX_ALIKE)
      drop(entry);
  }
}

function signature(entry: Entry): i32 {
  const attributes = entry.element.attributes;
  if (entry.signature === UNKNOWN_SIGNATURE)
    entry.signature = attributes === NO_ATTRIBUTE ? 0 : signatureOf(changetype<usize>(attributes));
  return entry.signature;
}

function isClosed(entry: Entry): bool {
  return entry.element !== NO_ELEMENT && !has(entry.element, OPEN);
}

/** Opens a copy of each active element that a block's end has closed. */
export function reopenFormatting(): void {
  if (isClosed(newest)) reopenClosed();
}

function reopenClosed(): void {
  let entry = newest;
  while (isClosed(entry.older)) entry = entry.older;
  for (; entry !== NO_ENTRY; entry = entry.newer) {
    const copy = renew(entry);
    insert(copy);
    push(copy);
  }
}

/** The rule for an end tag that has none of its own. */
export function closeOrdinary(name: i32): void {
  closeFound(findName(name, Trait.special));
}

/** The adoption agency algorithm. */
export function closeFormatting(name: i32): void {
  for (let round = 0; round < MAX_ADOPTIONS; round++) {
    const element = findActive(name);
    if (element === NO_ELEMENT) return closeOrdinary(name);
    if (!has(element, OPEN)) return deactivate(element);
    let blockIndex = NOT_OPEN;
    let index = Stack.top;
    for (; elementAt(index) !== element; index--) {
      if (has(elementAt(index), Trait.scope)) return;
      if (has(elementAt(index), Trait.special)) blockIndex = index;
    }
    if (blockIndex === NOT_OPEN) {
      closeFrom(index);
      return deactivate(element);
    }
    adopt(index, blockIndex);
  }
}

/** Moves the block out of the formatting element at `index`, and puts a copy of that element around its content. */
function adopt(index: i32, blockIndex: i32): void {
  const element = elementAt(index);
  const block = elementAt(blockIndex);
  let bookmark = entryOf(element);
  let moved = block;
  let kept = 0;
  for (let between = blockIndex - 1; between > index; between--) {
    const passed = elementAt(between);
    removeAt(between);
    if (blockIndex - between > MAX_COPIED) deactivate(passed);
    if (!has(passed, ACTIVE)) continue;
    const entry = entryOf(passed);
    const wrapper = renew(entry);
    insertAt(between, wrapper);
    if (kept++ === 0) bookmark = entry;
    detach(moved);
    append(wrapper, moved);
    moved = wrapper;
  }

  const ancestor = elementAt(index - 1);
  detach(moved);
  if (has(ancestor, Trait.fosters)) foster(moved);
  else append(contentOf(ancestor), moved);

  const copy = copyOf(element);
  while (block.firstChild !== NO_NODE) append(copy, takeFirstChild(block));
  append(block, copy);
  addAfter(bookmark, copy);
  deactivate(element);
  removeAt(index);
  insertAt(index + kept + 1, copy);
}
