// A page's bytes, from which strings are made only when they are asked for.
import { decodeHTML, decodeHTMLAttribute } from "entities/decode";

const RETURN = 0x0d;

/** A few hundred digits overflow the library's arithmetic, and it throws. */
const LONG_NUMBER = /&#(?:\d{200,}|x[\da-f]{200,})/gi;

/**
 * HTML in UTF-8. All of its syntax is ASCII, and a stretch that is cut at ASCII bytes decodes by itself as it does in the
 * whole. So the page is never decoded whole.
 */
export class Markup {
  readonly bytes: Buffer;
  readonly hasNul: boolean;
  readonly #hasReturn: boolean;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    this.hasNul = bytes.includes(0);
    this.#hasReturn = bytes.includes(RETURN);
  }

  /** The characters of a script, a comment or a name, in which `&` means nothing. */
  raw(start: number, end: number): string {
    let text = this.bytes.toString(undefined, start, end);
    if (this.#hasReturn && text.includes("\r")) text = text.replace(/\r\n?/g, "\n");
    return this.hasNul ? text.replaceAll("\0", "\uFFFD") : text;
  }

  text(start: number, end: number): string {
    const text = this.raw(start, end);
    return text.includes("&") ? decodeHTML(shortenNumbers(text)) : text;
  }

  attributeValue(start: number, end: number): string {
    const value = this.raw(start, end);
    return value.includes("&") ? decodeHTMLAttribute(shortenNumbers(value)) : value;
  }
}

/** Ten digits that count are already beyond Unicode. */
function shortenNumbers(text: string): string {
  if (text.length < 200) return text;
  return text.replace(LONG_NUMBER, (number) => number.replace(/^(&#x?)0*(.{1,10}).*/i, "$1$2"));
}
