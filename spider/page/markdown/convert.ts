// HTML as CommonMark with GitHub's tables, in one walk over the tree that the other fields read.
import { type AnyNode, type Element, hasChildren, isTag, isText, type ParentNode } from "domhandler";
import { withoutPasswords } from "../../url.ts";
import { checkCount, MAX_YIELD_CHARS } from "../limits.ts";
import { collapse, visibleText } from "../tree.ts";
import { Blocks } from "./blocks.ts";
import { codeLines, imageSource, isBlock, isHeading, isUnread, languageOf, type Removed } from "./elements.ts";
import { escapeAddress, escapeLineStart, escapeText, fenceFor } from "./escape.ts";
import { Inline } from "./inline.ts";
import type { Mark } from "./spell.ts";
import { gridOf, tableLines } from "./table.ts";

export type Resolve = (link: string) => Readonly<URL> | null;

const MARKS = new Map<string, Exclude<Mark["kind"], "link">>([
  ...["b", "strong"].map((name) => [name, "strong"] as const),
  ...["i", "em", "var"].map((name) => [name, "emphasis"] as const),
  ...["s", "del", "strike"].map((name) => [name, "struck"] as const),
  ["sup", "sup"],
  ["sub", "sub"],
]);
const CODE = new Set(["code", "kbd", "samp", "tt", "pre"]);
const LISTS = new Set(["ul", "ol", "dl", "menu", "dir"]);
/** Any other, as `javascript:`, could act when the Markdown is shown. */
const SAFE_SCHEME = /^(https?|ftp|mailto|tel):$/;
/** The walk recurses, and the main thread's stack must hold it. Deeper elements give only their text. */
const MAX_LEVELS = 800;

interface List {
  /** Null where the items have bullets. */
  next: number | null;
  nested: boolean;
  itemOpen: boolean;
}

export function toMarkdown(root: ParentNode, removed: Removed, resolve: Resolve): string {
  return new Converter(removed, resolve).convert(root);
}

class Converter {
  readonly #removed: Removed;
  readonly #resolve: Resolve;
  readonly #blocks = new Blocks();
  readonly #inline = new Inline();
  /** A heading and a cell must each stay on one line. */
  #line: "heading" | "cell" | null = null;
  #depth = 0;
  #inCode = false;
  #list: List | null = null;
  #addressChars = 0;
  #linkChars = 0;

  constructor(removed: Removed, resolve: Resolve) {
    this.#removed = removed;
    this.#resolve = resolve;
  }

  convert(root: ParentNode): string {
    this.#read(root);
    this.#endParagraph();
    return this.#blocks.text;
  }

  #read(node: AnyNode): void {
    if (this.#removed.has(node)) return;
    if (isText(node)) {
      // A link is written again after each paragraph or mark that ends inside it.
      this.#countAddress(this.#linkChars);
      return this.#inline.text(node.data, this.#inCode ? "code" : "text");
    }
    if (!isTag(node)) return hasChildren(node) ? this.#readChildren(node) : undefined;
    if (isUnread(node)) return;
    if (node.name === "br" && !this.#inline.endsInBreak) return this.#inline.lineBreak();
    if (!isBlock(node)) return this.#readInline(node);
    this.#endParagraph();
    if (this.#line) this.#readInline(node);
    else this.#readBlock(node);
    this.#endParagraph();
  }

  #readChildren(parent: ParentNode): void {
    if (this.#depth === MAX_LEVELS) return this.#inline.text(visibleText(parent, false, this.#removed), "text");
    this.#depth++;
    for (const child of parent.children) this.#read(child);
    this.#depth--;
  }

  #endParagraph(): void {
    if (this.#line) return this.#inline.lineBreak();
    const lines = this.#inline.take();
    // Code in a leading link may hold `]:`, and the paragraph would then be taken for the definition of a link.
    if (/^\[(?:\\.|[^\]\\]){0,1000}\]:/.test(lines.join(" "))) lines[0] = `<wbr>${lines[0]}`;
    this.#blocks.add(lines.map((line, index) => escapeLineStart(line) + (index < lines.length - 1 ? "  " : "")));
  }

  #readInline(element: Element): void {
    const { name, attribs } = element;
    if (name === "img") return this.#readImage(element);
    if (CODE.has(name) && !this.#inCode) return this.#readAsCode(element);
    const isSelfLink = this.#line === "heading" && attribs.href?.startsWith("#");
    const address = name === "a" && !isSelfLink ? this.#addressOf(attribs.href) : null;
    const kind = this.#inCode ? undefined : MARKS.get(name);
    if (address) {
      const outer = this.#linkChars;
      this.#linkChars ||= address.length;
      this.#inline.within({ kind: "link", address }, () => this.#readChildren(element));
      this.#linkChars = outer;
    } else if (kind) this.#inline.within({ kind }, () => this.#readChildren(element));
    else this.#readChildren(element);
  }

  #readAsCode(element: Element): void {
    const outer = this.#inCode;
    this.#inCode = true;
    this.#readChildren(element);
    this.#inCode = outer;
  }

