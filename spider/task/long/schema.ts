import { z } from "zod";
import { poolName, proxyUrl, rotationInterval } from "../schema/access.ts";
import { chrome } from "../schema/chrome.ts";
import { cron } from "../schema/schedule.ts";
import { seedTable } from "../schema/rule.ts";
import * as values from "../schema/values.ts";
import { taskKeys } from "../settings.ts";
import { outputFormat } from "../settings/work.ts";

const { oneOrMany, text } = values;
const seconds = z.number().min(0).max(86_400);

const step = z.union([text, z.strictObject({ name: text, params: values.json.optional() })]);

export const field = z
  .strictObject({
    description: z.string(),
    selector: z.string(),
    xpath: text,
    regex: text,
    json_path: text,
    meta_name: text,
    detect: text,
    type: z.enum(["text", "html", "attr", "attribute", "url", "image_url", "meta", "json_ld"]),
    attr: text,
    attribute: text,
    all: z.boolean(),
    required: z.boolean(),
    default: values.json,
    post_process: oneOrMany(step),
  })
  .partial();

const fieldMap = z.record(values.fieldName, z.union([text, field]));
const fieldList = z.array(field.extend({ name: values.fieldName }));
const urlTest = z.strictObject({ type: z.enum(["url"]).optional(), pattern: values.pattern });

const extractionType = z.enum(["static_html", "dynamic_js", "json_api"]);

const pageTypes = z
  .strictObject({
    extraction_type: extractionType,
    page_type_patterns: z.array(
      z.strictObject({ type: values.ruleName, patterns: oneOrMany(z.union([values.pattern, urlTest])) }),
    ),
    page_definitions: z.record(
      values.ruleName,
      z.strictObject({ fields: z.union([fieldList, fieldMap]), extraction_type: extractionType }).partial(),
    ),
  })
  .partial();

const extractRules = z.union([pageTypes, fieldMap, fieldList]);

/** Keys that may be written in `navigator_rules` or at the top level. */
const navigation = {
  link_strategy: z.enum(["all_links", "same_domain", "custom"]),
  link_selectors: oneOrMany(text),
  priority_strategy: z.union([taskKeys.order, z.record(values.pattern, values.linkPriority)]),
  allowed_domains: taskKeys.allowed_domains,
  allow_patterns: taskKeys.allow_patterns,
  deny_patterns: taskKeys.deny_patterns,
  max_depth: taskKeys.max_depth,
  max_pages: taskKeys.max_pages,
  follow_redirects: taskKeys.follow_redirects,
};

/** Keys that may be written in `http_config` or at the top level. */
const http = {
  user_agent: taskKeys.user_agent,
  headers: taskKeys.headers,
  request_headers: values.headers,
  cookie: taskKeys.cookie,
  proxy: taskKeys.proxy,
  proxy_strategy: z.enum(["none", "per_request", "on_failure"]),
  proxy_list: oneOrMany(proxyUrl),
  proxy_pool: poolName,
  rotation_interval: rotationInterval,
  max_failures: values.positive,
  respect_robots_txt: taskKeys.respect_robots_txt,
  follow_redirects: taskKeys.follow_redirects,
  delay_between_requests: taskKeys.politeness_delay,
  timeout: taskKeys.timeout,
  timeouts: z.strictObject({ connection: seconds, read: seconds }).partial(),
  http_method: values.method,
  request_body: values.json,
  max_retries: z.int().min(0).max(99),
  retry_settings: z
    .strictObject({
      max_attempts: values.positive.max(100),
      backoff: values.durationOr(1000),
      backoff_factor: values.backoffFactor,
      status_codes: values.statusCodes,
      retry_status_codes: values.statusCodes,
    })
    .partial(),
};

/** A task as people write it: the keys of both spellings, which may be mixed. */
export const writtenSchema = z
  .strictObject({
    ...taskKeys,
    ...navigation,
    ...http,
    $schema: z.string(),
    navigator_rules: z.strictObject(navigation).partial(),
    http_config: z.strictObject(http).partial(),
    task_id: z.string(),
    user_id: z.string(),
    tenant_id: z.string(),
    status: z.string(),
    creator: values.json,
    environment_vars: values.jsonTable,
    ext_options: values.jsonTable,
    template_id: text,
    overrides: values.jsonTable,
    start_urls: taskKeys.seeds,
    urls: oneOrMany(z.union([values.seedUrl, seedTable.extend({ mode: values.fetcher.optional() })])),
    depth_limit: taskKeys.max_depth,
    crawler_mode: values.fetcher,
    extraction_type: extractionType,
    js_rendering: z.boolean(),
    chrome_config: chrome,
    browser_settings: chrome,
    extract_rules: extractRules,
    extraction_rules: extractRules,
    schedule_type: z.enum(["once", "cron"]),
    cron_expression: z.union([z.literal(""), cron]),
    custom_scripts: taskKeys.hooks,
    parser: text,
    storage: z.strictObject({ type: z.enum(["local", "s3", "database"]), path: text }).partial(),
    output_path: text,
    output_format: outputFormat,
  })
  .partial();

export type Written = z.output<typeof writtenSchema>;
export type LongField = z.output<typeof field>;
export type LongFields = z.output<typeof fieldMap | typeof fieldList>;
export type PageTypes = z.output<typeof pageTypes>;
