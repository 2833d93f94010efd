// A task's workers, scripts, rules and items.
import { z } from "zod";
import { OUTPUT_FORMATS } from "../../formats.ts";
import { listOf } from "../input.ts";
import { rule } from "../schema/rule.ts";
import { setting } from "../schema/setting.ts";
import { s3Access } from "../schema/sinks.ts";
import * as values from "../schema/values.ts";

const { oneOrMany, positive, text } = values;

const labels = z.union([oneOrMany(text), z.record(text, z.string())]);

export const outputFormat = z.enum(OUTPUT_FORMATS);

export const WORK_SETTINGS = {
  priority: setting(positive.max(10), {
    en: "Among runs: 10 goes first.",
    zh: "各运行之间的优先级：10 最优先。",
    change: { applies: "next_run", narrowsScope: false, altersStamps: false },
    value: { field: "task.priority", default: 5 },
  }),
  workers: setting(positive, {
    en: "The most workers that share a run.",
    zh: "分担一次运行的最大工作节点数。",
    change: { applies: "next_run", narrowsScope: false, altersStamps: false },
    value: { field: "task.workers", default: null },
  }),
  requires: setting(labels, {
    en: "Labels that a worker must have.",
    zh: "工作节点必须具有的标签。",
    change: { applies: "next_run", narrowsScope: false, altersStamps: false },
    value: null,
  }),
  item_pipeline: setting(oneOrMany(text), {
    en: "Item hooks and scripts, applied in order.",
    zh: "依次处理每条数据的钩子和脚本。",
    change: { applies: "next_run", narrowsScope: false, altersStamps: true },
    value: { field: "task.itemPipeline", default: [], convert: listOf },
  }),
  hooks: setting(z.strictObject({ pre_request: text, post_response: text, page_interaction: text }).partial(), {
    en: "Scripts that see each request, response or rendered page: a name, or the source.",
    zh: "处理每个请求、响应或渲染后页面的脚本：写名称或源代码。",
    change: { applies: "next_run", narrowsScope: false, altersStamps: true },
    value: { field: "task.hooks", default: {} },
  }),
  scripts: setting(z.record(z.string(), z.string()), {
    en: "The sources of scripts, by name.",
    zh: "各脚本的源代码，按名称列出。",
    change: { applies: "next_run", narrowsScope: false, altersStamps: true },
    value: null,
  }),
  output: setting(z.strictObject({ path: text, format: outputFormat, ...s3Access.shape }).partial(), {
    en: "Where items go when the command line does not say.",
    zh: "命令行未指定时，数据的输出位置。",
    change: { applies: "on_resume", narrowsScope: false, altersStamps: false },
    value: null,
  }),
  rules: setting(z.record(values.ruleName, rule), {
    en: "What each kind of page yields. By name, in order.",
    zh: "每类页面产出什么。按名称依次列出。",
    change: { applies: "next_run", narrowsScope: false, altersStamps: true },
    value: null,
  }),
};
