// The stack of open elements. The document is at its bottom, and <html> above that is never closed.
import { HTML, Name, Trait } from "../flat/layout";
import { checkSize, MAX_DEPTH } from "./host";
import { allocate } from "./memory";
import { Element, has, kindOf, NO_ELEMENT } from "./nodes";
import { OPEN, State } from "./state";

export const HTML_INDEX = 1;
/** What a search returns if it finds nothing. */
export const NOT_OPEN = 0;

export class Stack {
  static current: Element = NO_ELEMENT;
  /** The index of `current`. */
  static top: i32 = 0;
  static deepest: i32 = 0;
}

let entries: usize = 0;
let openParagraphs = 0;

export function resetStack(): void {
  entries = allocate((MAX_DEPTH + 1) * 4);
  Stack.top = Stack.deepest = openParagraphs = 0;
  Stack.current = State.document;
  put(0, State.document);
}

export function elementAt(index: i32): Element {
  return load<Element>(entries + index * 4);
}

function put(index: i32, element: Element): void {
  store<Element>(entries + index * 4, element);
}

export function isHtml(element: Element, name: i32): bool {
  return element.name === name && kindOf(element) === HTML;
}

export function push(element: Element): void {
  const top = ++Stack.top;
  if (top > Stack.deepest) {
    if (top > MAX_DEPTH) checkSize(top, 0, 0);
    Stack.deepest = top;
  }
  put(top, element);
  Stack.current = element;
  element.flags |= OPEN;
  if (element.name === Name.p) openParagraphs++;
}

function markClosed(element: Element): void {
  element.flags &= ~OPEN;
  if (element.name === Name.p) openParagraphs--;
}

export function pop(): void {
  if (Stack.top <= HTML_INDEX) unreachable();
  markClosed(Stack.current);
  Stack.current = elementAt(--Stack.top);
}

/** Closes the element at `index`, and all that are open inside it. */
export function closeFrom(index: i32): void {
  while (Stack.top >= index) pop();
}

/** Takes one element out, and leaves those inside it open. */
export function removeAt(index: i32): void {
  markClosed(elementAt(index));
  for (let above = index; above < Stack.top; above++) put(above, elementAt(above + 1));
  Stack.current = elementAt(--Stack.top);
}

export function remove(element: Element): void {
  if (has(element, OPEN)) removeAt(indexOf(element));
}

export function insertAt(index: i32, element: Element): void {
  push(element);
  for (let above = Stack.top; above > index; above--) put(above, elementAt(above - 1));
  put(index, element);
  Stack.current = elementAt(Stack.top);
}

/** The element must be open. */
export function indexOf(element: Element): i32 {
  let index = Stack.top;
  while (elementAt(index) !== element) index--;
  return index;
}

/** The innermost HTML element of that name, unless one with a trait of `boundary` comes first. */
export function findName(name: i32, boundary: i32): i32 {
  for (let index = Stack.top; index >= HTML_INDEX; index--) {
    const element = elementAt(index);
    if (isHtml(element, name)) return index;
    if (has(element, boundary)) break;
  }
  return NOT_OPEN;
}

/** Like `findName`, for an element with one of the traits. */
export function findTrait(traits: i32, boundary: i32): i32 {
  for (let index = Stack.top; index >= HTML_INDEX; index--) {
    const element = elementAt(index);
    if (has(element, traits)) return index;
    if (has(element, boundary)) break;
  }
  return NOT_OPEN;
}

/** Takes the result of a search, and returns whether it had found an element to close. */
export function closeFound(index: i32): bool {
  if (index !== NOT_OPEN) closeFrom(index);
  return index !== NOT_OPEN;
}

/** Returns whether there was one in scope. */
export function closeParagraph(): bool {
  return openParagraphs > 0 && closeFound(findName(Name.p, Trait.scope | Trait.buttonScope));
}

export function closeImplied(except: i32): void {
  while (has(Stack.current, Trait.impliedEnd) && Stack.current.name !== except) pop();
}
