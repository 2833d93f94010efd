// The tree of an HTML page as rows of integers that point into its bytes. ../html/nodes.ts has the rows' layout.
import { type Attributes, newAttributes } from "../nodes.ts";
import { KIND_BITS, MATHML, RAW_TEXT, TEXT } from "./layout.ts";
import type { Markup } from "./markup.ts";
import type { Names } from "./names.ts";

const FLAGS = 0;
const PARENT = 1;
const FIRST_CHILD = 2;
const NEXT = 5;
/** The last two cells of a node are a stretch of the bytes, or an element's name and attributes. */
const START = 6;
const END = 7;
const NAME = 6;
const ATTRIBUTES = 7;

const ATTRIBUTE_NAME = 0;
const VALUE_START = 1;
const VALUE_END = 2;
const NEXT_ATTRIBUTE = 3;

/** A node or an attribute is known by the address that it had in the parser's memory, and 0 is none. */
export class FlatTree {
  readonly markup: Markup;
  readonly names: Names;
  /** The parser replaces this with a copy before it writes over the rows. */
  cells: Int32Array;
  readonly #firstAddress: number;
  /** An unclosed formatting element is copied into every later block. The values of such a page are made only once. */
  readonly #values: Map<number, string> | null;

  /** `cells` is a view of the parser's memory. */
  constructor(markup: Markup, names: Names, cells: Int32Array, hasCopies: boolean) {
    this.markup = markup;
    this.names = names;
    this.cells = cells;
    this.#firstAddress = cells.byteOffset;
    this.#values = hasCopies ? new Map() : null;
  }

  /** The index in `cells` of a row's first cell. */
  indexOf(address: number): number {
    return (address - this.#firstAddress) >> 2;
  }

  #cell(address: number, field: number): number {
    return this.cells[((address - this.#firstAddress) >> 2) + field]!;
  }

  kind(node: number): number {
    return this.#cell(node, FLAGS) & KIND_BITS;
  }

  isElement(node: number): boolean {
    return this.kind(node) <= MATHML;
  }

  isText(node: number): boolean {
    const kind = this.kind(node);
    return kind === TEXT || kind === RAW_TEXT;
  }

  parent(node: number): number {
    return this.#cell(node, PARENT);
  }

  firstChild(node: number): number {
    return this.#cell(node, FIRST_CHILD);
  }

  next(node: number): number {
    return this.#cell(node, NEXT);
  }

  name(element: number): string {
    return this.names.texts[this.#cell(element, NAME)]!;
  }

  /** The characters of a text or a comment, or a doctype's whole declaration. */
  data(node: number): string {
    const start = this.#cell(node, START);
    const end = this.#cell(node, END);
    return this.kind(node) === TEXT ? this.markup.text(start, end) : this.markup.raw(start, end);
  }

  /** Returns the first of the element's attributes, which stands for their list. */
  attributeList(element: number): number {
    return this.#cell(element, ATTRIBUTES);
  }

  /** `name` is a name's number. */
  findAttribute(list: number, name: number): number {
    let attribute = list;
    while (attribute !== 0 && this.#cell(attribute, ATTRIBUTE_NAME) !== name)
      attribute = this.#cell(attribute, NEXT_ATTRIBUTE);
    return attribute;
  }

  value(attribute: number): string {
    let value = this.#values?.get(attribute);
    if (value !== undefined) return value;
    value = this.markup.attributeValue(this.#cell(attribute, VALUE_START), this.#cell(attribute, VALUE_END));
    this.#values?.set(attribute, value);
    return value;
  }

  attributes(list: number): Attributes {
    const attribs = newAttributes();
    for (let attribute = list; attribute !== 0; attribute = this.#cell(attribute, NEXT_ATTRIBUTE)) {
      const name = this.names.texts[this.#cell(attribute, ATTRIBUTE_NAME)]!;
      // V8 stores under a fixed name much faster than under a computed one.
      if (attribute === list && name === "class") attribs.class = this.value(attribute);
      else if (attribute === list && name === "href") attribs.href = this.value(attribute);
      else if (attribute === list || attribs[name] === undefined) attribs[name] = this.value(attribute);
    }
    return attribs;
  }
}
