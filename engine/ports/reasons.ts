// Every reason why a request is skipped or fails, or a run waits, with its wording in English and Chinese. A new reason
// is one row here; a skip or a failure also needs its line in docs/ledger.md, which a test checks. Reasons are stored,
// so none is ever renamed. The console imports this file, so it imports nothing.

export interface Wording {
  en: string;
  zh: string;
}

/** What a skip or a failure means to later runs. With none of these, the page's earlier items are held back. */
interface ReasonTraits {
  /** A notice in the page's place may cause it. If the last run could read the page, it is retried and then in doubt. */
  doubted?: true;
  /** It is the site's own answer, so the check `max_failed` does not count it. */
  isAnswer?: true;
  /** The page's links were followed all the same. */
  keepsLinks?: true;
  /** The site says that the page no longer exists, so its items are removed. */
  gone?: true;
  /** The task does not want the page, so its items are removed. */
  unwanted?: true;
}

interface SkipWording extends Wording, ReasonTraits {
  /** The request's `detail` always says as much, so `why` prints only that. */
  detailSuffices?: true;
}

/** It follows "waiting for". HOST and LIMIT stand for the wait's own. */
interface WaitWording extends Wording {
  /** The console's English, where that of the API and the command line would not suit it. */
  inConsole?: string;
  /** For the console's table of hosts, where this reason can set a host's pace. */
  label?: Wording;
}

/** The crawler chose to leave the page out. */
// biome-ignore format: one line a reason
export const SKIP_REASONS = {
  out_of_scope: { unwanted: true, en: "Its host is not among the seeds' hosts or allowed_domains.", zh: "其主机不属于种子所在的主机，也不在 allowed_domains 中。" },
  not_allowed: { unwanted: true, en: "It fits none of allow_patterns.", zh: "不符合 allow_patterns 中的任何一项。" },
  denied: { unwanted: true, en: "It fits one of deny_patterns.", zh: "命中了 deny_patterns 中的一项。" },
  max_depth: { en: "It is further from a seed than max_depth.", zh: "与种子相隔的链接层数超过了 max_depth。" },
  max_pages: { en: "The run had reached max_pages.", zh: "运行已达到 max_pages 上限。" },
  url_too_long: { unwanted: true, en: "The URL has over 8,192 characters, or its host name over 253.", zh: "URL 超过 8,192 个字符，或主机名超过 253 个字符。" },
  robots: { en: "The site's robots.txt forbids it.", zh: "网站的 robots.txt 禁止抓取。" },
  logout: { unwanted: true, en: "It looks as if it would end the session; name it in allow_actions to fetch it.", zh: "该 URL 看起来会导致退出登录。可用 allow_actions 放行。" },
  action: { unwanted: true, en: "The task has credentials or a rule with a kind, and the link carries a CSRF token or asks to delete, edit, buy or the like; name it in allow_actions to fetch it.", zh: "任务带有凭据或设置了 kind 的规则，而该链接看起来会改动网站上的内容。可用 allow_actions 放行。" },
  forged_token: { unwanted: true, en: "Its page spelt the placeholder of the login's token, which could send the token elsewhere.", zh: "所在页面自行写出了登录令牌的占位符，抓取它可能泄露令牌。" },
  trap: { en: "It looks like part of a crawler trap, and allow_traps does not name it.", zh: "同类页面没有任何新内容，如无尽的日历。可用 allow_traps 放行。" },
  not_canonical: { gone: true, en: "It names another URL as its canonical one, and respect_canonical is true.", zh: "它把另一个 URL 指定为规范地址，且 respect_canonical 为 true。" },
  noindex: { gone: true, en: "It asks not to be indexed, and respect_robots_meta is true.", zh: "它要求不被索引，且 respect_robots_meta 为 true。" },
  hook_skipped: { en: "The pre_request hook skipped it.", zh: "被 pre_request 钩子跳过。", detailSuffices: true },
  already_stored: { en: "An earlier run stored its items, and reload is false.", zh: "之前的运行已保存其数据，且 reload 为 false。" },
  end_of_pages: { gone: true, en: "Paging ended here: the page is missing, or repeats the one before.", zh: "翻页到此结束：该页不存在，或与上一页相同。", detailSuffices: true },
  not_archived: { en: "The archive that was re-extracted has no response to it.", zh: "重新提取所用的存档中没有它的响应。", detailSuffices: true },
  redirect_not_followed: { en: "It redirects, and follow_redirects is false.", zh: "它会重定向，而 follow_redirects 为 false。", detailSuffices: true },
  unsupported_content: { doubted: true, en: "Its rule cannot read that kind of content.", zh: "对应的规则无法读取这类内容。", detailSuffices: true },
} satisfies Record<string, SkipWording>;

