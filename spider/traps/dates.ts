// Takes the dates out of URLs and texts, so that two pages of a calendar can be compared without them.

const YEAR = "[12]\\d{3}";
const MONTH = "(?:0?[1-9]|1[0-2])";
const DAY = "(?:0?[1-9]|[12]\\d|3[01])";
const MONTH_NAME = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t?ember|ober)?";
const TIME = "(?:[T /_-]\\d\\d[:-]\\d\\d(?:[:-]\\d\\d(?:\\.\\d+)?)?Z?|T\\d+Z?)?";
const FORMS = [
  `${DAY}[-/_.]${DAY}[-/_.]${YEAR}`,
  `${YEAR}[-/_.](?:${MONTH}|${MONTH_NAME})(?:[-/_.]${DAY}${TIME})?`,
  `${YEAR}[-/_]?w(?:eek)?[-/]?\\d\\d?`,
  `(?:\\d\\d?:\\d\\d,? )?(?:${DAY}[-/_ ])?${MONTH_NAME}[-/_ ]?(?:${DAY},?[-/_ ])?${YEAR}`,
  `${MONTH}[-_.]${YEAR}`,
  `(?:1[89]|2[0-2])\\d\\d(?:0[1-9]|1[0-2])(?:(?:0[1-9]|[12]\\d|3[01])(?:T?\\d{6}Z?)?)?`,
];
const DATE = new RegExp(`(?<![a-z\\d])(?:${FORMS.join("|")})(?![a-z\\d])`, "gi");
const UNIT = "(?:year|yr|month|mon|week|day|date|timestamp|jahr|monat|annee|mois|jour|ano|mes|dia)";
/** As in `?month=5`, `?cal[year]=2031` and `/week/-3`. */
const NAMED = new RegExp(
  `((?<![a-z])(?:cal|start|end)?${UNIT}(?:_?offset)?\\]?[=/])(?:-?\\d+|${MONTH_NAME})(?![a-z\\d])`,
  "gi",
);
const SHORT_YEAR = new RegExp(`[?&]y=${YEAR}(?!\\d)`);
const SHORT_NAMED = /([?&](?:y|mo?|w|d)=)\d+/g;
/** Seconds or milliseconds since 1970. They look like ids, so they count only under a fitting name or on a full hour. */
const EPOCH = /(?<!\w)(\w*[=/])(-?\d{8,13})(?![\w-])/g;
const EPOCH_NAME = /^(?:t|ts|d|at|on|when|from|to|since|until|before|after|\w*(?:time|start|end|stamp|epoch))[=/]$/i;
const CALENDAR = /(?<![a-z])(?:cal|[ck]alend[a-z]+|agenda)(?![a-z])/i;

/** A decoded path and query, with `#` for each date. Below a word such as "calendar", every number is taken for one. */
export function maskUrlDates(address: string): string {
  if (!/\d/.test(address)) return address;
  let masked = address.replace(DATE, "#").replace(NAMED, "$1#");
  if (SHORT_YEAR.test(address)) masked = masked.replace(SHORT_NAMED, "$1#");
  masked = masked.replace(EPOCH, (whole, name: string, value: string) =>
    EPOCH_NAME.test(name) || Number(value) % 3600 === 0 ? `${name}#` : whole,
  );
  const calendar = masked.search(CALENDAR);
  if (calendar < 0) return masked;
  return masked.slice(0, calendar) + masked.slice(calendar).replace(/(?<![a-z\d]|id=)-?\d+(?![a-z\d])/gi, "#");
}

/** The year that a dated URL names, if it shows one. */
export function yearOf(address: string): number | null {
  const year = new RegExp(YEAR).exec(address.match(DATE)?.[0] ?? "") ?? /(?<=(?:year|yr|\by)\]?[=/])\d+/i.exec(address);
  if (year) return Number(year[0]);
  const epoch = /(?<=[=/])-?\d{8,13}(?!\d)/.exec(address)?.[0];
  return epoch ? new Date(Number(epoch) * (epoch.length > 11 ? 1 : 1000)).getUTCFullYear() : null;
}

