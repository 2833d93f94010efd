import type { Task } from "../../spider/task/task.ts";
import type { Blobs } from "../ports/blobs.ts";
import type { Fetcher } from "../ports/fetcher.ts";
import type { Lease } from "../ports/frontier.ts";
import type { CookieJar } from "../request/cookie-jar.ts";
import type { Guard, ProxyPools } from "../ports/guard.ts";
import type { ItemHook } from "../response/items.ts";
import type { HookCaller, PageReader } from "../read/page-reader.ts";
import type { Code } from "../recrawl/stamps.ts";
import type { Renderer } from "../ports/renderer.ts";

/** What the caller provides for a crawl of one task. */
export interface CrawlDependencies {
  task: Task;
  fetcher: Fetcher;
  /** Absent for the operator's own tasks. */
  guard?: Guard;
  /** The pools that a task without a guard may name. A guard has its tenant's. */
  proxyPools?: ProxyPools;
  /** Null where there is no Chrome, or the task cannot need it. */
  renderer: Renderer | null;
  read: PageReader;
  /** The reader and the hooks with which a forged placeholder is found (secrets/forged-token.ts). Nothing wraps them. */
  marked?: { read: PageReader; callHook: HookCaller };
  /** Resolves when `read` has done its start-up. */
  warm: Promise<void>;
  callHook: HookCaller;
  hooks: ItemHook[];
  blobs: Pick<Blobs, "put" | "get" | "read">;
  /** A jar that an HTTP request uses in place of the run's cookies. */
  ownJar?: (lease: Lease) => CookieJar | undefined;
  /** Absent where the task is data alone. */
  code?: Code;
}
