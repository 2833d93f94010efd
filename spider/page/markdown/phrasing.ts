// The elements within a line: links, images, code and emphasis.
import type { Element } from "domhandler";
import { withoutPasswords } from "../../url.ts";
import { checkCount, MAX_YIELD_CHARS } from "../limits.ts";
import { collapse } from "../tree.ts";
import { imageSource } from "./elements.ts";
import { escapeAddress, escapeText } from "./escape.ts";
import type { Inline } from "./inline.ts";
import type { Mark } from "./spell.ts";

export type Resolve = (link: string) => Readonly<URL> | null;

const MARKS = new Map<string, Exclude<Mark["kind"], "link">>([
  ...["b", "strong"].map((name) => [name, "strong"] as const),
  ...["i", "em", "var"].map((name) => [name, "emphasis"] as const),
  ...["s", "del", "strike"].map((name) => [name, "struck"] as const),
  ["sup", "sup"],
  ["sub", "sub"],
]);
const CODE = new Set(["code", "kbd", "samp", "tt", "pre"]);
/** Any other, as `javascript:`, could act when the Markdown is shown. */
const SAFE_SCHEME = /^(https?|ftp|mailto|tel):$/;

export class Phrasing {
  readonly #inline: Inline;
  readonly #resolve: Resolve;
  #inCode = false;
  #addressChars = 0;
  #linkChars = 0;

  constructor(inline: Inline, resolve: Resolve) {
    this.#inline = inline;
    this.#resolve = resolve;
  }

  text(text: string): void {
    // A link is written again after each paragraph or mark that ends inside it.
    this.#countAddress(this.#linkChars);
    this.#inline.text(text, this.#inCode ? "code" : "text");
  }

  element(element: Element, readChildren: () => void): void {
    const { name, attribs } = element;
    if (name === "img") return this.#image(element);
    if (CODE.has(name)) return this.code(readChildren);
    const address = name === "a" ? this.#addressOf(attribs.href) : null;
    const kind = this.#inCode ? undefined : MARKS.get(name);
    if (address) {
      const outer = this.#linkChars;
      this.#linkChars ||= address.length;
      this.#inline.within({ kind: "link", address }, readChildren);
      this.#linkChars = outer;
    } else if (kind) this.#inline.within({ kind }, readChildren);
    else readChildren();
  }

  code(readChildren: () => void): void {
    const outer = this.#inCode;
    this.#inCode = true;
    readChildren();
    this.#inCode = outer;
  }

  #image(image: Element): void {
    const address = this.#addressOf(imageSource(image));
    const alt = collapse(image.attribs.alt ?? "");
    this.#countAddress(this.#linkChars);
    if (address) this.#inline.add({ kind: "markup", text: `![${escapeText(alt)}](${address})` });
    else this.#inline.text(alt, "text");
  }

  #addressOf(link: string | undefined): string | null {
    const url = link === undefined ? null : this.#resolve(link);
    this.#countAddress(url?.href.length ?? 0);
    if (!url || !SAFE_SCHEME.test(url.protocol)) return null;
    return escapeAddress(url.username || url.password ? withoutPasswords(url.href) : url.href);
  }

  /** A long `<base>` is repeated in every address. */
  #countAddress(chars: number): void {
    checkCount((this.#addressChars += chars), MAX_YIELD_CHARS, "characters extracted");
  }
}
