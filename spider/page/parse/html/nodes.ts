// The rows of the tree. ../flat/tree.ts reads their fields by position. The address 0 means "none".
import { KIND_BITS } from "../flat/layout";
import { allocate } from "./memory";

/** A tag's attributes form a list, which keeps repeated names. The first of those counts. */
@unmanaged
export class Attribute {
  name: i32;
  valueStart: i32;
  valueEnd: i32;
  next: Attribute;
}

@unmanaged
export class Node {
  flags: i32;
  parent: Element;
  firstChild: Node;
  lastChild: Node;
  previous: Node;
  next: Node;
}

/** A root is one too, with no name. */
@unmanaged
export class Element extends Node {
  name: i32;
  attributes: Attribute;
}

/** A text, a comment or a doctype. Neighbouring texts are not joined. */
@unmanaged
export class Span extends Node {
  start: i32;
  end: i32;
}

export const NO_ATTRIBUTE = changetype<Attribute>(0);
export const NO_ELEMENT = changetype<Element>(0);
export const NO_NODE = changetype<Node>(0);

export function kindOf(node: Node): i32 {
  return node.flags & KIND_BITS;
}

export function has(node: Node, flags: i32): bool {
  return (node.flags & flags) !== 0;
}

export function newElement(flags: i32, name: i32, attributes: Attribute): Element {
  const element = changetype<Element>(allocate(offsetof<Element>()));
  initialize(element, flags);
  element.name = name;
  element.attributes = attributes;
  return element;
}

export function newSpan(kind: i32, start: i32, end: i32): Span {
  const span = changetype<Span>(allocate(offsetof<Span>()));
  initialize(span, kind);
  span.start = start;
  span.end = end;
  return span;
}

function initialize(node: Node, flags: i32): void {
  node.flags = flags;
  node.parent = NO_ELEMENT;
  node.firstChild = node.lastChild = node.previous = node.next = NO_NODE;
}

export function findAttribute(list: Attribute, name: i32): Attribute {
  let attribute = list;
  while (attribute !== NO_ATTRIBUTE && attribute.name !== name) attribute = attribute.next;
  return attribute;
}

export function append(parent: Element, node: Node): void {
  const last = parent.lastChild;
  if (last === NO_NODE) parent.firstChild = node;
  else last.next = node;
  parent.lastChild = node;
  node.parent = parent;
  node.previous = last;
}

export function insertBefore(reference: Node, node: Node): void {
  const previous = reference.previous;
  if (previous === NO_NODE) reference.parent.firstChild = node;
  else previous.next = node;
  reference.previous = node;
  node.parent = reference.parent;
  node.previous = previous;
  node.next = reference;
}

export function detach(node: Node): void {
  const parent = node.parent;
  if (parent === NO_ELEMENT) return;
  if (node.previous === NO_NODE) parent.firstChild = node.next;
  else node.previous.next = node.next;
  if (node.next === NO_NODE) parent.lastChild = node.previous;
  else node.next.previous = node.previous;
  node.parent = NO_ELEMENT;
  node.previous = node.next = NO_NODE;
}

/** Returns the child, which then has no parent. */
export function takeFirstChild(parent: Element): Node {
  const child = parent.firstChild;
  detach(child);
  return child;
}