// biome-ignore format: a list of codes
const LANGUAGES = ["en", "de", "fr", "es", "it", "pt", "nl", "sv", "da", "nb", "fi", "pl", "cs", "hu", "ro", "ru", "uk", "el", "tr", "id", "ar", "he", "hi", "th"];
let names: { months: Set<string>; weekdays: Set<string> } | undefined;

function namesOf(unit: "month" | "weekday"): Set<string> {
  const found = new Set<string>();
  for (const language of LANGUAGES) {
    for (const style of ["long", "short"] as const) {
      // Some languages inflect a month's name beside a day.
      for (const day of unit === "month" && style === "long" ? [undefined, "numeric" as const] : [undefined]) {
        const format = new Intl.DateTimeFormat(language, { [unit]: style, day, calendar: "gregory", timeZone: "UTC" });
        for (let month = 0; month < 12; month++) {
          const part = format.formatToParts(Date.UTC(2001, month)).find(({ type }) => type === unit);
          found.add(/[\p{L}\p{M}]+/u.exec(part?.value.toLowerCase() ?? "")?.[0] ?? "");
        }
      }
    }
  }
  return found;
}

const TEXT_DATE =
  /(?<!\d)\d+(?:[-/.]\d\d?){2}(?:t[\d:.]+z?)?|(?:\d\d?[-/.]){1,2}\d{4}|\d{4}[-/]w?\d\d?|\d\d?\/\d\d?\b|\d\d?:(?:\d\d:\d\d|00)|(?<!\d)\d+\s?[年月日년월일]|(?:星期|周)\S|\S曜日|\b(?:week|wk|kw|day)\s?-?\d+|\d(?:st|nd|rd|th)\b/g;
const WORD = /\d+(?:[.,:]\d+)?|[\p{L}\p{M}]+/gu;
const MIN_DAY_RUN = 5;

/**
 * The words and numbers of a lower-case text that are no part of a date. Other numbers stay, since they may be all that
 * tells one day's record from the next. `address` is the page's own.
 */
export function undatedWords(text: string, address: string): string[] {
  const { months, weekdays } = (names ??= { months: namesOf("month"), weekdays: namesOf("weekday") });
  const own = new Set(address.match(/\d+/g)?.flatMap((digits) => [-1, 0, 1].map((step) => Number(digits) + step)));
  const year = yearOf(address) ?? Number.NaN;
  const bare = text.replace(TEXT_DATE, (date) => (/^\d[a-z]{2}$/.test(date) ? date[0]! : " ")).match(WORD) ?? [];
  const words = bare.filter((word) => !weekdays.has(word) || months.has(word));
  const days = dayRuns(words);
  const isMonth = (at: number): boolean => months.has(words[at] ?? "-");
  return words.filter((word, at) => {
    if (!/^\d+$/.test(word)) return !months.has(word);
    const value = Number(word);
    if (days.has(at) || own.has(value) || Math.abs(value - year) <= 12) return false;
    if (word.length === 4) return !isMonth(at - 1) && !isMonth(at - 2);
    const precedesMonth = isMonth(at + 1) || (/^(de|of)$/.test(words[at + 1] ?? "") && isMonth(at + 2));
    return value > 31 || !(precedesMonth || isMonth(at - 1));
  });
}

/** The places of the numbers that count through the days of a week or a month. */
function dayRuns(words: string[]): Set<number> {
  const places = new Set<number>();
  let run: number[] = [];
  const end = (): void => {
    if (run.length >= MIN_DAY_RUN) for (const at of run) places.add(at);
    run = [];
  };
  for (const [at, word] of words.entries()) {
    const day = /^\d\d?$/.test(word) ? Number(word) : 0;
    if (day < 1 || day > 31) continue;
    const last = Number(words[run.at(-1) ?? -1]);
    const follows = day === last + 1 || (day === 1 && last >= 28);
    // Once a run is under way, other numbers may stand between its days.
    if (!follows && run.length >= MIN_DAY_RUN && day !== 1) continue;
    if (!follows) end();
    run.push(at);
  }
  end();
  return places;
}
