// Finds the numerals in a text, and tells what their own form says of the decimal mark.
import { type Currency, currencyAfter, currencyBefore } from "./currency.ts";

export type DecimalMark = "." | ",";

export interface Numeral {
  /** With its marks, and without the exponent. */
  digits: string;
  exponent: number | null;
  /** The text just before it and just after it. */
  before: string;
  after: string;
}

/** The Arabic decimal mark, which never groups. */
export const SURE_MARK = "٫";
/** `1.234` and `1,234`: the mark may group, or begin the fraction. */
export const AMBIGUOUS = /^[1-9]\d{0,2}[.,]\d{3}$/;
/** What stands for no cents in `12,-`. */
export const NO_CENTS = /^[.,] ?(?:-+|[=—])(?!\d)|^:-/;

const SIGNS: Record<string, string> = {
  ...{ "．": ".", "，": ",", "،": ",", "（": "(", "）": ")", "＋": "+", Ｋ: "K", Ｍ: "M" },
  ...{ "٬": "'", "’": "'", "‘": "'", ʼ: "'", "´": "'" },
  ...{ "－": "-", "−": "-", "–": "-", "‐": "-", "‑": "-", "‒": "-", "﹣": "-" },
};
const SIGN = new RegExp(`[${Object.keys(SIGNS).join("")}]`, "g");
/** A space groups digits only before exactly three, so that "2 10-packs" and "2024 150" stay two numbers. */
const NUMERAL =
  /((?:\d{1,3}(?: \d{3}(?!\d)){1,40}|\d+)(?:[.,'٫]\d+){0,40}|(?<![\p{L}\p{M}.,])[.,]\d+(?![.,]?\d))(?:[eE]([-+]?\d{1,3})(?!\w))?/gu;
const NEAR_CHARS = 48;

export function asciiDigits(text: string): string {
  return text.replace(/[^\P{Nd}0-9]/gu, (digit) => {
    // Unicode keeps the digits of every script in a row from 0 to 9.
    const code = digit.codePointAt(0) ?? 0;
    let first = code;
    while (/\p{Nd}/u.test(String.fromCodePoint(first - 1))) first--;
    return String((code - first) % 10);
  });
}

/** The text with ASCII digits and signs, single spaces, and no invisible characters. */
export function plainText(text: string): string {
  const spaced = text.replace(/\p{Cf}/gu, "").replace(/\s+/g, " ");
  return /^[ -~£€]*$/.test(spaced) ? spaced : asciiDigits(spaced).replace(SIGN, (sign) => SIGNS[sign] ?? sign);
}

/** The numerals of a plain text. */
export function* numeralsIn(text: string): Generator<Numeral, undefined> {
  for (const { 0: whole, 1: digits = "", 2: exponent, index } of text.matchAll(NUMERAL)) {
    const end = index + whole.length;
    yield {
      digits,
      exponent: exponent ? Number(exponent) : null,
      before: text.slice(Math.max(0, index - NEAR_CHARS), index),
      after: text.slice(end, end + NEAR_CHARS),
    };
  }
}

export function currencyBeside(before: string, after: string): Currency | null {
  const [first, second] = [currencyBefore(before.replace(/[-+(] ?$/, "")), currencyAfter(after.replace(NO_CENTS, ""))];
  // In "$ 12.990 CLP" the code says more than the sign.
  return first && (first.name !== "$" || !second) ? first : second;
}

export function otherMark(mark: DecimalMark): DecimalMark {
  return mark === "." ? "," : ".";
}

export function lastMark(digits: string): DecimalMark {
  return digits.lastIndexOf(",") > digits.lastIndexOf(".") ? "," : ".";
}

/** For a numeral that is not ambiguous: the last of two marks is the decimal mark, and a repeated mark groups. */
export function markByForm(digits: string): DecimalMark {
  const last = lastMark(digits);
  return digits.indexOf(last) === digits.lastIndexOf(last) ? last : otherMark(last);
}
