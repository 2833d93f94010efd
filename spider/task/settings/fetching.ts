// How a task's requests are sent.
import { normalizeEncoding } from "@exodus/bytes/encoding-lite.js";
import { z } from "zod";
import { login, proxy, sign, tls } from "../schema/access.ts";
import { chrome } from "../schema/chrome.ts";
import { setting } from "../schema/setting.ts";
import * as values from "../schema/values.ts";
import { durationMs, sizeBytes } from "../units.ts";

const { doc, oneOrMany, positive, text } = values;

const retry = z
  .strictObject({
    max_attempts: positive.max(100),
    backoff: values.duration,
    backoff_factor: values.backoffFactor.meta(
      doc("Each pause is this many times the one before; 2 by default.", "每次等待是上一次的多少倍；默认 2。"),
    ),
    outage_wait: values.duration.meta(
      doc(
        'How long to wait for a host that is down: "15m" by default, or not at all if max_attempts or backoff is set.',
        '等待故障主机恢复的时长：默认 "15m"；设置了 max_attempts 或 backoff 时不等待。',
      ),
    ),
    status_codes: values.statusCodes,
  })
  .partial();

const charset = values.checked(text, (label) =>
  (normalizeEncoding(label) ?? "replacement") === "replacement"
    ? 'is not a charset that browsers read, such as "windows-1252", "gbk" or "shift_jis"'
    : null,
);

export const FETCHING_SETTINGS = {
  fetcher: setting(values.fetcher, {
    ...values.FETCHER_DOC,
    change: { applies: "next_run", narrowsScope: false, altersStamps: true },
    value: { field: "fetching.fetcher", default: "http", convert: values.fetcherName },
  }),
  url_fetchers: setting(oneOrMany(z.strictObject({ pattern: values.pattern, fetcher: values.fetcher })), {
    en: "The first pattern that fits chooses a page's fetcher.",
    zh: "由第一个匹配的模式决定页面的抓取方式。",
    change: { applies: "next_run", narrowsScope: false, altersStamps: true },
    value: null,
  }),
  chrome: setting(chrome, {
    en: "How pages are rendered in Chrome.",
    zh: "在 Chrome 中渲染页面的方式。",
    change: { applies: "next_run", narrowsScope: false, altersStamps: true },
    value: null,
  }),
  proxy: setting(proxy, {
    en: "Proxy URLs, or a table with a strategy.",
    zh: "代理 URL，或带有策略的表。",
    change: { applies: "on_resume", narrowsScope: false, altersStamps: false },
    value: null,
  }),
  tls: setting(tls, {
    en: "A private authority and a client certificate.",
    zh: "私有证书颁发机构和客户端证书。",
    // A site may show each client certificate other pages.
    change: { applies: "on_resume", narrowsScope: false, altersStamps: true },
    value: null,
  }),
  login: setting(login, {
    en: "A step that opens a session.",
    zh: "用于建立会话的登录步骤。",
    change: { applies: "on_resume", narrowsScope: false, altersStamps: true },
    value: null,
  }),
  detect_login_pages: setting(z.boolean(), {
    en: "False stores pages that ask for a login like any others.",
    zh: "设为 false 时，要求登录的页面会像普通页面一样保存。",
    change: { applies: "on_resume", narrowsScope: false, altersStamps: true },
    value: { field: "task.detectLoginPages", default: true },
  }),
  blocked_when: setting(oneOrMany(sign), {
    en: "Signs of a block page.",
    zh: "拦截页面的特征。",
    change: { applies: "next_run", narrowsScope: false, altersStamps: true },
    value: null,
  }),
  challenge_url: setting(values.serviceUrl, {
    en: "A service that block pages are handed to.",
    zh: "接手处理拦截页面的服务。",
    change: { applies: "on_resume", narrowsScope: false, altersStamps: false },
    value: { field: "fetching.challengeUrl", default: null },
  }),
  headers: setting(values.headers, {
    en: "Sent with each request. Those with credentials go only to the seeds' hosts.",
    zh: "随每个请求发送。含凭据的请求头只发往种子所在的主机。",
    change: { applies: "on_resume", narrowsScope: false, altersStamps: true },
    value: { field: "fetching.headers", default: {} },
  }),
  cookie: setting(values.headerValue, {
    en: "As in a Cookie header. It goes only to the seeds' hosts.",
    zh: "格式同 Cookie 请求头，只发往种子所在的主机。",
    change: { applies: "on_resume", narrowsScope: false, altersStamps: true },
    value: { field: "fetching.cookie", default: null, convert: (cookie) => cookie || null },
  }),
  user_agent: setting(values.headerValue.min(1), {
    en: "The User-Agent header; by default it names Spinneret.",
    zh: "User-Agent 请求头；默认标明 Spinneret。",
    change: { applies: "on_resume", narrowsScope: false, altersStamps: true },
    value: null,
  }),
  timeout: setting(values.deadline, {
    en: 'For one exchange, from connect to last byte; "30s" by default.',
    zh: '一次请求从连接到最后一个字节的时限；默认 "30s"。',
    change: { applies: "on_resume", narrowsScope: false, altersStamps: false },
    value: { field: "fetching.timeoutMs", default: "30s", convert: (time) => Math.round(durationMs(time)) },
  }),
  retry: setting(retry, {
    en: 'For failures that may pass; by default 3 attempts and a backoff of "1s".',
    zh: '用于暂时性的失败；默认尝试 3 次，退避 "1s"。',
    change: { applies: "on_resume", narrowsScope: false, altersStamps: false },
    value: null,
  }),
  follow_redirects: setting(z.boolean(), {
    en: "Goes where a redirect leads; true by default.",
    zh: "跟随重定向；默认 true。",
    change: { applies: "next_run", narrowsScope: false, altersStamps: true },
    value: { field: "fetching.followRedirects", default: true },
  }),
  max_body_size: setting(values.bodySize, {
    en: 'After decoding; "20MB" by default.',
    zh: '解码后的大小上限；默认 "20MB"。',
    change: { applies: "on_resume", narrowsScope: false, altersStamps: true },
    value: { field: "fetching.maxBodyBytes", default: "20MB", convert: sizeBytes },
  }),
  charset: setting(charset, {
    en: 'The charset of the pages, such as "gbk", whatever they declare.',
    zh: '页面的字符集，如 "gbk"；优先于页面自己的声明。',
    change: { applies: "next_run", narrowsScope: false, altersStamps: true },
    value: { field: "fetching.charset", default: "", convert: (label) => normalizeEncoding(label) },
  }),
};
