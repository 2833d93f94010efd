// The console's previews. A preview is a trial (trial.ts) whose requests count against the real hosts' rate limits.
// Nothing else of it is written to the real store.
import { chromeNeed } from "../../spider/fetcher-choice.ts";
import type { Task } from "../../spider/task/task.ts";
import { guardFor } from "../net/guard.ts";
import { poolsFor } from "../net/proxy/operator.ts";
import type { Guard } from "../ports/guard.ts";
import type { Log } from "../log.ts";
import { openSecretScope } from "../secrets/secret-scope.ts";
import type { Redactor } from "../secrets/redactor.ts";
import type { Store } from "../ports/store.ts";
import { StateError } from "../ports/errors.ts";
import type { Vault } from "../secrets/vault.ts";
import { ResponseCache } from "./response-cache.ts";
import { observePace, observeTrial } from "./observe-trial.ts";
import { PreviewDownloader } from "./downloader.ts";
import { PageViewBuilder, type PageView } from "./page-view.ts";
import type { TrialStart } from "./start.ts";
import { NO_BLOBS, runTrial, type TrialResult, type TrialSetup } from "./trial.ts";
import { type SessionPlan, type SessionWork, withPageSession } from "./page-session.ts";
import { sessionTask } from "./session-scope.ts";
import type { CrawlParts } from "../crawl/parts.ts";
import type { Blobs } from "../ports/blobs.ts";
import { HostTurns, NotNowError } from "./host-turns.ts";
import { unlessAborted } from "../timers.ts";
import type { Tools } from "../crawl/tools.ts";
import { type AssemblyOptions, assembleCrawl } from "../crawl/assemble.ts";

const MAX_PREVIEWS = { all: 8, tenant: 4, waiting: 16 };
/** Each has a thread of its own. */
const MAX_LEARNING = { all: 3, tenant: 2, waiting: 16 };
const MAX_SCRAPES = { all: 128, tenant: 64, waiting: 0 };
const MAX_MAPS = { all: 16, tenant: 8, waiting: 0 };
const PATIENCE_MS = 10_000;

export interface PreviewsOptions extends Tools {
  openScratch: () => Promise<Store>;
  guard: Guard;
  capMs: (host: string) => number;
  vault: Vault | null;
  /** This node's labels, as a worker would have them. */
  labels: Record<string, string>;
  log: Log;
  times?: Partial<typeof TIMES>;
}

/** A tenant's wish to fetch pages with a task's settings. */
export interface FetchJob {
  store: Store;
  tenant: string;
  task: Task;
  refetch: boolean;
  /** For the operator's own saved task, whose runs have no address guard either. */
  unguarded?: boolean;
  /** Awaited before each request that is really sent. */
  beforeSending: (host: string) => Promise<void>;
}

export interface PreviewJob extends FetchJob {
  start: TrialStart;
  withPage: boolean;
}

/** A trial's setup on a server. Its `stop` aborts with the error that ends it, such as a NotNowError. */
interface ServerSetup extends TrialSetup {
  downloader: PreviewDownloader;
  fail: (error: unknown) => void;
}

/** It may hold secrets: pass it through `redactor` before showing it. */
export interface PreviewResult extends TrialResult {
  fetchedAt: string | null;
  shown: PageView | null;
  redactor: Redactor;
}

/** The time limits of one request's wait for its host, of all of a page's style sheets, and of a whole preview. */
const TIMES = { patienceMs: 15_000, sheetsMs: 5000, deadlineMs: 50_000 };

export class Previews {
  readonly slots = new PreviewSlots(MAX_PREVIEWS, "previews");
  readonly learningSlots = new PreviewSlots(MAX_LEARNING, "calls to learn or mend");
  readonly scrapeSlots = new PreviewSlots(MAX_SCRAPES, "scrapes");
  readonly mapSlots = new PreviewSlots(MAX_MAPS, "maps");
  readonly options: PreviewsOptions;
  readonly turns: HostTurns;
  readonly #cache = new ResponseCache();

  constructor(options: PreviewsOptions) {
    this.options = options;
    this.turns = new HostTurns(options.log);
  }

