import type { OutputFormat } from "../formats.ts";
import type { Json, JsonObject } from "../json.ts";
import type { FetcherName } from "../request.ts";
import type { Extractor, Source } from "../rule.ts";
import type { AccessInput } from "./schema/access.ts";
import type { ChromeInput } from "./schema/chrome.ts";
import type { LifecycleInput } from "./schema/lifecycle.ts";
import type { S3Access } from "./schema/sinks.ts";

export type OneOrMany<T> = T | T[];
/** Such as `"500ms"`, `"30s"` or `"1h30m"`. */
export type Duration = string;
/** `browser` means `chrome`. */
export type FetcherInput = FetcherName | "browser";

/** A task in the short spelling. docs/tasks.md describes every key. */
export interface TaskInput extends AccessInput, LifecycleInput {
  /** Runs are stored and resumed under this name. */
  name?: string;
  description?: string;
  labels?: OneOrMany<string> | Record<string, string>;
  /** Task files that this one builds on, later ones over earlier ones. */
  extends?: OneOrMany<string>;
  /** Kept with the task. Only scripts read it. */
  metadata?: JsonObject;
  /** Where the crawl starts. A URL may hold ranges such as `{1..50}`. */
  seeds?: OneOrMany<string | SeedInput>;
  /** A text file with a URL on each line, or a CSV file with a URL column. */
  seeds_file?: string;
  /** Sitemaps, or robots.txt files that list some. */
  sitemaps?: OneOrMany<string>;
  /** Domains with their subdomains, or `"*"`. By default the seeds' hosts. */
  allowed_domains?: OneOrMany<string>;
  /** Unanchored RE2 patterns on the whole URL. If there are any, a link must fit one. */
  allow_patterns?: OneOrMany<string>;
  /** A URL that fits one of these is never fetched. */
  deny_patterns?: OneOrMany<string>;
  /** With credentials, links that act (delete, buy, log out) are skipped, unless they fit one of these. */
  allow_actions?: OneOrMany<string>;
  /** The most links between a seed and a page. */
  max_depth?: number;
  /** The most page requests to start. */
  max_pages?: number;
  order?: "breadth_first" | "depth_first";
  /** Query parameters to take out of every URL; a final `*` matches any ending. */
  allow_traps?: boolean | OneOrMany<string>;
  respect_canonical?: boolean;
  respect_robots_meta?: boolean;
  drop_params?: OneOrMany<string>;
  /** The first pattern that fits gives a link its priority. Higher goes first. */
  url_priorities?: OneOrMany<{ pattern: string; priority: number }>;
  /** For each host: `"10/1s"` by default, or `"none"`. */
  rate_limit?: string;
  domain_rate_limit?: string;
  /** The most requests in flight to one host; 8 by default. */
  host_concurrency?: number;
  /** The least time between two starts on one host. A number is milliseconds. */
  politeness_delay?: Duration | number;
  /** Token buckets over the whole task: `event_count` requests every `event_dur` seconds. */
  limits?: OneOrMany<{ event_count: number; event_dur: Duration | number; bucket?: number }>;
  /** A random pause of up to this long after each start. A number is seconds. */
  wait_time?: Duration | number;
  respect_robots_txt?: boolean;
  fetcher?: FetcherInput;
  /** The first pattern that fits chooses a page's fetcher, unless its seed names one. */
  url_fetchers?: OneOrMany<{ pattern: string; fetcher: FetcherInput }>;
  /** How pages are rendered in Chrome. */
  chrome?: ChromeInput;
  headers?: Record<string, string>;
  /** As in a `Cookie` header. It goes only to the seeds' hosts. */
  cookie?: string;
  user_agent?: string;
  /** For one exchange, from connect to last byte; `"30s"` by default. */
  timeout?: Duration;
  retry?: {
    max_attempts?: number;
    backoff?: Duration;
    backoff_factor?: number;
    outage_wait?: Duration;
    status_codes?: OneOrMany<number>;
  };
  follow_redirects?: boolean;
  charset?: string;
  /** After decoding; `"20MB"` by default. A number is bytes. */
  max_body_size?: string | number;
  /** Among runs: 1 to 10, 10 first. */
  priority?: number;
  /** The most workers that share a run. */
  workers?: number;
  /** Labels that a worker must have, as a table or as `"key=value"`. */
  requires?: OneOrMany<string> | Record<string, string>;
  /** Item hooks and scripts, applied in order. */
  item_pipeline?: OneOrMany<string>;
  /** Scripts that see each request, response or rendered page: a name, or the source. */
  hooks?: { pre_request?: string; post_response?: string; page_interaction?: string };
  /** The sources of scripts, by name. */
  scripts?: Record<string, string>;
  /** Where items go when the command line does not say. */
  output?: { path?: string; format?: OutputFormat } & S3Access;
  /** By name, in order. A seed goes to the first whose `match` fits, or else to the first. */
  rules?: Record<string, RuleInput>;
}