/** The page was wanted, but could not be fetched or read. */
// biome-ignore format: one line a reason
export const FAILURE_REASONS = {
  dns: { en: "The host's name could not be resolved.", zh: "无法解析主机名。" },
  connection_refused: { en: "The host refused the connection.", zh: "主机拒绝了连接。" },
  connection_lost: { en: "The connection broke before the whole answer came.", zh: "尚未收到完整响应，连接就中断了。" },
  tls: { en: "No secure connection could be made, as with a bad certificate.", zh: "无法建立安全连接，例如证书无效。" },
  bad_response: { en: "The answer was not valid HTTP, or could not be decoded.", zh: "响应不是有效的 HTTP，或无法解码。" },
  address_refused: { en: "The address guard refused the host, or all the task's proxies. An operator can allow it under [egress].", zh: "地址防护拒绝了该主机或任务的全部代理。运维人员可在 [egress] 中放行。" },
  timeout: { en: "No whole answer came within the task's timeout.", zh: "在任务的 timeout 内没有收到完整响应。" },
  fetch_error: { en: "It could not be fetched; its detail says why.", zh: "抓取失败，原因见详情。" },
  redirect_loop: { en: "Its redirects went on too long, or in a circle.", zh: "重定向次数过多或陷入循环。" },
  bad_redirect: { en: "It redirects to something that is no http(s) URL.", zh: "重定向的目标不是 http(s) URL。" },
  robots_unavailable: { en: "The host's robots.txt kept answering 5xx or 429, so nothing was fetched.", zh: "该主机的 robots.txt 持续返回 5xx 或 429，因此未抓取。" },
  retry_after: { en: "The host asked for a pause too long to wait for. Retry when it is over.", zh: "主机要求暂停的时间过长。可在暂停结束后重试。" },
  host_down: { en: "The host kept failing, and was given up. Retry when it is back.", zh: "主机持续出错，已被放弃。可在其恢复后重试。" },
  archive_damaged: { en: "The blob store has lost the archived response.", zh: "对象存储中已找不到存档的响应。" },
  blocked: { en: "The site answered with a block page.", zh: "网站返回了拦截页面。" },
  login_failed: { en: "The task's login did not succeed, or its credentials no longer open the page.", zh: "任务未能登录成功，或其凭据已无法打开该页面。" },
  no_chrome: { en: "The page needs its scripts, and there is no Chrome that the task may use.", zh: "页面需要执行脚本，但没有可供任务使用的 Chrome。" },
  page_crashed: { en: "The page brought its Chrome tab down.", zh: "页面导致 Chrome 标签页崩溃。" },
  browser_crashed: { en: "Browsers kept dying while they had the page open.", zh: "打开此页面时浏览器反复崩溃。" },
  action_failed: { en: "A Chrome action could not be done, as when its element is missing.", zh: "无法执行某个 Chrome 动作，例如找不到目标元素。" },
  missing_field: { doubted: true, isAnswer: true, keepsLinks: true, en: "A required field was not found. The page's links were still followed.", zh: "没有找到必填字段。页面上的链接仍会继续跟进。" },
  empty_page: { isAnswer: true, en: "It no longer gives the values or links that it should. What it had is held back.", zh: "页面不再提供应有的值或链接，其原有数据已暂缓处理。" },
  too_large: { en: "The body is over max_body_size, or the page or an item is past a limit of size.", zh: "响应体超过 max_body_size，或页面、数据超出了大小限制。" },
  too_deep: { en: "The page is nested too deeply.", zh: "页面嵌套过深。" },
  bad_json: { doubted: true, en: "The body is not valid JSON.", zh: "响应体不是有效的 JSON。" },
  bad_sitemap: { doubted: true, en: "The body is not a sitemap.", zh: "响应体不是有效的站点地图。" },
  bad_document: { doubted: true, isAnswer: true, en: "The document is damaged, or in Word's old .doc format.", zh: "文档已损坏，或是 Word 的旧版 .doc 格式。" },
  encrypted: { isAnswer: true, en: "The document cannot be opened without a password.", zh: "文档已加密，没有密码无法打开。" },
  no_text: { isAnswer: true, en: "The document has no text, as with a scan.", zh: "文档中没有文字，例如扫描件。" },
  read_timeout: { en: "Reading the page took over 10 seconds.", zh: "解析页面超过了 10 秒。" },
  rule_error: { doubted: true, en: "A function of its rule threw an error.", zh: "规则中的函数抛出了错误。" },
  retry_requested: { en: "A function or script of its rule asked for a retry.", zh: "规则中的函数或脚本要求重试。" },
  invalid_item: { keepsLinks: true, en: "An item does not fit the program's schema. The page's links were still followed.", zh: "有数据不符合程序给出的 schema。页面上的链接仍会继续跟进。" },
  hook_error: { en: "An item hook threw an error.", zh: "数据钩子抛出了错误。" },
  read_error: { en: "The reader threw an error on this page.", zh: "解析此页面时出错。" },
  script_error: { doubted: true, en: "A script threw an error.", zh: "脚本抛出了错误。" },
  script_timeout: { en: "A script ran for too long.", zh: "脚本运行超时。" },
  script_memory: { en: "A script used too much memory.", zh: "脚本占用的内存超出限制。" },
  script_stack: { en: "A script's calls went too deep.", zh: "脚本的调用层级过深。" },
  script_output: { en: "A script's result was too large.", zh: "脚本的返回结果过大。" },
  hook_failed: { en: "The post_response hook called fail, or retry until no attempt was left.", zh: "post_response 钩子调用了 fail，或反复调用 retry 直至次数用尽。" },
  crashed: { en: "Eight processes died while working on it, so it was given up.", zh: "处理它的进程先后崩溃了八次，因此被放弃。" },
} satisfies Record<string, Wording & ReasonTraits>;

