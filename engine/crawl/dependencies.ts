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
import type { Log } from "../log.ts";
import type { Rest } from "../ports/rests.ts";
import type { Run } from "../ports/run.ts";
import type { Store } from "../ports/store.ts";
import type { DescriptorBudget } from "../resources/descriptors.ts";
import type { CrawlMeter } from "./meter.ts";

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

/** All that one crawl of a run is made from. */
export interface CrawlParts extends CrawlDependencies {
  store: Store;
  runId: number;
  /** The run as it was lately read, which saves the store some work. */
  run?: Run;
  processId: string;
  workerId?: string;
  log: Log;
  /** The most requests that this crawl may have in flight at the moment. */
  capacity: () => number;
  /** By default, the budget that the whole process shares. */
  descriptors?: DescriptorBudget;
  /** Makes a call to the store when it is this crawl's turn. */
  inTurn?: <T>(call: () => Promise<T>) => Promise<T>;
  /** Waits out a rest, or says that the crawl is to end instead. Without it, a crawl with nothing to do keeps claiming. */
  rest?: (rest: Rest) => Promise<"over" | "leave">;
  meter?: CrawlMeter;
  capMs?: (host: string) => number;
  /** How long requests under way may take to finish once the crawl is told to stop. */
  drainMs: number;
  /** Masks the task's credentials in what is archived. */
  hide?: (text: string) => string;
  /** Is told each token that a login has got, for `hide` to mask. */
  onToken?: (token: string) => void;
  /** Marks the secrets in a form that Chrome has filled in, however short, for `hide` to find. */
  markTyped?: (text: string) => string;
}
