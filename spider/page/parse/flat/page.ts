// The elements of a flat tree in document order, with what selectors and fields ask of them.
import type { Document, Element, ParentNode } from "domhandler";
import { BREAKS, collapse, isBlockStyle, UNSEEN } from "../../tree.ts";
import { appendText } from "../nodes.ts";
import { HTML } from "./layout.ts";
import { bareElement, toObjects } from "./objects.ts";
import type { FlatTree } from "./tree.ts";

// ../html/listing.ts has the layout of these rows.
const NODE = 0;
const NAME = 1;
const ATTRIBUTES = 2;
const PARENT = 3;
const END = 4;
const PREVIOUS = 5;
const POSITION = 6;
const NEXT_NAMED = 7;
const SAME_ADDRESS = 8;
const ADDRESS_START = 9;
const ADDRESS_END = 10;
const WIDTH = 11;

const FIRST_NAMED = 0;
const FIRST_HAVING = 2;
const USES_WIDTH = 3;

const MAX_LOCAL_ELEMENTS = 20;

/** The number of a name that no page has had. */
const UNKNOWN = -2;

/** The parser respells many attributes in SVG and MathML, but not these. */
const NEVER_RESPELT = new Set(["class", "id", "style", "name", "rel", "src", "referrerpolicy"]);

/** The addresses of the elements' rows and of the names' uses, and how many names those cover. */
export interface Listing {
  rows: number;
  uses: number;
  nameCount: number;
  shownChars: number;
}

/**
 * An element is known here by its index in document order, and the document is 0. The elements below one are those after
 * it, up to its `end`. A template's content is not part of the page.
 */
export class FlatPage {
  /** Says that the page will not be read again, which spares a copy of its rows. The objects made of it stay good. */
  readonly release: () => void;
  /** The page shows at least this many characters. The count stops near `MAX_COUNTED_CHARS`. */
  readonly shownChars: number;
  readonly #tree: FlatTree;
  readonly #rows: number;
  readonly #uses: number;
  readonly #nameCount: number;
  #objects?: [Document, ...Element[]];
  readonly #addresses = new Map<number, string>();
  /** One name is asked of many elements in a row. */
  #lastName = "";
  #lastNumber = UNKNOWN;

  constructor(tree: FlatTree, { rows, uses, nameCount, shownChars }: Listing, release: () => void) {
    this.release = release;
    this.shownChars = shownChars;
    this.#tree = tree;
    this.#rows = tree.indexOf(rows);
    this.#uses = tree.indexOf(uses);
    this.#nameCount = nameCount;
  }