/** Any status can be a failure's reason. These have a wording of their own. */
// biome-ignore format: one line a reason
const STATUS_REASONS = {
  http_401: { en: "The site asks for a login (401).", zh: "网站要求登录（401）。" },
  http_403: { en: "The site refused access (403).", zh: "网站拒绝访问（403）。" },
  http_404: { isAnswer: true, gone: true, en: "The site has no such page (404).", zh: "网站上没有此页面（404）。" },
  http_410: { isAnswer: true, gone: true, en: "The site has removed the page for good (410).", zh: "网站已永久移除此页面（410）。" },
  http_429: { en: "The site said that requests come too fast (429). A lower rate_limit may help.", zh: "网站表示请求过快（429），可尝试调低 rate_limit。" },
} satisfies Record<string, Wording & ReasonTraits>;

// biome-ignore format: one line a reason
const DONE_REASONS = {
  unchanged: { en: "The site said that it has not changed, so its earlier items were kept.", zh: "网站表示页面未变，沿用了之前的数据。" },
} satisfies Record<string, Wording>;

// biome-ignore format: one line a reason
const HOST_WAITS = {
  rate_limit: { en: "the rate limit on HOST", zh: "HOST 的速率限制", label: { en: "The task's rate_limit", zh: "任务的 rate_limit" } },
  host_concurrency: { en: "a free connection to HOST", zh: "到 HOST 的空闲连接" },
  operator_cap: { en: "the operator's rate limit on HOST", zh: "运维方对 HOST 的速率上限", label: { en: "The operator's cap", zh: "运维方上限" } },
  domain_rate_limit: { en: "the rate limit that HOST shares with the other hosts of its domain", zh: "HOST 与同域名主机共用的速率限制", label: { en: "Shared with its domain", zh: "同域名主机共用的限速" } },
  crawl_delay: { en: "the Crawl-delay of HOST", zh: "HOST 的 Crawl-delay", label: { en: "Its Crawl-delay", zh: "网站的 Crawl-delay" } },
  slowed: { en: "HOST, slowed after a 429, a 503 or a block page", zh: "HOST（因 429、503 或拦截页面而降速）", label: { en: "Slowed by 429 or 503", zh: "因 429 或 503 降速" } },
  retry_after: { en: "the Retry-After of HOST", zh: "HOST 的 Retry-After", label: { en: "Its Retry-After", zh: "网站的 Retry-After" } },
  task_limits: { en: "the task's limits", zh: "任务的 limits 限速" },
  quota_rate: { en: "the tenant's quota on its request rate", zh: "租户的请求速率配额" },
  quota_host_rate: { en: "the tenant's quota on its rate per host, on HOST", zh: "租户对 HOST 的速率配额", label: { en: "The tenant's quota", zh: "租户配额" } },
  quota_host_concurrency: { en: "a free connection to HOST, under the tenant's quota of connections per host", zh: "到 HOST 的空闲连接（受租户配额限制）" },
  host_resting: { en: "HOST, which is rested because it keeps failing", zh: "HOST（因持续出错而暂停访问）", label: { en: "Rested after failures", zh: "因持续出错而暂停" } },
  host_down: { en: "HOST, which is down, to come back", zh: "HOST 从故障中恢复" },
  retry_backoff: { en: "a retry on HOST", zh: "HOST 上的重试" },
  robots_txt: { en: "the robots.txt of HOST", zh: "HOST 的 robots.txt" },
} satisfies Record<string, WaitWording>;

