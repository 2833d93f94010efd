// Runs the HTML parser of ../html, which is WebAssembly, and answers its questions about strings.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { html } from "parse5";
import { checkCount, checkDepth, MAX_DEPTH, MAX_ELEMENTS, MAX_REPEATED_ATTRIBUTES, PageError } from "../../limits.ts";
import { readDoctype } from "./doctype.ts";
import { Keyword, PAGE_ADDRESS } from "./layout.ts";
import { Markup } from "./markup.ts";
import { Names } from "./names.ts";
import { FlatPage } from "./page.ts";
import { FlatTree } from "./tree.ts";

/** A parser's memory and names never shrink, so one that has served a rare page is replaced. */
const MAX_KEPT_BYTES = 32 * 1024 * 1024;
const MAX_KEPT_NAMES = 4096;
const MAX_KEPT_NAME_CHARS = 256 * 1024;
/** The cells of the parse's last row. */
const SUMMARY = {
  rows: 0,
  uses: 1,
  nameCount: 2,
  shownChars: 3,
  deepest: 4,
  mayHaveShadowRoot: 5,
  repeatedAttributes: 6,
  end: 7,
};

const KEYWORDS = new Map([
  ["hidden", Keyword.hidden],
  ["text/html", Keyword.htmlEncoding],
  ["application/xhtml+xml", Keyword.htmlEncoding],
]);

interface Exports {
  memory: { buffer: ArrayBuffer };
  addTrait: (name: number, trait: number) => void;
  /** Returns the address of the first row. */
  reserve: (length: number) => number;
  /** Returns the address of the summary. */
  parse: (hasNul: boolean) => number;
}

/** Node's types leave this global out. */
declare const WebAssembly: {
  Module: new (code: Uint8Array) => object;
  Instance: new (module: object, imports: object) => { exports: Exports };
};

export interface Parsed {
  page: FlatPage;
  /** The most elements that were open at once. */
  deepest: number;
  /** Whether some template has an attribute that may declare a shadow root. */
  mayHaveShadowRoot: boolean;
}

/** What the parser's questions are about. */
interface Job {
  markup: Markup;
  signatures?: Map<string, number>;
}

let compiled: object | undefined;

class Parser {
  readonly #exports: Exports;
  readonly #names: Names;
  #nameChars = 0;
  #job: Job | null = null;
  /** The tree whose rows are in the parser's memory, while it may still be read. */
  #resident: FlatTree | null = null;

  constructor() {
    compiled ??= new WebAssembly.Module(readFileSync(createRequire(import.meta.url).resolve("#html-parser")));
    const host = {
      MAX_DEPTH,
      MAX_ELEMENTS,
      MAX_REPEATED_ATTRIBUTES,
      checkSize,
      outOfMemory,
      numberOfName: (start: number, end: number) => this.#numberOfName(start, end),
      svgName: (name: number) => this.#names.inSvg(name),
      keywordOf: (start: number, end: number) =>
        KEYWORDS.get(toAsciiLowerCase(this.#job!.markup.attributeValue(start, end))) ?? Keyword.other,
      isQuirksDoctype: (start: number, end: number) =>
        readDoctype(this.#job!.markup.raw(start, end)).mode === html.DOCUMENT_MODE.QUIRKS,
      signatureOf: (list: number) => this.#signatureOf(list),
    };
    this.#exports = new WebAssembly.Instance(compiled, { host }).exports;
    this.#names = new Names(this.#exports.addTrait);
  }

  get isBloated(): boolean {
    const hasManyNames = this.#names.texts.length > MAX_KEPT_NAMES || this.#nameChars > MAX_KEPT_NAME_CHARS;
    return hasManyNames || this.#exports.memory.buffer.byteLength > MAX_KEPT_BYTES;
  }

  parse(bytes: Buffer): Parsed {
    if (this.#resident) this.#resident.cells = this.#resident.cells.slice();
    this.#resident = null;
    const { memory, reserve, parse } = this.#exports;
    const markup = new Markup(bytes);
    const firstRow = reserve(bytes.length);
    new Uint8Array(memory.buffer).set(bytes, PAGE_ADDRESS);
    this.#job = { markup };
    const summaryAddress = parse(markup.hasNul);
    this.#job = null;

    const cells = new Int32Array(memory.buffer, firstRow, (summaryAddress - firstRow) / 4 + SUMMARY.end);
    const said = (field: number): number => cells[cells.length - SUMMARY.end + field]!;
    const tree = (this.#resident = new FlatTree(markup, this.#names, cells, said(SUMMARY.repeatedAttributes) > 0));
    const listing = {
      rows: said(SUMMARY.rows),
      uses: said(SUMMARY.uses),
      nameCount: said(SUMMARY.nameCount),
      shownChars: said(SUMMARY.shownChars),
    };
    const page = new FlatPage(tree, listing, () => this.#release(tree));
    return { page, deepest: said(SUMMARY.deepest), mayHaveShadowRoot: said(SUMMARY.mayHaveShadowRoot) === 1 };
  }

  #release(tree: FlatTree): void {
    if (this.#resident === tree) this.#resident = null;
    // Reading it now throws, where it might otherwise give parts of another page.
    tree.cells = null!;
  }

  #numberOfName(start: number, end: number): number {
    const known = this.#names.texts.length;
    const number = this.#names.add(toAsciiLowerCase(this.#job!.markup.raw(start, end)));
    if (number >= known) this.#nameChars += end - start;
    return number;
  }

  #signatureOf(list: number): number {
    const job = this.#job!;
    const tree = new FlatTree(job.markup, this.#names, new Int32Array(this.#exports.memory.buffer), false);
    const attributes = Object.entries(tree.attributes(list)).sort(([a], [b]) => (a < b ? -1 : 1));
    const text = JSON.stringify(attributes);
    const signatures = (job.signatures ??= new Map());
    if (!signatures.has(text)) signatures.set(text, signatures.size + 1);
    return signatures.get(text)!;
  }
}

let parser: Parser | null = null;

/** Parses HTML in UTF-8. It throws a `PageError` as soon as the page passes a limit. */
export function parseFlat(bytes: Buffer): Parsed {
  parser ??= new Parser();
  try {
    return parser.parse(bytes);
  } finally {
    if (parser.isBloated) parser = null;
  }
}

function checkSize(depth: number, elements: number, repeatedAttributes: number): void {
  checkDepth(depth);
  checkCount(elements, MAX_ELEMENTS, "elements");
  checkCount(repeatedAttributes, MAX_REPEATED_ATTRIBUTES, "repeated attributes");
}

function outOfMemory(): never {
  throw new PageError("too_large", "the page's tree does not fit in memory");
}

function toAsciiLowerCase(text: string): string {
  return text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}
