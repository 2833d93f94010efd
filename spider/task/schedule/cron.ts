// Parses a cron expression (five fields as in a crontab, or six or seven as in Quartz), and finds when it fires.
import { quote, refuse } from "../problem.ts";
import { changeBetween, DAY_MS, offsetMs } from "./zone.ts";

/**
 * The first tick at or after `from`. Where the clocks go forward, the times that are left out give one tick as they
 * jump; where they go back, a time counts only the first time round. An expression for every hour keeps its pace instead.
 */
export function tickFrom(cron: Cron, timeZone: string, from: number): number | null {
  for (;;) {
    const offset = offsetMs(timeZone, from);
    let wallFrom = from + offset;
    const changed = cron.hours.length < 24 ? changeBetween(timeZone, from - DAY_MS, from) : null;
    if (changed !== null) {
      const reached = changed + offsetMs(timeZone, changed - 1);
      wallFrom = changed === from ? reached : Math.max(wallFrom, reached);
    }
    const wall = wallTickFrom(cron, wallFrom);
    if (wall === null) return null;
    const at = Math.max(from, wall - offset);
    const change = changeBetween(timeZone, from, Math.min(at, from + DAY_MS));
    if (change === null && at <= from + DAY_MS) return at;
    // The offset of a later day may differ, so go near and look again.
    from = change ?? Math.max(from + DAY_MS, at - 2 * DAY_MS);
  }
}

/** Like `tickFrom`, in wall time with no clock changes. */
export function wallTickFrom(cron: Cron, from: number): number | null {
  const firstYear = new Date(from).getUTCFullYear();
  for (const year of cron.years) {
    if (year < firstYear) continue;
    for (const month of cron.months) {
      const end = Date.UTC(year, month, 1);
      if (end <= from) continue;
      const last = new Date(end - 1).getUTCDate();
      for (let date = 1; date <= last; date += 1) {
        const midnight = end - (last - date + 1) * DAY_MS;
        if (midnight + DAY_MS <= from || !cron.isDay({ date, last, weekday: new Date(midnight).getUTCDay() })) continue;
        const second = secondFrom(cron, (from - midnight) / 1000);
        if (second !== null) return midnight + 1000 * second;
      }
    }
  }
  return null;
}

/** `from` and the result are seconds since midnight. */
function secondFrom({ hours, minutes, seconds }: Cron, from: number): number | null {
  for (const hour of hours) {
    for (const minute of minutes) {
      const start = 3600 * hour + 60 * minute;
      const second = start + 60 > from ? seconds.find((each) => start + each >= from) : undefined;
      if (second !== undefined) return start + second;
    }
  }
  return null;
}

export interface Day {
  /** The day of the month, from 1. */
  date: number;
  /** Sunday is 0. */
  weekday: number;
  /** The month's last date. */
  last: number;
}

/** The lists are in rising order. */
export interface Cron {
  seconds: number[];
  minutes: number[];
  hours: number[];
  months: number[];
  years: number[];
  isDay: DayTest;
}

type DayTest = (day: Day) => boolean;

interface Field {
  title: string;
  min: number;
  max: number;
  /** The names of the values from `min` on. */
  names?: string[];
}

const WEEKDAYS = "SUN MON TUE WED THU FRI SAT".split(" ");
const SECOND: Field = { title: "second", min: 0, max: 59 };
const MINUTE: Field = { title: "minute", min: 0, max: 59 };
const HOUR: Field = { title: "hour", min: 0, max: 23 };
const DATE: Field = { title: "day of the month", min: 1, max: 31 };
const MONTH: Field = {
  title: "month",
  min: 1,
  max: 12,
  names: "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split(" "),
};
const WEEKDAY: Field = { title: "weekday", min: 0, max: 7, names: WEEKDAYS };
const QUARTZ_WEEKDAY: Field = { title: "weekday (Quartz counts from Sunday = 1)", min: 1, max: 7, names: WEEKDAYS };
const YEAR: Field = { title: "year", min: 1970, max: 2199 };
const ALL_YEARS = Array.from({ length: YEAR.max - YEAR.min + 1 }, (_, index) => YEAR.min + index);

const MACROS = new Map([
  ["@HOURLY", "0 * * * *"],
  ["@DAILY", "0 0 * * *"],
  ["@WEEKLY", "0 0 * * 0"],
  ["@MONTHLY", "0 0 1 * *"],
  ["@YEARLY", "0 0 1 1 *"],
]);

