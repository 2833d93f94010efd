// Settings around a run. unavailable.ts keeps a task from running that asks for one which is not built.
import { z } from "zod";
import { quote } from "../problem.ts";
import { intake } from "./intake.ts";
import { sink } from "./sinks.ts";
import { checked, deadline, oneOrMany, serviceUrl, signingSecret } from "./values.ts";

export const cron = checked(z.string(), (expression) => {
  const parts = expression.trim().split(/\s+/);
  const valid = parts.length >= 5 && parts.length <= 7 && parts.every((part) => /^[\w*?/,#-]+$/.test(part));
  return valid ? null : `${quote(expression)} is not a schedule; write it like "0 2 * * *" or "0 0 2 * * ?"`;
});

const timezone = checked(z.string(), (timeZone) => {
  try {
    Intl.DateTimeFormat("en", { timeZone });
    return null;
  } catch {
    return `${quote(timeZone)} is not a time zone; write it like "Europe/Paris" or "UTC"`;
  }
});

const moment = checked(z.string(), (typed) =>
  /^\d{4}-\d\d-\d\d/.test(typed) && !Number.isNaN(Date.parse(typed))
    ? null
    : `${quote(typed)} is not a time; write it like "2030-01-31T02:00:00Z"`,
);

export const later = z
  .strictObject({
    cron: cron.describe("When runs start: five fields, or Quartz."),
    timezone: timezone.describe("The time zone of cron."),
    start_time: moment.describe("No run starts before this."),
    end_time: moment.describe("No run starts after this."),
    max_runtime: deadline.describe("The longest that a run may take."),
    max_run_retries: z.int().min(0).describe("How often a failed run starts again."),
    reload: z.boolean().describe("False skips the pages whose items an earlier run stored."),
    sinks: oneOrMany(sink).describe("Outside systems that items are delivered to."),
    intake: oneOrMany(intake).describe("Queues that the run takes URLs from, for as long as it is open."),
    standing: z.boolean().describe("Keeps the run open for more requests when nothing is queued."),
    archive: z.boolean().describe("Keeps the responses."),
    webhook_url: serviceUrl.describe("Gets a report when a run ends."),
    webhook_secret: signingSecret.describe("Signs the reports, as Standard Webhooks does."),
    notify_on: oneOrMany(z.enum(["failure", "completed", "cancelled"])).describe("The ends to report; all by default."),
  })
  .partial();

export type LaterInput = z.output<typeof later>;
