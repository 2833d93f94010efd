import { type DateParts, instant, monthNumber, toIso, ZONE } from "./calendar.ts";
import { asciiDigits } from "./number.ts";

const WORD = String.raw`(?<!\p{L})\p{L}{3,12}`;
const YEAR = String.raw`(?<year>\d{4})`;
const DAY = String.raw`(?<day>\d\d?)(?:st|nd|rd|th|er|º|\.)?`;
const CLOCK = String.raw`(?<hour>\d\d?)(?=:\d\d|\s?[ap]\.?m\b|时|時)(?:[:时時](?<minute>\d\d)(?:[:分](?<second>\d\d)(?:[.,](?<fraction>\d{1,9}))?)?)?`;
const TIME = String.raw`${CLOCK}(?:\s?(?<half>[ap])\.?m\b\.?)?(?:\s?(?<zone>${ZONE})(?![\d:]))?`;
const THEN_TIME = String.raw`(?!\d)(?:(?:T|[\s,|@·–-]{0,3}(?:\p{L}{1,2}\.?,?\s|a las\s)?)${TIME})?`;

const FORMS = [
  String.raw`${YEAR}\s?[-/.年년]\s?(?<month>\d\d?|${WORD})\s?[-/.月월]\s?(?<day>\d\d?)[日일]?${THEN_TIME}`,
  String.raw`${DAY}(?:\s(?:of|de))?[\s/-]?(?<month>${WORD})\.?(?:\sde|,)?[\s/-]${YEAR}${THEN_TIME}`,
  String.raw`(?<month>${WORD})\.?\s${DAY},?\s${YEAR}${THEN_TIME}`,
  String.raw`(?<month>${WORD})\s${DAY}\s${TIME}\s${YEAR}(?!\d)`,
  String.raw`(?<first>\d\d?)(?<mark>[-/.])\s?(?<other>\d\d?)\k<mark>\s?${YEAR}${THEN_TIME}`,
  String.raw`^${YEAR}(?<month>\d\d)(?<day>\d\d)(?:T(?<hour>\d\d)(?<minute>\d\d)(?<second>\d\d)?(?<zone>${ZONE})?)?$`,
].map((form) => new RegExp(String.raw`(?<!\d)${form}`, "giu"));

const NAMED_MONTH = String.raw`(?<month>\p{L}{3,12})\.?`;
/** Both of the common spellings of a format, longest first. */
const TOKENS: [spellings: string[], pattern: string][] = [
  [["%Y", "YYYY", "yyyy"], YEAR],
  [["%y", "YY", "yy"], String.raw`(?<year>\d\d)`],
  [["%B", "%b", "MMMM", "MMM"], NAMED_MONTH],
  [["%m", "MM", "M"], String.raw`(?<month>\d\d?)`],
  [["%A", "%a", "dddd", "ddd"], String.raw`\p{L}{2,15}\.?`],
  [["%d", "%e", "DD", "dd", "D"], String.raw`(?<day>\d\d?)`],
  [["%H", "%I", "HH", "hh", "H", "h"], String.raw`(?<hour>\d\d?)`],
  [["%M", "mm"], String.raw`(?<minute>\d\d)`],
  [["%S", "ss"], String.raw`(?<second>\d\d)`],
  [["%f", "SSS"], String.raw`(?<fraction>\d{1,9})`],
  [["%p", "A"], String.raw`(?<half>[ap])\.?m\.?`],
  [["%z", "%Z", "ZZ", "Z"], `(?<zone>${ZONE})`],
  [["%%"], "%"],
];

/** The first date in a text, in any common form. Neither the clock nor the machine's zone plays a part. */
export function parseDate(input: string): string | null {
  const text = tidy(input);
  if (/^\d{9,10}(\.\d+)?$/.test(text)) return instant(Number(text) * 1000);
  if (/^\d{12,13}$/.test(text)) return instant(Number(text));
  let earliest: { index: number; parts: DateParts | null } | undefined;
  for (const form of FORMS) {
    for (const { index, groups = {} } of text.matchAll(form)) {
      if (groups.month && monthNumber(groups.month) === undefined) continue;
      if (!earliest || index < earliest.index) earliest = { index, parts: groups.mark ? ordered(groups) : groups };
      break;
    }
  }
  return earliest?.parts ? toIso(earliest.parts) : null;
}

/** Whoever writes 01.02.2024 means February, but 01/02/2024 is read both ways. */
function ordered(groups: Record<string, string>): DateParts | null {
  const { first, other, mark } = groups;
  if (Number(other) > 12) return { ...groups, month: first, day: other };
  const dayFirst = mark === "." || Number(first) > 12 || Number(first) === Number(other);
  return dayFirst ? { ...groups, day: first, month: other } : null;
}

export function dateParser(format: string): (text: string) => string | null {
  const spellings = TOKENS.flatMap(([names]) => names).join("|");
  const pieces = format.matchAll(
    new RegExp(String.raw`\[(.*?)\]|${format.includes("%") ? "%." : spellings}|[^]`, "gu"),
  );
  const source = [...pieces].map(([piece, quoted]) => {
    const token = TOKENS.find(([names]) => names.includes(piece) && piece.startsWith("%") === format.includes("%"));
    if (!token && piece.startsWith("%")) throw new Error(`${piece} is not part of a date format`);
    return token?.[1] ?? (quoted ?? piece).replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  });
  const names = [...source.join("").matchAll(/\(\?<(\w+)>/g)].map(([, name]) => name);
  if (!names.includes("year") || new Set(names).size < names.length) {
    throw new Error(`a date format names the year, and each part once, as "DD/MM/YYYY" or "%d/%m/%Y" does`);
  }
  const time = names.includes("hour") || names.includes("zone") ? String.raw`(?!\d)` : THEN_TIME;
  const pattern = new RegExp(String.raw`(?<!\d)${source.join("")}${time}`, "iu");
  return (text) => {
    const parts = pattern.exec(tidy(text))?.groups;
    return parts ? toIso(parts) : null;
  };
}

function tidy(text: string): string {
  return asciiDigits(text).replace(/\s+/g, " ").trim();
}
