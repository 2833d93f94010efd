import { normalizeEncoding } from "@exodus/bytes/encoding-lite.js";
import { z } from "zod";
import { OUTPUT_FORMATS } from "../../formats.ts";
import type { SeedInput, TaskInput } from "../input.ts";
import { durationMs } from "../units.ts";
import { access } from "./access.ts";
import { chrome } from "./chrome.ts";
import { lifecycle } from "./lifecycle.ts";
import { payload, rule } from "./rule.ts";
import { s3Access } from "./sinks.ts";
import * as values from "./values.ts";

const { oneOrMany, patterns, positive, text } = values;

export const seedTable = z
  .strictObject({
    ...payload,
    rule: text,
    fetcher: values.fetcher,
    carry: z.record(values.carriedName, values.json),
    params: values.form.describe("Query parameters to put into the URL."),
    headers: values.headers.describe("Sent with this request alone, over the task's own."),
    priority: values.linkPriority.describe("Higher goes first."),
  })
  .partial()
  .extend({ url: values.seedUrl }) satisfies z.ZodType<SeedInput>;

const limit = z.strictObject({
  event_count: positive,
  event_dur: values.checked(values.durationOr(1000), (dur) => (durationMs(dur, 1000) === 0 ? "must not be 0" : null)),
  bucket: positive.optional(),
});

const labels = z.union([oneOrMany(text), z.record(text, z.string())]);

export const hooks = z.strictObject({ pre_request: text, post_response: text, page_interaction: text }).partial();

export const outputFormat = z.enum(OUTPUT_FORMATS);

/** The keys of the short spelling. */
export const taskKeys = {
  name: values.taskName.describe("Runs are stored under this name. By default the file's."),
  description: z.string().describe("A note for people."),
  labels: labels.describe("Words, or names with values, that are kept with the task."),
  extends: oneOrMany(text).describe("What this task builds on: task files, or on a server saved templates and tasks."),
  metadata: values.jsonTable.describe("Kept with the task. Only scripts read it."),

  seeds: oneOrMany(z.union([values.seedUrl, seedTable]).meta({ id: "seed" })).describe(
    "Where the crawl starts. A URL may hold ranges such as {1..50}.",
  ),
  seeds_file: text.describe("A text file with a URL on each line, or a CSV file with a URL column."),
  sitemaps: oneOrMany(values.url).describe("Sitemaps, or robots.txt files that list some."),

  allowed_domains: oneOrMany(values.domain).describe("Domains with their subdomains. By default the seeds' hosts."),
  allow_patterns: patterns.describe("If there are any, a link must fit one of these RE2 patterns."),
  deny_patterns: patterns.describe("A URL that fits one of these RE2 patterns is never fetched."),
  allow_actions: patterns.describe(
    "With credentials, links that act are skipped, unless they fit one of these RE2 patterns.",
  ),
  max_depth: z.int().min(0).describe("The most links between a seed and a page."),
  max_pages: positive.describe("The most page requests to start."),
  order: z.enum(["breadth_first", "depth_first"]).describe("Which pages go first: by default those nearest to a seed."),
  drop_params: oneOrMany(text).describe("Query parameters to take out of every URL; a final * matches any ending."),
  allow_traps: z
    .union([z.boolean(), patterns])
    .describe("URLs that are never taken for a trap, and keep their session ids: RE2 patterns, or true for all."),
  respect_canonical: z
    .boolean()
    .describe("Takes a page's items from the URL that its rel=canonical names; false by default."),
  respect_robots_meta: z
    .boolean()
    .describe("Obeys noindex and nofollow in robots meta tags and X-Robots-Tag; false by default."),
  url_priorities: oneOrMany(z.strictObject({ pattern: values.pattern, priority: values.linkPriority })).describe(
    "The first pattern that fits gives a link its priority.",
  ),

  rate_limit: values.rate.meta({
    description: 'For each host: "10/1s" by default, or "none".',
    examples: ["1/1s", "10/1s", "30/1m", "none"],
  }),
  domain_rate_limit: values.rate.describe(
    'For all the subdomains of one domain together: "30/1s" by default, or rate_limit if that is higher.',
  ),
  host_concurrency: positive.max(1000).describe("The most requests in flight to one host; 8 by default."),
  politeness_delay: values.durationOr(1).describe("The least time between two starts on one host. A number is ms."),
  limits: oneOrMany(limit).describe("Token buckets over the whole task."),
  wait_time: values.durationOr(1000).describe("A random pause of up to this long. A number is seconds."),
  respect_robots_txt: z.boolean().describe("Leaves alone what robots.txt forbids; true by default."),

  fetcher: values.fetcher,
  url_fetchers: oneOrMany(z.strictObject({ pattern: values.pattern, fetcher: values.fetcher })).describe(
    "The first pattern that fits chooses a page's fetcher.",
  ),
  chrome: chrome.describe("How pages are rendered in Chrome."),
  ...access.shape,
  headers: values.headers.describe("Sent with each request. Those with credentials go only to the seeds' hosts."),
  cookie: values.headerValue.describe("As in a Cookie header. It goes only to the seeds' hosts."),
  user_agent: values.headerValue.min(1).describe("The User-Agent header; by default it names Spinneret."),
  timeout: values.deadline.describe('For one exchange, from connect to last byte; "30s" by default.'),
  retry: z
    .strictObject({
      max_attempts: positive.max(100),
      backoff: values.duration,
      backoff_factor: values.backoffFactor.describe("Each pause is this many times the one before; 2 by default."),
      outage_wait: values.duration.describe(
        'How long to wait for a host that is down: "15m" by default, or not at all if max_attempts or backoff is set.',
      ),
      status_codes: values.statusCodes,
    })
    .partial()
    .describe('For failures that may pass; by default 3 attempts and a backoff of "1s".'),
  follow_redirects: z.boolean().describe("Goes where a redirect leads; true by default."),
  max_body_size: values.bodySize.describe('After decoding; "20MB" by default.'),
  charset: values
    .checked(text, (label) =>
      (normalizeEncoding(label) ?? "replacement") === "replacement"
        ? 'is not a charset that browsers read, such as "windows-1252", "gbk" or "shift_jis"'
        : null,
    )
    .describe('The charset of the pages, such as "gbk", whatever they declare.'),

  priority: positive.max(10).describe("Among runs: 10 goes first."),
  workers: positive.describe("The most workers that share a run."),
  requires: labels.describe("Labels that a worker must have."),
  item_pipeline: oneOrMany(text).describe("Item hooks and scripts, applied in order."),
  hooks: hooks.describe("Scripts that see each request, response or rendered page: a name, or the source."),
  scripts: z.record(z.string(), z.string()).describe("The sources of scripts, by name."),
  output: z
    .strictObject({ path: text, format: outputFormat, ...s3Access.shape })
    .partial()
    .describe("Where items go when the command line does not say."),
  rules: z.record(values.ruleName, rule).describe("What each kind of page yields. By name, in order."),
  ...lifecycle.shape,
};

export const taskSchema = values.table<TaskInput>(taskKeys);
