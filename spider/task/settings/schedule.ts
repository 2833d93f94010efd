// When a task runs, and how long its runs are kept.
import { z } from "zod";
import { cron, moment, span, timezone } from "../schema/schedule.ts";
import { setting } from "../schema/setting.ts";
import * as values from "../schema/values.ts";

const { positive } = values;

export const SCHEDULE_SETTINGS = {
  cron: setting(cron, {
    en: "When runs start: five fields, or Quartz.",
    zh: "运行的开始时间：五段式或 Quartz 表达式。",
    change: { applies: "outside_runs", narrowsScope: false, altersStamps: false },
    value: null,
  }),
  timezone: setting(timezone, {
    en: "Of cron, and of times with no offset; UTC by default.",
    zh: "cron 及不带偏移的时间所用的时区；默认 UTC。",
    change: { applies: "outside_runs", narrowsScope: false, altersStamps: false },
    value: null,
  }),
  start_time: setting(moment, {
    en: "The schedule starts no run before this. With no cron, it starts one then.",
    zh: "定时计划不会早于此时启动运行。没有 cron 时，在此时运行一次。",
    change: { applies: "outside_runs", narrowsScope: false, altersStamps: false },
    value: null,
  }),
  end_time: setting(moment, {
    en: "No run starts by itself after this.",
    zh: "此后不再自动启动运行。",
    change: { applies: "outside_runs", narrowsScope: false, altersStamps: false },
    value: null,
  }),
  max_runtime: setting(span, {
    en: "The longest that a run may work. Then it fails, and keeps its items.",
    zh: "一次运行的最长工作时间。超时即失败，已有数据保留。",
    change: { applies: "on_resume", narrowsScope: false, altersStamps: false },
    value: null,
  }),
  max_run_retries: setting(z.int().min(0), {
    en: "How often a failed run starts again.",
    zh: "运行失败后重新启动的次数。",
    change: { applies: "on_resume", narrowsScope: false, altersStamps: false },
    value: null,
  }),
  run_retry_backoff: setting(values.deadline, {
    en: 'The pause before the first of those, which then doubles; "10s" by default.',
    zh: '首次重新启动前的等待，此后逐次加倍；默认 "10s"。',
    change: { applies: "on_resume", narrowsScope: false, altersStamps: false },
    value: null,
  }),
  keep_runs: setting(positive, {
    en: "Runs before the newest so many are deleted.",
    zh: "只保留最近这么多次运行，更早的将被删除。",
    change: { applies: "outside_runs", narrowsScope: false, altersStamps: false },
    value: null,
  }),
  keep_for: setting(span, {
    en: "Runs that ended longer ago are deleted.",
    zh: "结束时间早于此时长的运行将被删除。",
    change: { applies: "outside_runs", narrowsScope: false, altersStamps: false },
    value: null,
  }),
  expires_after: setting(span, {
    en: "A server deletes the task, with all its runs and items, once it has been idle for this long.",
    zh: "任务闲置达到此时长后，服务器将删除该任务及其全部运行和数据。",
    change: { applies: "outside_runs", narrowsScope: false, altersStamps: false },
    value: null,
  }),
};
