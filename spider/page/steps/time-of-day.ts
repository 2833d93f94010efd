// Reads the time that stands beside a date. Of a range of hours it gives the start.
import { type DateParts, LETTER, NAMED_ZONE, weekdaysNamed } from "./calendar.ts";

/** What joins the ends of a range. */
export const UNTIL = String.raw`[-–−~〜～→至到]|から|부터|(?<!${LETTER})(?:to|till?|until|through|thru|bis(?: zum)?|a las|a|à|às|al|alle|au|hasta(?: el| las)?|até|tot(?: en met)?|t/m|do|до|по|ile|hingga|sampai|s\.?d\.?|s/d)(?!${LETTER})`;

const MORNING = String.raw`a\.? ?m\.?|上午|早上|早晨|清晨|凌晨|午前|오전|새벽|아침|öö|in the morning|morgens|vormittags|du matin|de la (?:mañana|madrugada)|da (?:manhã|madrugada)|del mattino|di mattina|['’]s (?:ochtends|morgens)|утра|fm|rano|sabah|pagi`;
const AFTERNOON = String.raw`p\.? ?m\.?|下午|傍晚|午後|오후|저녁|ös|in the (?:afternoon|evening)|nachmittags|abends|du soir|de l['’]après-midi|de la tarde|da tarde|del pomeriggio|di sera|['’]s (?:middags|avonds)|em(?! ${LETTER})|вечера|po południu|wieczorem|akşam|sore`;
const MIDDAY = "中午|낮|дня|siang|noon|mittags";
const NIGHT = "晚上|晚间|晚|夜|밤|at night|nachts|de la noche|da noite|ночи|gece|malam";
const PERIOD = `${MORNING}|${AFTERNOON}|${MIDDAY}|${NIGHT}`;
/** Words after which a number is an hour. */
const AT = String.raw`at|um|à|às|a las?|alle(?: ore)?|ore|om|kl|klokken|klockan|(?:o )?godz|o godzinie|o|в|saat|(?:pada )?pukul|jam`;
const FROM = "from|von|ab|de las|de|dès|das|desde las|dalle(?: ore)?|van|vanaf|fra|från|od|с";
const GAP = String.raw`[ ,;|@·•/()（）、–-]{0,4}`;

let patterns: Record<"lead" | "clock" | "until" | "zone" | "morning" | "midday" | "night", RegExp> | undefined;

function compile(): NonNullable<typeof patterns> {
  const clock = [
    String.raw`^(?:(?<before>${PERIOD}) ?)?(?<hour>\d\d?)(?:`,
    String.raw`:(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d{1,9}))?)?`,
    String.raw`|\.(?<dotted>\d\d)(?:\.(?<dottedSecond>[0-5]\d))?(?![./]?\d)`,
    String.raw`| ?[hu] ?(?<lettered>\d\d)(?: ?min|m)?`,
    String.raw`| ?(?<sign>[时時点點시])(?![間间간])(?: ?(?<signed>\d\d?|[半반])[分분]?(?: ?(?<signedSecond>\d\d?)[秒초])?)?`,
    String.raw`)?(?!\d)(?: ?(?<unit>uhr|uur|u|h|hs|hrs|horas|heures?|o['’]clock|час(?:а|ов)?|ч)(?!${LETTER})\.?)?`,
    String.raw`(?: ?(?<after>${PERIOD}|(?<=:\d\d)[ap])(?![a-zа-я]))?`,
  ];
  return {
    lead: new RegExp(String.raw`^(?:T(?=\d)|${GAP}(?:(?<at>${AT})\.? ?(?=\d|noon|midn)|(?:${FROM}) (?=\d))?)`, "i"),
    clock: new RegExp(clock.join(""), "i"),
    until: new RegExp(`^ ?(?:${UNTIL}) ?`, "i"),
    zone: new RegExp(String.raw`^,? ?[(（[]?(${NAMED_ZONE})`, "i"),
    morning: new RegExp(`^(?:${MORNING}|a)$`, "i"),
    midday: new RegExp(`^(?:${MIDDAY})$`, "i"),
    night: new RegExp(`^(?:${NIGHT})$`, "i"),
  };
}

export interface Time {
  parts: DateParts;
  /** The text that follows it. */
  rest: string;
}

interface Clock extends Time {
  /** `sure` where it cannot be another kind of number; `dotted` is 18.45, and `bare` 18. */
  form: "sure" | "dotted" | "bare";
  period: string | undefined;
}

