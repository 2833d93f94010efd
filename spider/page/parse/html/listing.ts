// Lists the elements of the finished tree in document order. ../flat/page.ts reads the rows' fields by position.
import { MATHML } from "../flat/layout";
import { Counts } from "./insert";
import { allocate } from "./memory";
import { nameCount } from "./names";
import { Attribute, Element, kindOf, NO_ATTRIBUTE, NO_NODE } from "./nodes";
import { NO_NAME, State } from "./state";

/** Rows refer to each other by their index. The document's is 0, which also means "none". */
@unmanaged
class Row {
  element: Element;
  name: i32;
  attributes: Attribute;
  parent: i32;
  /** The index after the last element below this one. */
  end: i32;
  previous: i32;
  position: i32;
  nextNamed: i32;
}

/** For each name: the first and the last element that has it, and the first that has such an attribute. */
@unmanaged
class Uses {
  firstNamed: i32;
  lastNamed: i32;
  firstHaving: i32;
}

export class Listing {
  static rows: usize = 0;
  static uses: usize = 0;
}

function rowAt(index: i32): Row {
  return changetype<Row>(Listing.rows + index * offsetof<Row>());
}

function usesOf(name: i32): Uses {
  return changetype<Uses>(Listing.uses + name * offsetof<Uses>());
}

/** A template's content is not part of the page. */
export function listElements(): void {
  Listing.rows = allocate((Counts.elements + 1) * offsetof<Row>());
  Listing.uses = allocate(nameCount() * offsetof<Uses>());
  memory.fill(Listing.uses, 0, nameCount() * offsetof<Uses>());
  memory.fill(Listing.rows, 0, offsetof<Row>());
  rowAt(0).element = State.document;
  rowAt(0).name = NO_NAME;
  let count = 1;
  let parent = 0;
  let previous = 0;
  for (let node = State.document.firstChild; ; ) {
    while (node !== NO_NODE && kindOf(node) > MATHML) node = node.next;
    if (node !== NO_NODE) {
      addRow(count, changetype<Element>(node), parent, previous);
      parent = count++;
      previous = 0;
      node = node.firstChild;
      continue;
    }
    const row = rowAt(parent);
    row.end = count;
    if (parent === 0) return;
    previous = parent;
    node = row.element.next;
    parent = row.parent;
  }
}

function addRow(index: i32, element: Element, parent: i32, previous: i32): void {
  const row = rowAt(index);
  row.element = element;
  row.name = element.name;
  row.attributes = element.attributes;
  row.parent = parent;
  row.previous = previous;
  row.position = previous === 0 ? 0 : rowAt(previous).position + 1;
  row.nextNamed = 0;
  const uses = usesOf(element.name);
  if (uses.firstNamed === 0) uses.firstNamed = index;
  else rowAt(uses.lastNamed).nextNamed = index;
  uses.lastNamed = index;
  for (let attribute = element.attributes; attribute !== NO_ATTRIBUTE; attribute = attribute.next)
    if (usesOf(attribute.name).firstHaving === 0) usesOf(attribute.name).firstHaving = index;
}
