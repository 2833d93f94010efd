import type { Run } from "../../proto/messages.ts";
import { useFormat } from "./format.ts";
import { defineText } from "./language.ts";

const on = (english: string, chinese: string): [(host: string) => string, (host: string) => string] => [
  (host) => english.replace("HOST", () => host),
  (host) => chinese.replace("HOST", () => host),
];

const useText = defineText({
  seeds: on("its seeds to be loaded", "种子加载完成"),
  resume: on("someone to resume it", "手动继续"),
  cluster_paused: on("the cluster, which its administrator has paused", "集群恢复（管理员已暂停集群）"),
  etcd_full: on(
    "etcd, which is full: the operator must compact and defragment it, and disarm its alarm",
    "etcd 腾出空间（已满：运维人员需压缩、整理碎片并解除告警）",
  ),
  intake: on("new requests from its intakes or the API", "来自接入队列或 API 的新请求"),
  worker: on(
    "a worker that is not drained, with the labels that it needs, Chrome if it needs it, and memory to spare",
    "合适的工作节点（未排空、标签匹配、按需配有 Chrome、内存充足）",
  ),
  login: on("its login", "登录完成"),
  accounts: on("an account, as all rest after a block", "可用的账号（全部因被封锁而暂停）"),
  proxies: on("a proxy, as all are down", "可用的代理（目前全部不可用）"),
  checks: on("its comparison with the last successful run", "与上一次成功的运行比较"),
  run_command: on("“spinneret run” to resume it", "通过“spinneret run”继续"),
  responses: on("responses", "网站响应"),
  rate_limit: on("the rate limit on HOST", "HOST 的速率限制"),
  host_concurrency: on("a free connection to HOST", "到 HOST 的空闲连接"),
  operator_cap: on("the operator's rate limit on HOST", "运维方对 HOST 的速率上限"),
  domain_rate_limit: on("the rate limit that HOST shares with its domain", "HOST 与同域名主机共用的速率限制"),
  crawl_delay: on("the Crawl-delay of HOST", "HOST 的 Crawl-delay"),
  slowed: on("HOST, which is slowed after a 429, a 503 or a block page", "HOST（因 429、503 或拦截页面而降速）"),
  retry_after: on("the Retry-After of HOST", "HOST 的 Retry-After"),
  task_limits: on("the task's limits", "任务的 limits 限速"),
  quota_runs: on("its turn, under the tenant's quota of runs at a time", "运行名额（受租户并发运行配额限制）"),
  quota_storage: on("room, under the tenant's quota of storage", "存储空间（租户的存储配额已用完）"),
  quota_tabs: on("a tab, under the tenant's quota of Chrome tabs", "Chrome 标签页（受租户配额限制）"),
  quota_pages: on("the next UTC day, under the tenant's quota of pages", "下一个 UTC 日（租户今日的页面配额已用完）"),
  quota_rate: on("the tenant's quota on its request rate", "租户的请求速率配额"),
  quota_host_rate: on("the tenant's quota on its rate on HOST", "租户对 HOST 的速率配额"),
  quota_host_concurrency: on(
    "a free connection to HOST, under the tenant's quota",
    "到 HOST 的空闲连接（受租户配额限制）",
  ),
  host_resting: on("HOST, which is rested because it keeps failing", "HOST（因持续出错而暂停访问）"),
  host_down: on("HOST, which is down, to come back", "HOST 从故障中恢复"),
  network: on("the network to come back, as all hosts fail at once", "网络恢复（所有主机同时出错）"),
  retry_backoff: on("a retry on HOST", "HOST 上的重试"),
  robots_txt: on("the robots.txt of HOST", "HOST 的 robots.txt"),
});

/** What a run waits for; empty if nothing. Where a secret or a failing intake must be named, the server's words stand. */
export function useAwaited(): (run: Run) => string {
  const text: Record<string, ((host: string) => string) | undefined> = useText();
  const format = useFormat();
  return ({ wait, waiting_for: asSaid, intakes }) => {
    const subject = wait && text[wait.reason]?.(wait.host);
    if (!wait || !subject || (wait.reason === "intake" && intakes.some(({ error }) => error))) return asSaid;
    return wait.seconds ? `${subject} · ${format.duration(1000 * wait.seconds)}` : subject;
  };
}
