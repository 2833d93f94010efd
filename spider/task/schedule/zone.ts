// Time zones. A wall time is what a zone's clocks show, held as the milliseconds that it would be in UTC.
export const DAY_MS = 86_400_000;

const formats = new Map<string, Intl.DateTimeFormat>();

/** How far the zone's clocks are ahead of UTC. */
export function offsetMs(timeZone: string, at: number): number {
  if (timeZone === "UTC") return 0;
  const key = timeZone.toLowerCase();
  const format = formats.get(key) ?? new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  formats.set(key, format);
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /GMT(\D)(\d+):(\d+)(?::(\d+))?/.exec(format.format(at)) ?? [];
  return (sign && sign !== "+" ? -1000 : 1000) * (3600 * Number(hours) + 60 * Number(minutes) + Number(seconds));
}

/** The moment at which the clocks are changed, after `from` and up to `to`. They are changed at most once in two days. */
export function changeBetween(timeZone: string, from: number, to: number): number | null {
  const before = offsetMs(timeZone, from);
  if (offsetMs(timeZone, to) === before) return null;
  while (to - from > 1) {
    const middle = Math.floor((from + to) / 2);
    if (offsetMs(timeZone, middle) === before) from = middle;
    else to = middle;
  }
  return to;
}

/** The first moment at which the zone's clocks show this time, or have jumped over it. */
function momentAt(timeZone: string, wall: number): number {
  const early = wall - offsetMs(timeZone, wall - DAY_MS);
  const change = changeBetween(timeZone, wall - DAY_MS, wall + DAY_MS);
  return change === null || early < change ? early : Math.max(change, wall - offsetMs(timeZone, change));
}

const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(\.\d{1,9})? ?(Z|[+-]\d\d:?\d\d)?)?$/;

/** A date or a time as in RFC 3339, which is in the zone unless it has an offset. NaN if there is no such time. */
export function readMoment(text: string, timeZone: string): number {
  const [, date, time = "00:00", seconds = ":00", fraction = "", offset] = TIME.exec(text.toUpperCase()) ?? [];
  const written = `${date}T${time}${seconds}`;
  const wall = Date.parse(`${written}${fraction}Z`);
  // Date.parse takes 30 February for a day in March.
  if (!date || !new Date(wall).toJSON()?.startsWith(written)) return Number.NaN;
  return offset ? Date.parse(written + fraction + offset) : momentAt(timeZone, wall);
}

/** As "Mon 2030-01-07 02:00:00 +01:00". */
export function showMoment(at: number, timeZone: string): string {
  const offset = offsetMs(timeZone, at);
  const wall = new Date(at + offset);
  const ahead = `${offset < 0 ? "-" : "+"}${new Date(Math.abs(offset)).toISOString().slice(11, 16)}`;
  return `${wall.toUTCString().slice(0, 3)} ${wall.toISOString().slice(0, 19).replace("T", " ")} ${ahead}`;
}
