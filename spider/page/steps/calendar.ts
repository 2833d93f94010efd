/** A date as it was written, each part still text. The month and the zone may be names. */
export type DateParts = Partial<
  Record<"year" | "month" | "day" | "hour" | "minute" | "second" | "fraction" | "half" | "zone", string>
>;

const LANGUAGES = ["en", "de", "fr", "es", "it", "pt", "nl", "sv", "da", "pl", "ru", "tr", "id"];
/** Hours from UTC: the names that RFC 5322 defines, and others that mean one thing only. */
const ZONES: Record<string, number> = {
  ...{ Z: 0, UT: 0, UTC: 0, GMT: 0, EST: -5, EDT: -4, CST: -6, CDT: -5, MST: -7, MDT: -6, PST: -8, PDT: -7 },
  ...{ WET: 0, WEST: 1, CET: 1, CEST: 2, EET: 2, EEST: 3, MSK: 3, HKT: 8, SGT: 8, JST: 9, KST: 9, AEST: 10, AEDT: 11 },
};

export const ZONE = `(?:GMT|UTC)?[+-]\\d\\d?(?::?\\d\\d)?|(?:${Object.keys(ZONES).join("|")})\\b`;

let months: Map<string, number> | undefined;

export function monthNumber(name: string): number | undefined {
  return /^\d+$/.test(name) ? Number(name) : (months ??= monthNames()).get(name.toLowerCase());
}

function monthNames(): Map<string, number> {
  const names = new Map([["sept", 9]]);
  for (const language of LANGUAGES) {
    for (const style of ["long", "short"] as const) {
      // With a day beside it, a month takes the case that dates use.
      const format = new Intl.DateTimeFormat(language, { day: "numeric", month: style, timeZone: "UTC" });
      for (let month = 1; month <= 12; month++) {
        const part = format.formatToParts(Date.UTC(2000, month - 1)).find(({ type }) => type === "month");
        const name = part?.value.toLowerCase().replace(".", "") ?? "";
        if (!names.has(name)) names.set(name, month);
      }
    }
  }
  return names;
}

/** ISO 8601 with as much as the parts say: a day, a local time, or a time in UTC. Null for a date that never was. */
export function toIso(parts: DateParts): string | null {
  const short = Number(parts.year);
  const year = parts.year?.length === 2 ? short + (short < 69 ? 2000 : 1900) : short;
  const month = monthNumber(parts.month ?? "1") ?? NaN;
  const day = new Date(Date.UTC(year, month - 1, Number(parts.day ?? 1)));
  if (day.getUTCFullYear() !== year || day.getUTCMonth() !== month - 1) return null;
  if (parts.hour === undefined) return day.toISOString().slice(0, 10);

  const clockHour = Number(parts.hour);
  const hour = parts.half && clockHour <= 12 ? (clockHour % 12) + (/^p/i.test(parts.half) ? 12 : 0) : clockHour;
  const [minute, second] = [Number(parts.minute ?? 0), Number(parts.second ?? 0)];
  if (hour > 23 || minute > 59 || second > 60) return null;
  const ms = Number((parts.fraction ?? "").padEnd(3, "0").slice(0, 3));
  const minutes = hour * 60 + minute - (parts.zone ? offsetMinutes(parts.zone) : 0);
  const iso = instant(day.getTime() + (minutes * 60 + second) * 1000 + ms);
  return parts.zone ? iso : iso.slice(0, -1);
}

export function instant(epochMs: number): string {
  return new Date(epochMs).toISOString().replace(".000", "");
}

function offsetMinutes(zone: string): number {
  const [, sign, hours, minutes = 0] = /([+-])(\d\d??):?(\d\d)?$/.exec(zone) ?? [];
  if (!sign) return (ZONES[zone.toUpperCase()] ?? 0) * 60;
  return (Number(hours) * 60 + Number(minutes)) * (sign === "-" ? -1 : 1);
}
