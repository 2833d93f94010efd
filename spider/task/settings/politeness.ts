// How fast a task fetches, and whether it obeys robots.txt.
import { z } from "zod";
import { setting } from "../schema/setting.ts";
import * as values from "../schema/values.ts";
import { durationMs, rateIntervalMs } from "../units.ts";

const { oneOrMany, positive } = values;

const limit = z.strictObject({
  event_count: positive,
  event_dur: values.checked(values.durationOr(1000), (dur) => (durationMs(dur, 1000) === 0 ? "must not be 0" : null)),
  bucket: positive.optional(),
});

export const POLITENESS_SETTINGS = {
  rate_limit: setting(values.rate.meta({ examples: ["1/1s", "10/1s", "30/1m", "none"] }), {
    en: 'For each host: "10/1s" by default, or "none".',
    zh: '针对每个主机的速率：默认 "10/1s"，"none" 表示不限。',
    change: { applies: "at_once", narrowsScope: false, altersStamps: false },
    value: { field: "politeness.intervalMs", default: "10/1s", convert: rateIntervalMs },
  }),
  domain_rate_limit: setting(values.rate, {
    en: 'For all the subdomains of one domain together: "30/1s" by default, or rate_limit if that is higher.',
    zh: '同一域名下所有子域名合计的速率：默认 "30/1s"；若 rate_limit 更高则以其为准。',
    change: { applies: "at_once", narrowsScope: false, altersStamps: false },
    value: {
      field: "politeness.domainIntervalMs",
      default: null,
      convert: (rate) => (rate === null ? null : rateIntervalMs(rate)),
    },
  }),
  host_concurrency: setting(positive.max(1000), {
    en: "The most requests in flight to one host; 8 by default.",
    zh: "对同一主机同时进行的最大请求数；默认 8。",
    change: { applies: "at_once", narrowsScope: false, altersStamps: false },
    value: { field: "politeness.hostConcurrency", default: 8 },
  }),
  politeness_delay: setting(values.durationOr(1), {
    en: "The least time between two starts on one host. A number is ms.",
    zh: "对同一主机两次请求的最小间隔。纯数字的单位是毫秒。",
    change: { applies: "at_once", narrowsScope: false, altersStamps: false },
    value: null,
  }),
  limits: setting(oneOrMany(limit), {
    en: "Token buckets over the whole task.",
    zh: "作用于整个任务的令牌桶。",
    change: { applies: "at_once", narrowsScope: false, altersStamps: false },
    value: null,
  }),
  wait_time: setting(values.durationOr(1000), {
    en: "A random pause of up to this long. A number is seconds.",
    zh: "随机等待的时长上限。纯数字的单位是秒。",
    change: { applies: "at_once", narrowsScope: false, altersStamps: false },
    value: { field: "politeness.waitTimeMs", default: 0, convert: (time) => durationMs(time, 1000) },
  }),
  respect_robots_txt: setting(z.boolean(), {
    en: "Leaves alone what robots.txt forbids; true by default.",
    zh: "不抓取 robots.txt 禁止的页面；默认 true。",
    change: { applies: "at_once", narrowsScope: true, altersStamps: false },
    value: { field: "politeness.respectRobotsTxt", default: true },
  }),
};