  /** The same element in a tree of objects. The first call builds that whole tree, which costs more than the parse did. */
  toObject(index: 0): Document;
  toObject(index: number): ParentNode;
  toObject(index: number): ParentNode {
    return (this.#objects ??= toObjects(this.#tree, this.#node(0)))[index]!;
  }

  /** The element as an object among its relatives below `ancestor`. Only if those are many is the whole page made objects. */
  toObjectIn(ancestor: number, index: number): Element {
    const isSmall = !this.#objects && this.end(ancestor) - ancestor <= MAX_LOCAL_ELEMENTS;
    return (isSmall ? toObjects(this.#tree, this.#node(ancestor))[index - ancestor] : this.toObject(index)) as Element;
  }

  /** A copy of an element, with no place in a tree. It has its attributes, and a script has its text. */
  toTag(index: number): Element {
    const element = bareElement(this.#tree, this.#node(index));
    if (element.name === "script") appendText(element, this.#ownText(this.#node(index)));
    return element;
  }

  /** Undefined if no element has the name. */
  numberOf(name: string): number | undefined {
    const number = this.#lookUp(name);
    return this.#first(number, FIRST_NAMED) === 0 ? undefined : number;
  }

  name(index: number): string {
    return index === 0 ? "" : this.#tree.names.texts[this.#cell(index, NAME)]!;
  }

  parent(index: number): number {
    return this.#cell(index, PARENT);
  }

  end(index: number): number {
    return this.#cell(index, END);
  }

  /** The sibling element before this one, or 0. */
  previous(index: number): number {
    return this.#cell(index, PREVIOUS);
  }

  /** How many sibling elements come before this one. */
  position(index: number): number {
    return this.#cell(index, POSITION);
  }

  /** The first element after `after` and before `end` whose name has this number, or else `end`. */
  nextNamed(number: number, after: number, end: number): number {
    let next = after + 1;
    if (after === 0) next = this.#first(number, FIRST_NAMED);
    else if (this.#cell(after, NAME) === number) next = this.#cell(after, NEXT_NAMED);
    else while (next < end && this.#cell(next, NAME) !== number) next++;
    return next === 0 || next > end ? end : next;
  }

  /** The first element after `after` that has the attribute, and a name of that number unless it is null. Or else the page's end. */
  nextHaving(attribute: string, named: number | null, after: number): number {
    const end = this.end(0);
    const number = NEVER_RESPELT.has(attribute) ? this.#lookUp(attribute) : null;
    if (number !== null && this.#first(number, FIRST_HAVING) === 0) return end;
    let index = after;
    do index = named === null ? index + 1 : this.nextNamed(named, index, end);
    while (index < end && !this.#has(index, attribute, number));
    return index;
  }

  #has(index: number, attribute: string, number: number | null): boolean {
    const list = this.#cell(index, ATTRIBUTES);
    return (
      list !== 0 &&
      (number === null ? this.hasAttribute(index, attribute) : this.#tree.findAttribute(list, number) !== 0)
    );
  }

  /** The same as the object's `attribs[name]`. */
  attribute(index: number, name: string): string | undefined {
    return index === 0 ? undefined : this.#attributeOf(this.#node(index), name);
  }

  /** Elements with the same number, other than 0, have the same `address`. */
  addressNumber(index: number): number {
    return Math.max(this.#cell(index, SAME_ADDRESS), 0);
  }

  /** The element's `href`, of which a place on the page may be left out. Links to one address share their string. */
  address(index: number): string | undefined {
    const first = this.addressNumber(index);
    if (first === 0) return this.attribute(index, "href");
    let address = this.#addresses.get(first);
    if (address === undefined) {
      address = this.#tree.markup.attributeValue(this.#cell(first, ADDRESS_START), this.#cell(first, ADDRESS_END));
      this.#addresses.set(first, address);
    }
    return address;
  }

  hasAttribute(index: number, name: string): boolean {
    const node = this.#node(index);
    if (!this.#isSpeltAsWritten(node, name)) return this.#attributeOf(node, name) !== undefined;
    return this.#tree.findAttribute(this.#cell(index, ATTRIBUTES), this.#lookUp(name)) !== 0;
  }

  /** The same as `visibleText` gives for the object. */
  visibleText(index: number): string {
    const tree = this.#tree;
    const root = this.#node(index);
    if (this.name(index) === "script") return this.#ownText(root).trim();
    let text = "";
    for (let node = tree.firstChild(root); node !== 0; node = tree.next(node)) {
      for (; tree.isElement(node); node = tree.firstChild(node)) {
        if (this.#partsWords(node)) text += " ";
        if (tree.firstChild(node) === 0 || UNSEEN.has(tree.name(node))) break;
      }
      if (tree.isText(node)) text += tree.data(node);
      while (tree.next(node) === 0 && tree.parent(node) !== root) {
        node = tree.parent(node);
        if (this.#partsWords(node)) text += " ";
      }
    }
    return collapse(text);
  }

  #cell(index: number, field: number): number {
    return this.#tree.cells[this.#rows + index * WIDTH + field]!;
  }

  #node(index: number): number {
    return this.#cell(index, NODE);
  }

  #lookUp(name: string): number {
    if (name !== this.#lastName) {
      this.#lastName = name;
      this.#lastNumber = this.#tree.names.numbers.get(name) ?? UNKNOWN;
    }
    return this.#lastNumber;
  }

  /** The first element that uses the name in one way, or 0. */
  #first(number: number, use: number): number {
    return number < 0 || number >= this.#nameCount ? 0 : this.#tree.cells[this.#uses + number * USES_WIDTH + use]!;
  }

  #attributeOf(node: number, name: string): string | undefined {
    const tree = this.#tree;
    if (!this.#isSpeltAsWritten(node, name)) return bareElement(tree, node).attribs[name];
    const attribute = tree.findAttribute(tree.attributeList(node), this.#lookUp(name));
    return attribute === 0 ? undefined : tree.value(attribute);
  }

  #isSpeltAsWritten(node: number, name: string): boolean {
    return this.#tree.kind(node) === HTML || NEVER_RESPELT.has(name);
  }

  #partsWords(node: number): boolean {
    return BREAKS.has(this.#tree.name(node)) || isBlockStyle(this.#attributeOf(node, "style"));
  }

  #ownText(parent: number): string {
    const tree = this.#tree;
    let text = "";
    for (let node = tree.firstChild(parent); node !== 0; node = tree.next(node)) {
      if (tree.isText(node)) text += tree.data(node);
    }
    return text;
  }
}
