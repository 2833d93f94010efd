// Which URLs a task fetches.
import { z } from "zod";
import { listOf } from "../input.ts";
import { setting } from "../schema/setting.ts";
import * as values from "../schema/values.ts";

const { oneOrMany, patterns, positive, text } = values;

export const SCOPE_SETTINGS = {
  allowed_domains: setting(oneOrMany(values.domain), {
    en: "Domains with their subdomains. By default the seeds' hosts.",
    zh: "域名（含子域名）。默认为种子所在的主机。",
    change: { applies: "next_run", narrowsScope: true, altersStamps: false },
    value: null,
  }),
  allow_patterns: setting(patterns, {
    en: "If there are any, a link must fit one of these RE2 patterns.",
    zh: "若已设置，链接须匹配其中一个 RE2 模式。",
    change: { applies: "next_run", narrowsScope: true, altersStamps: true },
    value: { field: "scope.allowPatterns", default: [], convert: listOf },
  }),
  deny_patterns: setting(patterns, {
    en: "A URL that fits one of these RE2 patterns is never fetched.",
    zh: "匹配其中任一 RE2 模式的 URL 不会被抓取。",
    change: { applies: "next_run", narrowsScope: true, altersStamps: true },
    value: { field: "scope.denyPatterns", default: [], convert: listOf },
  }),
  allow_actions: setting(patterns, {
    en: "With credentials or a rule's kind, links that act are skipped, unless they fit one of these RE2 patterns.",
    zh: "带凭据或规则设置了 kind 时会跳过执行操作的链接，除非它匹配其中一个 RE2 模式。",
    change: { applies: "next_run", narrowsScope: true, altersStamps: true },
    value: { field: "scope.allowActions", default: [], convert: listOf },
  }),
  max_depth: setting(z.int().min(0), {
    en: "The most links between a seed and a page.",
    zh: "从种子到页面最多经过的链接数。",
    change: { applies: "next_run", narrowsScope: true, altersStamps: false },
    value: { field: "scope.maxDepth", default: null },
  }),
  max_pages: setting(positive, {
    en: "The most page requests to start.",
    zh: "最多发起的页面请求数。",
    change: { applies: "next_run", narrowsScope: true, altersStamps: false },
    value: { field: "scope.maxPages", default: null },
  }),
  order: setting(z.enum(["breadth_first", "depth_first"]), {
    en: "Which pages go first: by default those nearest to a seed.",
    zh: "页面的先后顺序：默认离种子最近的优先。",
    change: { applies: "next_run", narrowsScope: false, altersStamps: false },
    value: { field: "scope.order", default: "breadth_first" },
  }),
  drop_params: setting(oneOrMany(text), {
    en: "Query parameters to take out of every URL; a final * matches any ending.",
    zh: "从每个 URL 中去掉的查询参数；末尾的 * 匹配任意后缀。",
    change: { applies: "next_run", narrowsScope: true, altersStamps: true },
    value: { field: "scope.dropParams", default: [], convert: listOf },
  }),
  allow_traps: setting(z.union([z.boolean(), patterns]), {
    en: "URLs that are never taken for a trap, and keep their session ids: RE2 patterns, or true for all.",
    zh: "不会被当作爬虫陷阱、且保留会话 ID 的 URL：RE2 模式，或用 true 表示全部。",
    change: { applies: "next_run", narrowsScope: true, altersStamps: true },
    value: { field: "scope.allowTraps", default: false, convert: (urls) => urls === true || listOf(urls || []) },
  }),
  respect_canonical: setting(z.boolean(), {
    en: "Takes a page's items from the URL that its rel=canonical names; false by default.",
    zh: "从页面 rel=canonical 指向的 URL 获取数据；默认为 false。",
    change: { applies: "next_run", narrowsScope: true, altersStamps: true },
    value: { field: "scope.respectCanonical", default: false },
  }),
  respect_robots_meta: setting(z.boolean(), {
    en: "Obeys noindex and nofollow in robots meta tags and X-Robots-Tag; false by default.",
    zh: "遵守 robots meta 标签和 X-Robots-Tag 中的 noindex 与 nofollow；默认为 false。",
    change: { applies: "next_run", narrowsScope: true, altersStamps: true },
    value: { field: "scope.respectRobotsMeta", default: false },
  }),
  url_priorities: setting(oneOrMany(z.strictObject({ pattern: values.pattern, priority: values.linkPriority })), {
    en: "The first pattern that fits gives a link its priority.",
    zh: "由第一个匹配的模式决定链接的优先级。",
    change: { applies: "next_run", narrowsScope: false, altersStamps: true },
    value: { field: "scope.urlPriorities", default: [], convert: listOf },
  }),
};