/** At most one of `body`, `json` and `form`. With one of them, the method is POST unless named. */
export interface PayloadInput {
  method?: string;
  body?: string;
  json?: Json;
  form?: Record<string, OneOrMany<string | number | boolean>>;
}

export interface SeedInput extends PayloadInput {
  url: string;
  rule?: string;
  fetcher?: FetcherInput;
  /** Values that join the items of this page and of the pages found from it. */
  carry?: JsonObject;
  /** Query parameters. They replace those of the same name in the URL. */
  params?: PayloadInput["form"];
  /** Sent with this request alone, over the task's own. */
  headers?: Record<string, string>;
  /** Higher goes first. */
  priority?: number;
}

/** Turns one kind of page into items and further requests. A string in place of a table is CSS, XPath or JSONPath. */
export interface RuleInput {
  /** URL patterns of the pages that this rule reads. */
  match?: OneOrMany<string>;
  fetcher?: FetcherInput;
  /** One item for each element or JSON value found. */
  each?: string | SourceInput;
  fields?: Record<string, string | FieldInput>;
  /** The fields that identify an item between runs. */
  key?: OneOrMany<string>;
  follow?: OneOrMany<string | FollowInput>;
  /** JavaScript that reads the page in a sandbox, or the name of such a script. */
  script?: string;
  chrome?: ChromeInput;
  /** Set by the library where a function reads the page. */
  coded?: boolean;
}

/** At most one of `selector` (CSS), `xpath`, `regex`, `json_path`, `json_ld`, `meta`, `header` and `response`. */
export type SourceInput = { [Kind in Source["kind"]]?: string };

export interface ValueInput extends SourceInput {
  attribute?: string;
  /** Steps such as `"number"` or `{ replace: ["-", ""] }`, applied in order. */
  post_process?: OneOrMany<string | JsonObject>;
}

export interface FieldInput extends ValueInput {
  description?: string;
  type?: Extractor["type"];
  /** Selectors of what to leave out. */
  remove?: OneOrMany<string>;
  /** A list of every match, in place of the first. */
  all?: boolean;
  /** A page without this value becomes a dead letter. */
  required?: boolean;
  default?: Json;
  fields?: Record<string, string | FieldInput>;
}

export interface FollowInput extends ValueInput, PayloadInput {
  /** Pages through a query parameter until a page gives no item. */
  increment?: { param: string; by?: number; start?: number };
  each?: string | SourceInput;
  /** Follows only where this finds a true value. */
  when?: string | FieldInput;
  rule?: string;
  allow_patterns?: OneOrMany<string>;
  deny_patterns?: OneOrMany<string>;
  priority?: number;
  carry?: Record<string, string | FieldInput>;
  /** A template with `{value}`, `{url}` and carried names. */
  url?: string;
}

export function listOf<T>(value: OneOrMany<T> | undefined): T[] {
  if (value === undefined) return [];
  return Array.isArray(value) ? value : [value];
}
