import { z } from "zod";
import * as values from "./values.ts";

const { duration, oneOrMany, positive, text } = values;
const pixels = positive.max(10_000);

const action = z
  .strictObject({
    click: text.describe("A CSS selector."),
    input: z.tuple([text, z.string()]).describe("A CSS selector, and the text to type there."),
    select: z.tuple([text, z.string()]).describe("A CSS selector, and the option to choose."),
    press: z.string().min(1).describe("A key, such as Enter."),
    scroll: z.union([text, z.boolean()]).describe("True for the page, or a CSS selector."),
    wait: text.describe("A CSS selector or a duration."),
    evaluate: text.describe("JavaScript to run in the page."),
    repeat: z.union([z.boolean(), positive]).describe("Until nothing new appears, or at most this often."),
    optional: z.boolean().describe("Skip the action where it cannot be done, as when its element is not there."),
  })
  .partial()
  .meta({ id: "action" });

export const actions = oneOrMany(action).describe("What to do on the page, in order.");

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
    user_agent: values.headerValue.min(1).describe("The User-Agent of rendered pages; by default the task's."),
    wait_for: text.describe("A CSS selector. By default, until the network and the DOM are quiet."),
    wait_timeout: duration.describe('For each wait; "10s" by default.'),
    actions,
    block_resources: oneOrMany(z.enum(["image", "stylesheet", "font", "media", "script", "xhr", "fetch", "other"])),
    block_urls: values.patterns.describe("RE2 patterns of URLs that the page may not load."),
    init_script: z.string().describe("JavaScript to run in each document before its own scripts."),
    viewport: z.strictObject({ width: pixels, height: pixels }).partial(),
    screenshot: z.union([z.boolean(), screenshot]),
    capture: z.union([z.boolean(), values.patterns]).describe("The page's JSON responses that json_path reads."),
    stealth_mode: z.boolean(),
    max_concurrent_tabs: positive,
    session_persistence: z.boolean(),
  })
  .partial();

export type ActionInput = z.output<typeof action>;
export type ChromeInput = z.output<typeof chrome>;
