export type DecimalMark = "." | ",";

/** The zeros of the full-width, Arabic-Indic, Persian, Devanagari, Bengali and Thai digits. */
const ZEROS = [0xff10, 0x660, 0x6f0, 0x966, 0x9e6, 0xe50];
const MARKS: Record<string, string> = {
  "．": ".",
  "，": ",",
  "٫": ".",
  "٬": "'",
  "’": "'",
  "－": "-",
  "−": "-",
  "–": "-",
};
/** A space groups digits only before exactly three, so that "2 10-packs" and "2024 150" stay two numbers. */
const NUMBER = /(?:\d{1,3}(?:\s\d{3}(?!\d))+|\d+|(?<![\p{L}.,])[.,]\d+)(?:[.,']\d+){0,40}(?:[eE][-+]?\d{1,3}(?!\w))?/u;
const MINUS = /(?:^|[^\p{L}\d])-(?:[A-Z]{0,3}\p{Sc}\s?|[A-Z]{3}\s?)?$|^\s*-\s$/u;
const GROUPED = /^(?:\d*|[1-9]\d{0,2}(?:_\d{3})+|[1-9]\d?(?:_\d{2})+_\d{3})$/;

export function asciiDigits(text: string): string {
  return text.replace(/[^\P{Nd}0-9]/gu, (digit) => {
    const code = digit.codePointAt(0) ?? 0;
    const zero = ZEROS.find((first) => code >= first && code < first + 10);
    return zero === undefined ? digit : String(code - zero);
  });
}

/**
 * The first number in a text, or null. An integer that a double would round is given as the string of its digits.
 * `whole` says that an integer is expected, which settles what `1.234` means.
 */
export function parseNumber(input: string, mark: DecimalMark | null, whole: boolean): number | string | null {
  const text = asciiDigits(input).replace(/[．，٫٬’－−–]/g, (sign) => MARKS[sign] ?? sign);
  const match = NUMBER.exec(text);
  if (!match) return null;
  const [digits = "", exponent] = match[0].split(/e/i);
  const [integer = "", fraction = "", ...more] = digits.split(mark ?? guessMark(digits, whole));
  const groups = integer.replace(/\D/g, "_");
  if (more.length > 0 || !GROUPED.test(groups) || /\D/.test(fraction)) return null;

  const sign = isNegative(text, match.index, match.index + match[0].length) ? "-" : "";
  const plain = sign + groups.replaceAll("_", "");
  const value = Number(`${plain}.${fraction || 0}e${exponent ?? 0}`);
  if (Math.abs(value) > Number.MAX_SAFE_INTEGER && !exponent && (whole || !fraction)) return plain;
  if (!Number.isFinite(value)) return null;
  return (whole ? Math.trunc(value) : value) || 0;
}

function guessMark(digits: string, whole: boolean): DecimalMark {
  const last = digits.lastIndexOf(",") > digits.lastIndexOf(".") ? "," : ".";
  const other = last === "," ? "." : ",";
  if (digits.indexOf(last) !== digits.lastIndexOf(last)) return other;
  const ambiguous = /^[1-9]\d{0,2}[.,]\d{3}$/.test(digits);
  if (!ambiguous) return last;
  return whole ? other : ".";
}

function isNegative(text: string, start: number, end: number): boolean {
  const before = text.slice(Math.max(0, start - 12), start);
  const after = text.slice(end, end + 4);
  // Accounts put a loss in brackets. Without a currency sign, brackets more often hold a count.
  const bracketed = /\(\p{Sc}\s?\)|\(\s?\p{Sc}\)|\p{Sc}\s?\(\)/u.test(before + after);
  // "CHF-5" is a debt, but "SKU-5" is not.
  const code = /\b([A-Z]{3})-$/.exec(before)?.[1];
  return bracketed || MINUS.test(before) || (code !== undefined && Intl.supportedValuesOf("currency").includes(code));
}