/** Throws an InputError that names the field at fault. */
export function parseCron(expression: string): Cron {
  const text = expression.trim().toUpperCase();
  const parts = (MACROS.get(text) ?? text).split(/\s+/);
  if (parts.length < 5 || parts.length > 7) refuse([], 'write it like "0 2 * * *" or "0 0 2 * * ?"');
  const quartz = parts.length > 5;
  const [second = "", minute = "", hour = "", date = "", month = "", weekday = "", year = "*"] = quartz
    ? parts
    : ["0", ...parts];
  return {
    seconds: valuesOf(second, SECOND),
    minutes: valuesOf(minute, MINUTE),
    hours: valuesOf(hour, HOUR),
    months: valuesOf(month, MONTH),
    years: year === "*" ? ALL_YEARS : valuesOf(year, YEAR),
    isDay: daysOf(date, weekday, quartz),
  };
}

function daysOf(date: string, weekday: string, quartz: boolean): DayTest {
  const anyOf = (text: string, read: (term: string) => DayTest): DayTest => {
    const tests = text === "?" ? [() => true] : text.split(",").map(read);
    return (day) => tests.some((test) => test(day));
  };
  const isDate = anyOf(date, dateTest);
  const isWeekday = anyOf(weekday, (term) => weekdayTest(term, quartz ? QUARTZ_WEEKDAY : WEEKDAY));
  if (quartz && ![date, weekday].some((text) => text === "?" || text === "*"))
    refuse([], "Quartz takes a day of the month or a weekday, not both; write ? for one of them");
  // Quartz itself refuses this form, and the programs that take it count from Sunday = 0.
  if (quartz && date === "*" && /(^|[,-])\d/.test(weekday))
    refuse(
      [],
      "with six or seven fields Sunday is 1; confirm that with ? as the day of the month, or write a name such as MON",
    );
  const both = [date, weekday].some((text) => /^[*?]/.test(text));
  return both ? (day) => isDate(day) && isWeekday(day) : (day) => isDate(day) || isWeekday(day);
}

function dateTest(term: string): DayTest {
  const [special, back = "0", fixed, working] = /^(?:L(?:-(\d+))?|(\d+)(?=W))(W)?$/.exec(term) ?? [];
  if (!special) {
    const dates = valuesOf(term, DATE);
    return ({ date }) => dates.includes(date);
  }
  const daysBack = valueOf(back, { title: "number after L-", min: 0, max: 30 });
  const named = fixed === undefined ? null : valueOf(fixed, DATE);
  return (day) => {
    const target = named ?? day.last - daysBack;
    return target >= 1 && target <= day.last && day.date === (working ? nearestWorkday(target, day) : target);
  };
}

/** Monday to Friday, and never in another month. */
function nearestWorkday(target: number, { date, weekday, last }: Day): number {
  const falls = (weekday + target - date + 35) % 7;
  if (falls === 6) return target === 1 ? 3 : target - 1;
  if (falls === 0) return target === last ? target - 2 : target + 1;
  return target;
}

function weekdayTest(term: string, field: Field): DayTest {
  const [, name, nth] = /^(\w+)(?:L|#(\d+))$/.exec(term) ?? [];
  const weekdays = (name ? [valueOf(name, field)] : valuesOf(term === "L" ? "SAT" : term, field)).map(
    (value) => (value - field.min) % 7,
  );
  const week = nth === undefined ? null : valueOf(nth, { title: "number after #", min: 1, max: 5 });
  return ({ date, weekday, last }) =>
    weekdays.includes(weekday) && (!name || (week === null ? date + 7 > last : Math.ceil(date / 7) === week));
}

function valuesOf(text: string, field: Field): number[] {
  const values = new Set<number>();
  // A crontab has two numbers for Sunday.
  const cycle = field === WEEKDAY ? 7 : field.max - field.min + 1;
  for (const term of text.split(",")) {
    const [, all, first = term, last, every] = /^(?:(\*)|(\w+)(?:-(\w+))?)(?:\/(\d+))?$/.exec(term) ?? [];
    const from = all ? field.min : valueOf(first, field);
    const to = last ? valueOf(last, field) : all || every ? field.max : from;
    const step = valueOf(every ?? "1", { title: `step of the ${field.title}`, min: 1, max: cycle });
    if (to < from && field === YEAR) refuse([], `the years ${term} run backwards`);
    for (let value = from; value <= (to < from ? to + cycle : to); value += step)
      values.add(value > field.max ? value - cycle : value);
  }
  return [...values].sort((a, b) => a - b);
}

function valueOf(text: string, { title, min, max, names = [] }: Field): number {
  const value = /^\d+$/.test(text) ? Number(text) : names.indexOf(text) + min;
  if (value >= min && value <= max) return value;
  if (/^\d*C$/.test(text)) refuse([], "C, for Quartz's calendars, is not supported");
  const named = names.length ? ` or ${names[0]} to ${names.at(-1)}` : "";
  return refuse([], `the ${title} must be ${min} to ${max}${named}, not ${quote(text)}`);
}
