// A task's name and notes, and where its crawl starts.
import { z } from "zod";
import { listOf } from "../input.ts";
import { type SeedInput, seedTable } from "../schema/rule.ts";
import { setting } from "../schema/setting.ts";
import * as values from "../schema/values.ts";

const { oneOrMany, patterns, text } = values;

const labels = z.union([oneOrMany(text), z.record(text, z.string())]);

export const BASIC_SETTINGS = {
  name: setting(values.taskName, {
    en: "Runs are stored under this name. By default the file's.",
    zh: "运行记录保存在此名称下。默认为文件名。",
    change: { applies: "next_run", narrowsScope: false, altersStamps: false },
    value: { field: "task.name", default: "task" },
  }),
  description: setting(z.string(), {
    en: "A note for people.",
    zh: "供人阅读的备注。",
    change: { applies: "outside_runs", narrowsScope: false, altersStamps: false },
    value: null,
  }),
  labels: setting(labels, {
    en: "Words, or names with values, that are kept with the task.",
    zh: "随任务保存的标签：若干词语，或名称与值。",
    change: { applies: "outside_runs", narrowsScope: false, altersStamps: false },
    value: null,
  }),
  extends: setting(oneOrMany(text), {
    en: "What this task builds on: task files, or on a server saved templates and tasks.",
    zh: "本任务继承的内容：任务文件，在服务器上则是已保存的模板或任务。",
    change: { applies: "next_run", narrowsScope: false, altersStamps: true },
    value: null,
  }),
  metadata: setting(values.jsonTable, {
    en: "Kept with the task. Only scripts read it.",
    zh: "随任务保存，仅供脚本读取。",
    change: { applies: "outside_runs", narrowsScope: false, altersStamps: true },
    value: null,
  }),

  seeds: setting(oneOrMany(z.union([values.seedUrl, seedTable as z.ZodType<SeedInput>]).meta({ id: "seed" })), {
    en: "Where the crawl starts. A URL may hold ranges such as {1..50}.",
    zh: "抓取的起点。URL 中可以写 {1..50} 这样的范围。",
    change: { applies: "next_run", narrowsScope: false, altersStamps: false },
    value: null,
  }),
  seeds_file: setting(text, {
    en: "A text file with a URL on each line, or a CSV file with a URL column.",
    zh: "每行一个 URL 的文本文件，或带有 URL 列的 CSV 文件。",
    change: { applies: "next_run", narrowsScope: false, altersStamps: false },
    value: { field: "task.seedsFile", default: null },
  }),
  sitemaps: setting(oneOrMany(values.url), {
    en: "Sitemaps, or robots.txt files that list some.",
    zh: "站点地图，或列出站点地图的 robots.txt。",
    change: { applies: "next_run", narrowsScope: false, altersStamps: false },
    value: { field: "task.sitemaps", default: [], convert: listOf },
  }),
  sitemap_patterns: setting(patterns, {
    en: "If there are any, only the pages of a sitemap that fit one of these RE2 patterns are taken.",
    zh: "若已设置，只采用站点地图中匹配其中一个 RE2 模式的页面。",
    change: { applies: "next_run", narrowsScope: true, altersStamps: true },
    value: { field: "scope.sitemapPatterns", default: [], convert: listOf },
  }),
};