  preview(job: PreviewJob, gone: AbortSignal): Promise<PreviewResult> {
    const { sheetsMs, deadlineMs } = { ...TIMES, ...this.options.times };
    return this.#withSetup(job, job.start.trusted, gone, async (setup) => {
      const { secretScope, dependencies, downloader, adapt, fail } = setup;
      const pageView = job.withPage ? new PageViewBuilder(dependencies.read) : null;
      const put: Blobs["put"] = async (_run, name, bytes, type) => pageView?.keep(name, bytes, type);
      const sheetsLate = new AbortController();
      const stop = AbortSignal.any([setup.stop, sheetsLate.signal]);

      const why = secretScope.task.fetching.proxy ? "the site or the task's proxies" : "the site";
      const late = new StateError(`the preview was given up after ${deadlineMs / 1000} s of waiting for ${why}`);
      let timer = setTimeout(() => fail(late), deadlineMs);
      const onPageDone = (): void => {
        clearTimeout(timer);
        timer = setTimeout(() => sheetsLate.abort(), sheetsMs);
      };
      const observed: TrialSetup = {
        ...setup,
        stop,
        dependencies: { ...dependencies, blobs: { ...NO_BLOBS, put } },
        adapt: (parts) => observeTrial(adapt!(parts), { downloader, pageView, onPageDone, signal: stop }),
      };
      downloader.expectPage();
      const tried = await runTrial(observed, job.start).finally(() => clearTimeout(timer));
      setup.stop.throwIfAborted();
      const fetchedAt = downloader.page?.fetchedAt ?? null;
      return { ...tried, fetchedAt, shown: pageView?.shown ?? null, redactor: secretScope.redactor };
    });
  }

  /** Passes `work` a session in which it may fetch several pages. */
  session<T>(job: FetchJob, plan: SessionPlan, gone: AbortSignal, work: SessionWork<T>): Promise<T> {
    return this.#withSetup({ ...job, task: sessionTask(job.task) }, true, gone, (setup) =>
      withPageSession(setup, { ...plan, onPage: () => setup.downloader.expectPage() }, work),
    );
  }

  /** Throws a StateError if this node may not fetch for the tenant, or cannot for the task. */
  async checkNode(job: Pick<FetchJob, "store" | "tenant" | "task">): Promise<void> {
    await this.#checkLabels(job);
    await this.#checkChrome(job.task);
  }

  /** The addresses and proxies that a job may use. */
  reachOf({
    tenant,
    unguarded,
  }: Pick<FetchJob, "tenant" | "unguarded">): Pick<AssemblyOptions, "guard" | "proxyPools"> {
    const { guard } = this.options;
    return unguarded ? { proxyPools: poolsFor(guard.pools, tenant) } : { guard: guardFor(guard, tenant) };
  }

  async #withSetup<T>(
    job: FetchJob,
    trusted: boolean,
    gone: AbortSignal,
    work: (setup: ServerSetup) => Promise<T>,
  ): Promise<T> {
    const { vault, capMs, openScratch, times } = this.options;
    const { patienceMs, deadlineMs } = { ...TIMES, ...times };
    const { store, tenant } = job;
    await this.checkNode(job);
    const source = { secrets: store.secrets, vault, tenant };
    const secretScope = await openSecretScope({ ...job.task, archive: null }, source, () => trusted);

    const ending = new AbortController();
    const stop = AbortSignal.any([gone, ending.signal]);
    const fail = (error: unknown): void => ending.abort(error);
    const { task } = secretScope;
    const shared = { cache: this.#cache, turns: this.turns, capMs, patienceMs };
    const downloader = new PreviewDownloader({ ...job, ...shared, task, onFault: fail });
    let scratch: Store | undefined;
    try {
      const assembly = { ...this.reachOf(job), sharing: { tenant, until: stop }, blobs: NO_BLOBS };
      const { fetcher, renderer, ...assembled } = await assembleCrawl(task, this.options, assembly);
      const dependencies = {
        ...assembled,
        fetcher: downloader.fetcher(fetcher),
        renderer: renderer && downloader.renderer(renderer),
      };
      const adapt = (parts: CrawlParts): CrawlParts => {
        // The downloader enforces the task's timeout.
        const fetching = { ...parts.task.fetching, timeoutMs: 2 * deadlineMs };
        return observePace({ ...parts, task: { ...parts.task, fetching } }, downloader);
      };
      scratch = await openScratch();
      return await work({ secretScope, dependencies, scratch, paced: false, adapt, stop, downloader, fail });
    } finally {
      ending.abort();
      await scratch?.close();
    }
  }

  /** The operator may have confined a tenant to some machines, or to their addresses. */
  async #checkLabels({ store, tenant }: Pick<FetchJob, "store" | "tenant">): Promise<void> {
    const needed = Object.entries((await store.tenants.get(tenant))?.quota.workerLabels ?? {});
    const lacking = needed.filter(([name, value]) => this.options.labels[name] !== value);
    if (!lacking.length) return;
    const labels = lacking.map((pair) => pair.join("=")).join(", ");
    throw new StateError(`the tenant's work is done only on nodes with the labels ${labels}, which this master lacks`);
  }

  async #checkChrome(task: Task): Promise<void> {
    if (chromeNeed(task) !== "always" || (await this.options.renderer())) return;
    throw new StateError(
      "the task needs Chrome, and this master has none; install it there, or give [chrome] endpoint",
    );
  }
}

interface SlotLimits {
  all: number;
  tenant: number;
  /** How many more of one tenant may wait for a slot. */
  waiting: number;
}

/** Limits how many previews run at once, in all and per tenant. Waiting ones start in the order of their arrival. */
class PreviewSlots {
  readonly #running = new Set<{ tenant: string }>();
  readonly #waiting = new Set<{ tenant: string; admit: () => void }>();
  readonly #most: SlotLimits;
  readonly #noun: string;

  constructor(most: SlotLimits, noun: string) {
    this.#most = most;
    this.#noun = noun;
  }

  async within<T>(tenant: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    const busy = (): Error => new NotNowError(`too many ${this.#noun} are under way`, 0);
    if (!this.#hasRoom(tenant) && countOf(this.#waiting, tenant) >= this.#most.waiting) throw busy();
    const me = { tenant, admit: () => {} };
    const admitted = new Promise<void>((resolve) => (me.admit = resolve));
    const timer = setTimeout(me.admit, PATIENCE_MS);
    this.#waiting.add(me);
    try {
      this.#admitWaiting();
      await unlessAborted(admitted, signal);
      signal.throwIfAborted();
      if (!this.#running.has(me)) throw busy();
      return await work();
    } finally {
      clearTimeout(timer);
      this.#waiting.delete(me);
      this.#running.delete(me);
      this.#admitWaiting();
    }
  }

  #hasRoom(tenant: string): boolean {
    return this.#running.size < this.#most.all && countOf(this.#running, tenant) < this.#most.tenant;
  }

  #admitWaiting(): void {
    for (const next of this.#waiting) {
      if (!this.#hasRoom(next.tenant)) continue;
      this.#waiting.delete(next);
      this.#running.add(next);
      next.admit();
    }
  }
}

function countOf(previews: Set<{ tenant: string }>, tenant: string): number {
  return [...previews].filter((preview) => preview.tenant === tenant).length;
}
