// The outside systems that a task works with.
import { z } from "zod";
import { intake } from "../schema/brokers.ts";
import { notifyTarget, occasions, signingSecret } from "../schema/notify.ts";
import { setting } from "../schema/setting.ts";
import { sink } from "../schema/sinks.ts";
import * as values from "../schema/values.ts";

const { oneOrMany } = values;

export const OUTSIDE_SETTINGS = {
  sinks: setting(oneOrMany(sink), {
    en: "Outside systems that items are delivered to.",
    zh: "接收数据的外部系统。",
    change: { applies: "on_resume", narrowsScope: false, altersStamps: false },
    value: null,
  }),
  intake: setting(oneOrMany(intake), {
    en: "Queues that the run takes URLs from, for as long as it is open.",
    zh: "运行期间从中读取 URL 的队列。",
    change: { applies: "on_resume", narrowsScope: false, altersStamps: false },
    value: null,
  }),
  standing: setting(z.boolean(), {
    en: "Keeps the run open for more requests when nothing is queued.",
    zh: "队列为空时仍保持运行，等待新的请求。",
    change: { applies: "next_run", narrowsScope: false, altersStamps: false },
    value: null,
  }),
  archive: setting(z.boolean(), {
    en: "Keeps the responses.",
    zh: "保存原始响应。",
    change: { applies: "next_run", narrowsScope: false, altersStamps: false },
    value: null,
  }),
  notify: setting(oneOrMany(notifyTarget), {
    en: "Webhooks, Slack channels and mailboxes that are told of a run's states.",
    zh: "接收运行状态通知的 Webhook、Slack 频道和邮箱。",
    change: { applies: "next_run", narrowsScope: false, altersStamps: false },
    value: null,
  }),
  notify_on: setting(occasions, {
    en: "What they are told of; by default, how a run ends.",
    zh: "通知哪些事件；默认只通知运行的结果。",
    change: { applies: "next_run", narrowsScope: false, altersStamps: false },
    value: null,
  }),
  webhook_url: setting(values.serviceUrl, {
    en: "Short for a webhook in notify.",
    zh: "notify 中 Webhook 的简写。",
    change: { applies: "next_run", narrowsScope: false, altersStamps: false },
    value: null,
  }),
  webhook_secret: setting(signingSecret, {
    en: "Signs the reports to webhook_url, as Standard Webhooks does.",
    zh: "按 Standard Webhooks 的方式为发往 webhook_url 的通知签名。",
    change: { applies: "next_run", narrowsScope: false, altersStamps: false },
    value: null,
  }),
};
