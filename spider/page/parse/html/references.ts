import { decodeHTML, decodeHTMLAttribute } from "entities/decode";

/** A few hundred digits overflow the library's arithmetic, and it throws. */
const LONG_NUMBER = /&#(?:\d{200,}|x[\da-f]{200,})/gi;

/** Replaces the character references in text. */
export function decodeText(text: string): string {
  return decodeHTML(shortenNumbers(text));
}

export function decodeAttribute(value: string): string {
  return decodeHTMLAttribute(shortenNumbers(value));
}

/** Ten digits that count are already beyond Unicode. */
function shortenNumbers(text: string): string {
  if (text.length < 200) return text;
  return text.replace(LONG_NUMBER, (number) => number.replace(/^(&#x?)0*(.{1,10}).*/i, "$1$2"));
}
