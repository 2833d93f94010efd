// Settings that are checked and stored, while unavailable.ts keeps a task that asks for them from running.
import { z } from "zod";
import { quote } from "../problem.ts";
import { checked, deadline, duration, jsonTable, method, oneOrMany, positive, text, url } from "./values.ts";

const action = z
  .strictObject({
    click: text,
    input: z.tuple([text, z.string()]),
    select: z.tuple([text, z.string()]),
    press: text,
    scroll: z.union([text, z.boolean()]),
    wait: text,
    evaluate: text,
    repeat: z.union([z.boolean(), positive]),
  })
  .partial();

const screenshot = z
  .strictObject({
    enabled: z.boolean(),
    format: z.enum(["png", "jpeg", "webp"]),
    quality: z.int().min(0).max(100),
    full_page: z.boolean(),
  })
  .partial();

export const chrome = z
  .strictObject({
    headless: z.boolean(),
    wait_for: text,
    wait_timeout: duration,
    actions: oneOrMany(action),
    block_resources: oneOrMany(z.enum(["image", "stylesheet", "font", "media", "script", "xhr", "fetch", "other"])),
    viewport: z.strictObject({ width: positive, height: positive }).partial(),
    screenshot: z.union([z.boolean(), screenshot]),
    stealth_mode: z.boolean(),
    max_concurrent_tabs: positive,
    session_persistence: z.boolean(),
  })
  .partial();

export const proxyUrl = z
  .string()
  .regex(/^((https?|socks5h?):\/\/|\$\{secret:)\S+$/, "must be an http://, https:// or socks5:// URL");

export const proxy = z.union([
  oneOrMany(proxyUrl),
  z
    .strictObject({
      enabled: z.boolean(),
      strategy: z.enum(["static", "rotate", "on_failure"]),
      list: oneOrMany(proxyUrl),
      provider_url: url,
    })
    .partial(),
]);

export const hooks = z.strictObject({ pre_request: text, post_response: text, page_interaction: text }).partial();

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

const sink = z.looseObject({ type: text });

export const later = z
  .strictObject({
    chrome: chrome.describe("How pages are rendered in Chrome."),
    proxy: proxy.describe("Proxy URLs, or a table with a strategy."),
    login: z
      .strictObject({ url, method, form: jsonTable, json: jsonTable, actions: oneOrMany(action) })
      .partial()
      .describe("A step that opens a session."),
    blocked_when: oneOrMany(z.union([text, jsonTable])).describe("Signs of a block page."),
    challenge_url: url.describe("A service that block pages are handed to."),
    hooks: hooks.describe("Names of saved scripts."),
    cron: cron.describe("When runs start: five fields, or Quartz."),
    timezone: timezone.describe("The time zone of cron."),
    start_time: moment.describe("No run starts before this."),
    end_time: moment.describe("No run starts after this."),
    max_runtime: deadline.describe("The longest that a run may take."),
    max_run_retries: z.int().min(0).describe("How often a failed run starts again."),
    reload: z.boolean().describe("False skips the pages whose items an earlier run stored."),
    sinks: oneOrMany(sink).describe("Outside systems that items are delivered to."),
    archive: z.boolean().describe("Keeps the responses."),
    webhook_url: url.describe("Told about the states of a run."),
    notify_on: oneOrMany(z.enum(["failure", "completed"])).describe("The states to tell about."),
  })
  .partial();

export type ChromeInput = z.output<typeof chrome>;
export type LaterInput = z.output<typeof later>;
