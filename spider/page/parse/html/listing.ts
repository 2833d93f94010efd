// Lists the elements of the finished tree in document order. ../flat/page.ts reads the rows' fields by position.
import { HTML, MATHML, MAX_COUNTED_CHARS, Name, TEXT, Trait } from "../flat/layout";
import { addressEnd, firstWithAddress, forgetAddresses } from "./addresses";
import { Counts } from "./insert";
import { AMPERSAND, allocate, SPACE } from "./memory";
import { nameCount, traitsOf } from "./names";
import { Attribute, Element, kindOf, NO_ATTRIBUTE, NO_NODE, Span } from "./nodes";
import { NO_NAME, State } from "./state";
import { firstBytes, marksEqual, marksFrom, WORD_BYTES } from "./words";

const MAX_COMPARED_BYTES = 1024;
/** The first byte of `À`. Those before it continue a character, or begin a sign such as the no-break space. */
const FIRST_LETTER_LEAD = 0xc3;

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
  /** For an HTML element with an `href`: the first element with the same address (-1 if that is long), and where it stands. */
  sameAddress: i32;
  addressStart: i32;
  addressEnd: i32;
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
  /** A lower bound for the characters, other than white space, that the page shows. */
  static shownChars: i32 = 0;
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
  Listing.shownChars = 0;
  forgetAddresses();
  let count = 1;
  /** The outermost open element whose text is not shown. */
  let unseen = 0;
  let parent = 0;
  let previous = 0;
  for (let node = State.document.firstChild; ; ) {
    for (; node !== NO_NODE && kindOf(node) > MATHML; node = node.next)
      if (Listing.shownChars < MAX_COUNTED_CHARS && unseen === 0 && kindOf(node) === TEXT)
        countShown(changetype<Span>(node));
    if (node !== NO_NODE) {
      addRow(count, changetype<Element>(node), parent, previous);
      if (unseen === 0 && (traitsOf(rowAt(count).name) & Trait.unseen) !== 0) unseen = count;
      parent = count++;
      previous = 0;
      node = node.firstChild;
      continue;
    }
    const row = rowAt(parent);
    row.end = count;
    if (parent === 0) return;
    if (parent === unseen) unseen = 0;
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
  row.nextNamed = row.sameAddress = 0;
  const uses = usesOf(element.name);
  if (uses.firstNamed === 0) uses.firstNamed = index;
  else rowAt(uses.lastNamed).nextNamed = index;
  uses.lastNamed = index;
  for (let attribute = element.attributes; attribute !== NO_ATTRIBUTE; attribute = attribute.next) {
    if (usesOf(attribute.name).firstHaving === 0) usesOf(attribute.name).firstHaving = index;
    if (attribute.name === Name.href && row.sameAddress === 0 && kindOf(element) === HTML) addAddress(index, attribute);
  }
}

function addAddress(index: i32, href: Attribute): void {
  const row = rowAt(index);
  // The copies of an unclosed link would each cost the length of its address.
  if (href.valueEnd - href.valueStart > MAX_COMPARED_BYTES) {
    row.sameAddress = -1;
    return;
  }
  row.addressStart = href.valueStart;
  row.addressEnd = addressEnd(href.valueStart, href.valueEnd);
  row.sameAddress = firstWithAddress(index, row.addressStart, row.addressEnd);
}

/** Counts the first bytes of letters and visible ASCII, up to the first character reference. */
function countShown(text: Span): void {
  for (let at = text.start; at < text.end && Listing.shownChars < MAX_COUNTED_CHARS; at += WORD_BYTES) {
    const word = firstBytes(at, text.end - at);
    const shown = marksFrom(word, SPACE + 1) | marksFrom(word, FIRST_LETTER_LEAD);
    const references = marksEqual(word, AMPERSAND);
    Listing.shownChars += popcnt(shown & ~references & (references - 1)) as i32;
    if (references !== 0) return;
  }
}