  #readImage(image: Element): void {
    const address = this.#addressOf(imageSource(image));
    const alt = collapse(image.attribs.alt ?? "");
    this.#countAddress(this.#linkChars);
    if (address) this.#inline.add({ kind: "markup", text: `![${escapeText(alt)}](${address})` });
    else this.#inline.text(alt, "text");
  }

  #addressOf(link: string | undefined): string | null {
    const url = link === undefined ? null : this.#resolve(link);
    this.#countAddress(url?.href.length ?? 0);
    return url && SAFE_SCHEME.test(url.protocol)
      ? escapeAddress(url.username || url.password ? withoutPasswords(url.href) : url.href)
      : null;
  }

  /** A long `<base>` is repeated in every address. */
  #countAddress(chars: number): void {
    checkCount((this.#addressChars += chars), MAX_YIELD_CHARS, "characters extracted");
  }

  #readBlock(element: Element): void {
    const { name } = element;
    if (isHeading(element)) {
      const text = this.#oneLine("heading", element).replace(/(?<=^| )#(?=#*$)/, "\\#");
      if (text) this.#blocks.add([`${"#".repeat(Number(name[1]))} ${text}`]);
    } else if (name === "pre") {
      const lines = codeLines(element, this.#removed);
      const fence = fenceFor(lines.join("\n"), 3);
      if (lines.length) this.#blocks.add([fence + languageOf(element), ...lines, fence]);
    } else if (name === "hr") this.#blocks.add(["***"]);
    else if (name === "table") this.#readTable(element);
    else if (name === "blockquote" || LISTS.has(name)) this.#readContainer(element);
    else if (this.#list && (name === "li" || name === "dt")) this.#readItem(element, this.#list);
    else this.#readChildren(element);
  }

  #oneLine(kind: "heading" | "cell", element: Element): string {
    this.#line = kind;
    this.#readChildren(element);
    this.#line = null;
    return this.#inline.take().join(kind === "cell" ? "<br>" : " ");
  }

  #readTable(table: Element): void {
    const grid = gridOf(table, this.#removed);
    if (!grid) return this.#readChildren(table);
    for (const child of table.children) if (isTag(child) && child.name === "caption") this.#read(child);
    this.#blocks.add(tableLines(grid, (cell) => this.#oneLine("cell", cell)));
  }

  #readContainer(element: Element): void {
    const outer = this.#list;
    const start = /^\d{1,8}$/.test(element.attribs.start ?? "") ? Number(element.attribs.start) : 1;
    const list = { next: element.name === "ol" ? start : null, nested: outer?.itemOpen ?? false, itemOpen: false };
    this.#list = element.name === "blockquote" ? null : list;
    if (!this.#list) this.#blocks.openQuote();
    this.#readChildren(element);
    this.#endParagraph();
    if (!this.#list || list.itemOpen) this.#blocks.close();
    this.#list = outer;
  }

  /** An item lasts until the next, so that it holds a term's definition, and a list that stands after it in error. */
  #readItem(item: Element, list: List): void {
    if (list.itemOpen) this.#blocks.close();
    // Right after a line of text, no number but 1 begins a list.
    const tight = list.itemOpen || (list.nested && (list.next ?? 1) === 1);
    this.#blocks.openItem(list.next === null ? "- " : `${list.next++}. `, tight);
    list.itemOpen = true;
    if (item.name === "li") this.#readChildren(item);
    else if (/(?:^|\s)sig(?:\s|$)/.test(item.attribs.class ?? "")) this.#readAsCode(item);
    else this.#inline.within({ kind: "strong" }, () => this.#readChildren(item));
  }
}