// biome-ignore format: one line a reason
const RUN_WAITS = {
  seeds: { en: "its seeds to be loaded", zh: "种子加载完成" },
  resume: { en: "a resume", zh: "手动继续", inConsole: "someone to resume it" },
  cluster_paused: { en: "the cluster, which its administrator has paused", zh: "集群恢复（管理员已暂停集群）" },
  etcd_full: { en: "etcd, which is full: the operator must compact and defragment it, and disarm its alarm", zh: "etcd 腾出空间（已满：运维人员需压缩、整理碎片并解除告警）" },
  intake: { en: "requests to be added", zh: "来自接入队列或 API 的新请求", inConsole: "new requests from its intakes or the API" },
  worker: { en: "a worker that is not drained, with the labels that the task and its tenant require, Chrome if it needs it, and memory to spare", zh: "合适的工作节点（未排空、标签匹配、按需配有 Chrome、内存充足）" },
  login: { en: "its login", zh: "登录完成" },
  accounts: { en: "an account, as all rest after a block", zh: "可用的账号（全部因被封锁而暂停）" },
  proxies: { en: "a proxy, as all are down", zh: "可用的代理（目前全部不可用）" },
  checks: { en: "its comparison with the last successful run", zh: "与上一次成功的运行比较" },
  program: { en: "its program, which may still add requests", zh: "启动它的程序（可能还会添加请求）" },
  run_command: { en: "`spinneret run` to resume it", zh: "通过“spinneret run”继续", inConsole: "“spinneret run” to resume it" },
  responses: { en: "responses", zh: "网站响应" },
  quota_runs: { en: "its turn, under the tenant's quota of concurrent runs (LIMIT)", zh: "运行名额（受租户并发运行配额限制）" },
  quota_storage: { en: "room, under the tenant's quota of stored bytes (LIMIT)", zh: "存储空间（租户的存储配额已用完）", inConsole: "room, under the tenant's quota of storage" },
  quota_tabs: { en: "a tab, under the tenant's quota of Chrome tabs (LIMIT)", zh: "Chrome 标签页（受租户配额限制）" },
  quota_pages: { en: "the next UTC day, under the tenant's quota of LIMIT pages a day", zh: "下一个 UTC 日（租户今日的页面配额已用完）" },
  network: { en: "the network to come back, as all hosts fail at once", zh: "网络恢复（所有主机同时出错）" },
} satisfies Record<string, WaitWording>;

