// Makes elements within the limits, and puts nodes in their places.
import { HTML, Keyword, Name, Trait } from "../flat/layout";
import { checkSize, keywordOf, MAX_ELEMENTS, MAX_REPEATED_ATTRIBUTES } from "./host";
import { traitsOf } from "./names";
import { Attribute, append, Element, findAttribute, has, insertBefore, NO_ATTRIBUTE, Node, newElement } from "./nodes";
import { elementAt, findTrait, HTML_INDEX, isHtml, push, Stack } from "./stack";
import { State, Tag } from "./state";

export class Counts {
  static elements: i32 = 0;
  static repeatedAttributes: i32 = 0;
}

export function createElement(flags: i32, name: i32, attributes: Attribute): Element {
  if (++Counts.elements > MAX_ELEMENTS) checkSize(0, Counts.elements, 0);
  return newElement(flags, name, attributes);
}

/** The copy of a formatting element shares its attributes. */
export function copyOf(element: Element): Element {
  for (let attribute = element.attributes; attribute !== NO_ATTRIBUTE; attribute = attribute.next)
    Counts.repeatedAttributes++;
  if (Counts.repeatedAttributes > MAX_REPEATED_ATTRIBUTES) checkSize(0, 0, Counts.repeatedAttributes);
  return createElement(HTML | traitsOf(element.name), element.name, element.attributes);
}

/** Where a template's children go. */
export function contentOf(element: Element): Element {
  return has(element, Trait.template) ? changetype<Element>(element.firstChild) : element;
}

export function insert(node: Node): void {
  const parent = Stack.current;
  if (State.fostering && has(parent, Trait.fosters)) foster(node);
  else append(contentOf(parent), node);
}

/** Puts a node that is misplaced in a table before that table. */
export function foster(node: Node): void {
  const holder = elementAt(max(findTrait(Trait.tableScope, 0), HTML_INDEX));
  if (isHtml(holder, Name.table)) insertBefore(holder, node);
  else append(contentOf(holder), node);
}

/** Inserts the tag's element, and does not open it. */
export function insertTag(): Element {
  const element = createElement(HTML | Tag.traits, Tag.number, Tag.attributes);
  insert(element);
  return element;
}

export function openTag(): Element {
  const element = insertTag();
  push(element);
  return element;
}

/** Opens an element that the page has left out. */
export function openImplied(name: i32): Element {
  const element = createElement(HTML | traitsOf(name), name, NO_ATTRIBUTE);
  insert(element);
  push(element);
  return element;
}

export function tagHas(attribute: i32): bool {
  return findAttribute(Tag.attributes, attribute) !== NO_ATTRIBUTE;
}

export function tagSays(name: i32, keyword: Keyword): bool {
  const attribute = findAttribute(Tag.attributes, name);
  return attribute !== NO_ATTRIBUTE && keywordOf(attribute.valueStart, attribute.valueEnd) === keyword;
}