/** The time with which a text begins. `afterIso` says that it follows a date in the form that programs write. */
export function timeAfter(input: string, afterIso = false): Time | null {
  const { lead, until, zone } = (patterns ??= compile());
  const text = withoutWeekday(input.slice(0, 120));
  const { 0: skipped, groups: { at } = {} } = lead.exec(text)!;
  const named = text.slice(skipped.length).replace(/^(?:noon|midday|(?:12 )?(midnight))\b/i, (_word, night) => {
    return night ? "0:00" : "12:00";
  });
  const start = clockAt(named);
  if (!start) return null;

  const offset = start.form === "bare" ? null : offsetAfter(start, skipped.toUpperCase() === "T", afterIso);
  const link = offset ? null : until.exec(start.rest);
  const end = link && clockAt(start.rest.slice(link[0].length));
  let { rest } = end ?? start;
  const zoned = zone.exec(rest);
  // In lower case most names are words too, as the French "est" is.
  const isZone = zoned && (zoned[1] === zoned[1]!.toUpperCase() || zoned[0] === rest || /utc|gmt/i.test(zoned[1]!));
  const endsHere = /^ ?(?:$|[,;|·)]|\.(?!\d))/.test(rest);
  const isTime =
    start.form === "sure" ||
    end?.form === "sure" ||
    (start.form === "dotted" ? at || isZone || (endsHere && !/[-–]/.test(skipped)) : at && (endsHere || isZone));
  if (!isTime || (start.form !== "sure" && Number(start.parts.hour) > 24)) return null;

  if (offset) rest = rest.slice(offset.length);
  else if (isZone) rest = rest.slice(zoned[0].length);
  const hour = String(start.period || !end?.period ? hourOf(start) : startHour(start, end));
  return { parts: { ...start.parts, hour, zone: offset?.trim() ?? (isZone ? zoned[1] : undefined) }, rest };
}

/** The time with which a text ends, but for what leads over to a date. */
export function timeBefore(input: string): DateParts | null {
  const text = input.slice(-60);
  if (!/\d/.test(text)) return null;
  for (const { index } of text.matchAll(/(?<![\p{L}\d:.])[\p{L}\d]/gu)) {
    const time = timeAfter(text.slice(index));
    const between = time?.rest.replace(/(?<!\p{L})(?:on|the|am|le|el|del?|il|op|den|dnia)(?!\p{L})/giu, "");
    if (time && /^[ ,.|·•/()–-]*$/.test(withoutWeekday(between!))) return time.parts;
  }
  return null;
}

function withoutWeekday(text: string): string {
  const [whole, name] = /^[ ,]{0,3}[(（]?([星週周]期?.|\p{L}{1,12})\.?[)）]?/u.exec(text) ?? [];
  return name && name !== "T" && weekdaysNamed(name).length > 0 ? text.slice(whole!.length) : text;
}

function clockAt(text: string): Clock | null {
  const { 0: whole = "", groups } = patterns!.clock.exec(text) ?? {};
  if (!groups) return null;
  const { hour, dotted, lettered, sign, unit, fraction } = groups;
  const period = groups.before ?? groups.after;
  const rest = text.slice(whole.length);
  // These are lengths of time.
  if (/^\d+ ?h \d+ ?m/.test(text)) return null;
  if (unit && /^ ?(?:ago|назад|atrás)/i.test(rest)) return null;
  const minute = groups.minute ?? dotted ?? lettered ?? groups.signed?.replace(/[半반]/, "30");
  const second = groups.second ?? groups.dottedSecond ?? groups.signedSecond;
  const form = (groups.minute ?? lettered ?? sign ?? unit ?? period) ? "sure" : dotted ? "dotted" : "bare";
  return { parts: { hour, minute, second, fraction }, period, form, rest };
}

function hourOf({ parts, period }: Clock): number {
  const { morning, midday, night } = patterns!;
  const hour = Number(parts.hour);
  if (!period || hour > 12) return hour;
  if (morning.test(period)) return hour % 12;
  if (midday.test(period)) return hour < 10 ? hour + 12 : hour;
  return night.test(period) && hour < 6 ? hour : night.test(period) && hour === 12 ? 24 : (hour % 12) + 12;
}

/** In "7–9 pm" and "11–1 pm" the start is the last such hour before the end. */
function startHour(start: Clock, end: Clock): number {
  const [hour, last] = [Number(start.parts.hour), hourOf(end)];
  return hour > 12 || hour === 0 ? hour : (last - ((last - hour + 12) % 12) + 24) % 24;
}

/** The offset from UTC that follows a time, unless that is the end of a range, as in 19:30-22:00. */
function offsetAfter({ parts, rest }: Clock, isIso: boolean, afterIso: boolean): string | null {
  const [offset, space, sign, hours = "", colon, minutes] =
    /^( ?)([-+−–])(\d\d??)(?:(:?)(00|30|45))?(?![\d:]|\.\d)/.exec(rest) ?? [];
  if (!offset || Number(hours) > (sign === "+" ? 14 : 12)) return null;
  if (sign === "+" || sign === "−" || isIso || (minutes && !colon)) return offset;
  const end = clockAt(rest.slice(space!.length + 1));
  if (hours.length < 2 || end?.period || end?.rest !== rest.slice(offset.length)) return null;
  if (parts.second) return offset;
  if (patterns!.zone.test(end.rest)) return null;
  if (space) return offset;
  // A range ends later that day, or in the small hours of a night.
  const [from, to] = [Number(parts.hour), Number(hours)];
  return sign === "-" && to >= 3 && to < from && (afterIso || to + 24 - from > 12) ? offset : null;
}