export type SkipReason = keyof typeof SKIP_REASONS;
/** `proxy` is never a dead letter's reason, since the request goes back to the queue. Only metrics and logs show it. */
export type FailureReason = keyof typeof FAILURE_REASONS | `http_${number}` | "proxy";
export type HostWaitReason = keyof typeof HOST_WAITS;

type WaitWithFacts =
  | { reason: "intake"; intakes: { name: string; trouble: string | null }[] }
  | { reason: "quota_runs" | "quota_storage" | "quota_tabs"; limit: number }
  | { reason: "network" | "accounts"; forMs: number }
  | { reason: "quota_pages"; limit: number; forMs: number };

/** What a run waits for. A wait for a secret is worded by the note of its pause. */
export type Wait =
  | { reason: Exclude<keyof typeof RUN_WAITS, WaitWithFacts["reason"]> }
  | { reason: HostWaitReason; host: string; forMs: number }
  | { reason: "secret"; note: string }
  | WaitWithFacts;

/** Begins the note of a pause that a worker has made because a secret is missing. */
export const LACKS_SECRET = "a secret";
/** The note of the resume that ends such a pause. */
export const SECRET_SAVED = "its secret was saved";

const LEDGER_REASONS: Record<string, Wording & ReasonTraits> = {
  ...SKIP_REASONS,
  ...FAILURE_REASONS,
  ...STATUS_REASONS,
  ...DONE_REASONS,
};
const WAITS = { ...HOST_WAITS, ...RUN_WAITS };

/** Reasons reach clients as text, and a newer server may send one that has no row here. */
function rowOf<Row>(table: Record<string, Row>, reason: string): Row | undefined {
  return Object.hasOwn(table, reason) ? table[reason] : undefined;
}

export function reasonsWith(trait: keyof ReasonTraits): string[] {
  return Object.keys(LEDGER_REASONS).filter((reason) => LEDGER_REASONS[reason]![trait]);
}

/** Returns a sentence for any reason in the ledger, even an unknown one. */
export function wordsFor(reason: string): [english: string, chinese: string] {
  const known = rowOf(LEDGER_REASONS, reason);
  if (known) return [known.en, known.zh];
  const status = /^http_(\d+)$/.exec(reason)?.[1];
  if (status?.startsWith("5")) return [`The site had an error of its own (${status}).`, `网站自身出错（${status}）。`];
  if (status) return [`The site answered with the status ${status}.`, `网站返回了状态码 ${status}。`];
  return [`The server gives the reason “${reason}”.`, `服务器给出的原因是“${reason}”。`];
}

/** Returns a clause that says why a request was skipped, or "" where its `detail` says enough. */
export function describeSkip(reason: string): string {
  const row = rowOf<SkipWording>(SKIP_REASONS, reason);
  return !row || row.detailSuffices ? "" : row.en[0]!.toLowerCase() + row.en.slice(1, -1);
}

export function waitWording(reason: string): WaitWording | undefined {
  return rowOf<WaitWording>(WAITS, reason);
}

/** Puts a wait's host and limit into its wording. */
export function fillIn(wording: string, { host, limit }: { reason: string; host?: string; limit?: number }): string {
  return wording.replace(/HOST|LIMIT/g, (name) => String(name === "HOST" ? host : limit));
}

/** Returns what the API and the command line say that a run waits for. */
export function describeWait(wait: Wait): string {
  if (wait.reason === "secret") return wait.note;
  if (wait.reason === "intake" && wait.intakes.length) {
    const names = wait.intakes.map(({ name, trouble }) => (trouble ? `${name} (failing: ${trouble})` : name));
    return `messages from ${names.join(" or ")}`;
  }
  const most = wait.reason === "host_down" || wait.reason === "network" ? "at most " : "";
  const rest = "forMs" in wait && wait.forMs >= 1000 ? ` (${most}${Math.round(wait.forMs / 1000)} s)` : "";
  return fillIn(WAITS[wait.reason].en, wait) + rest;
}
