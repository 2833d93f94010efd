// The state of the standard's tree construction. Scripts count as enabled, so <noscript> holds raw text.
import { ROOT } from "../flat/layout";
import { Attribute, Element, NO_ATTRIBUTE, NO_ELEMENT, newElement, Span } from "./nodes";

/** The insertion modes. The tokenizer reads raw text by itself, and text in a table waits in `State.tableText`. */
export enum Mode {
  initial,
  beforeHtml,
  beforeHead,
  inHead,
  afterHead,
  inBody,
  inCell,
  inCaption,
  inTemplate,
  inTable,
  inTableBody,
  inRow,
  inColumnGroup,
  inSelect,
  inSelectInTable,
  afterBody,
  afterAfterBody,
  inFrameset,
  afterFrameset,
  afterAfterFrameset,
}

/** Flags of an element, above its traits. */
export const OPEN = 1 << 24;
/** It is in the list of active formatting elements. */
export const ACTIVE = 1 << 25;
/** The two kinds of integration point: SVG and MathML elements that hold HTML. */
export const HOLDS_HTML = 1 << 26;
export const HOLDS_TEXT = 1 << 27;

export const NO_NAME = -1;
export const NO_DOCTYPE = changetype<Span>(0);

/** The tag that is being processed. */
export class Tag {
  static number: i32 = 0;
  static traits: i32 = 0;
  static attributes: Attribute = NO_ATTRIBUTE;
  static selfClosing: bool = false;
}

/** Whether the tag has one of the traits. */
export function tagIs(traits: i32): bool {
  return (Tag.traits & traits) !== 0;
}

export class State {
  static mode: Mode = Mode.initial;
  static document: Element = NO_ELEMENT;
  static doctype: Span = NO_DOCTYPE;
  static head: Element = NO_ELEMENT;
  static form: Element = NO_ELEMENT;
  /** Set by a start tag whose content the tokenizer is to read as text. */
  static rawElement: Element = NO_ELEMENT;
  /** Holds the text since a table's last tag. If it has words, all of it goes before the table. */
  static tableText: Element = NO_ELEMENT;
  static tableTextHasWords: bool = false;
  static openTemplates: i32 = 0;
  static framesetOk: bool = true;
  static skipsNewline: bool = false;
  static fostering: bool = false;
  static mayHaveShadowRoot: bool = false;
}

export function resetState(): void {
  State.mode = Mode.initial;
  State.document = newRoot();
  State.tableText = newRoot();
  State.doctype = NO_DOCTYPE;
  State.head = State.form = State.rawElement = NO_ELEMENT;
  State.openTemplates = 0;
  State.framesetOk = true;
  State.tableTextHasWords = State.skipsNewline = State.fostering = State.mayHaveShadowRoot = false;
}

export function newRoot(): Element {
  return newElement(ROOT, NO_NAME, NO_ATTRIBUTE);
}
