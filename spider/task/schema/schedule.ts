// When runs start, how long they may work, and how long they are kept.
import { z } from "zod";
import { InputError } from "../../input-error.ts";
import { quote } from "../problem.ts";
import { parseCron } from "../schedule/cron.ts";
import { wallTickFrom } from "../schedule/ticks.ts";
import { DAY_MS, readMoment } from "../schedule/zone.ts";
import { durationMs } from "../units.ts";
import { checked, deadline, positive } from "./values.ts";

const MAX_CRON_LENGTH = 500;
const MAX_SPAN_DAYS = 36_500;

export const cron = checked(z.string().max(MAX_CRON_LENGTH), (expression) => {
  if (expression.length > MAX_CRON_LENGTH) return null;
  try {
    const fires = wallTickFrom(parseCron(expression), 0) !== null;
    return fires ? null : `${quote(expression)} never fires, because there is no such day`;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return `${quote(expression)} is not a schedule; ${error.message}`;
  }
});

const timezone = checked(z.string(), (timeZone) => {
  try {
    Intl.DateTimeFormat("en", { timeZone });
    return null;
  } catch {
    return `${quote(timeZone)} is not a time zone; write it like "Europe/Paris" or "UTC"`;
  }
});

/** The end of the year 9999. */
const MAX_UNIX_MS = 253_402_300_799_000;

const moment = checked(z.union([z.string(), z.number().min(0).max(MAX_UNIX_MS)]), (typed) =>
  typeof typed === "string" && Number.isNaN(readMoment(typed, "UTC"))
    ? `${quote(typed)} is not a time; write it like "2030-01-31T02:00:00Z"`
    : null,
);

/** No timer holds it, so it may be longer than other durations. */
const span = checked(z.string().max(100), (typed) => {
  const ms = durationMs(typed);
  if (Number.isNaN(ms)) return `${quote(typed)} is not a duration; write it like "30s", "2h" or "90d"`;
  if (ms < 1) return "must be at least 1ms";
  return ms > MAX_SPAN_DAYS * DAY_MS ? `must be at most ${MAX_SPAN_DAYS} days` : null;
});

export const schedule = z
  .strictObject({
    cron: cron.describe("When runs start: five fields, or Quartz."),
    timezone: timezone.describe("Of cron, and of times with no offset; UTC by default."),
    start_time: moment.describe("The schedule starts no run before this. With no cron, it starts one then."),
    end_time: moment.describe("No run starts by itself after this."),
    max_runtime: span.describe("The longest that a run may work. Then it fails, and keeps its items."),
    max_run_retries: z.int().min(0).describe("How often a failed run starts again."),
    run_retry_backoff: deadline.describe('The pause before the first of those, which then doubles; "10s" by default.'),
    keep_runs: positive.describe("Runs before the newest so many are deleted."),
    keep_for: span.describe("Runs that ended longer ago are deleted."),
  })
  .partial();

export type ScheduleInput = z.output<typeof schedule>;
