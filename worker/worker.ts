// Invariant: at most one crawl of a run is under way here. A run that is assigned again waits for its last one to end.
import type { Resource, WorkerLoad } from "../cluster/cluster.ts";
import { Crawl } from "../engine/crawl/crawl.ts";
import type { CrawlDependencies } from "../engine/crawl/dependencies.ts";
import { aboutRun, type Log, messageOf, withFields } from "../engine/log.ts";
import type { CrawlMeter } from "../engine/crawl/meter.ts";
import { retryStoreCall } from "../engine/crawl/retry-store-call.ts";
import { processDescriptors } from "../engine/resources/descriptors.ts";
import { MAX_REST_MS, type Rest } from "../engine/ports/rests.ts";
import { isFinished, isWorkable, type Run } from "../engine/ports/run.ts";
import { openSecretScope, type SecretWatch, watchSecrets } from "../engine/secrets/secret-scope.ts";
import { SecretError } from "../engine/secrets/values.ts";
import type { Store } from "../engine/ports/store.ts";
import { MissingKeyError } from "../engine/ports/errors.ts";
import type { Vault } from "../engine/secrets/vault.ts";
import { LACKS_SECRET, SECRET_SAVED } from "../engine/ports/reasons.ts";
import { OVER, sleep } from "../engine/timers.ts";
import { chromeNeed } from "../spider/fetcher-choice.ts";
import { parseOnNode } from "../spider/offload/parse.ts";
import { offlineTask } from "../spider/task/offline.ts";
import type { Task } from "../spider/task/task.ts";
import { Fairness, type RunShare } from "./fairness.ts";
import { Openings } from "./openings.ts";
import { RestingRuns } from "./resting-runs.ts";
import { Vitals } from "./vitals.ts";

export interface WorkerOptions {
  id: string;
  store: Store;
  processId: string;
  /** The result is the run's until `until` aborts. Rejects if this worker cannot run the task. */
  assemble: (run: Run, task: Task, until: AbortSignal) => Promise<CrawlDependencies>;
  /** The crawl is over when `until` aborts. */
  meterFor?: (run: Run, until: AbortSignal) => CrawlMeter;
  vault: Vault | null;
  capMs: (host: string) => number;
  maxRequests: number;
  memoryLimitBytes: number | null;
  /** Frees what memory it can. */
  relieve: () => void;
  drainMs: number;
  log: Log;
}

/** One run, for as long as it is assigned here. Its crawl may end and begin again many times. */
interface Job {
  runId: number;
  stop: AbortSignal;
  log: Log;
  tenant?: string;
  /** Whether a crawl is under way, or has ended only for a rest. */
  hasBegun: boolean;
  lastRest?: Rest;
  /** The rest for which its crawl has ended. */
  resting?: Promise<void>;
}

const AGAIN_AFTER_MS = 500;
const LONG_REST_MS = 120_000;
/** How long a crawl outlasts the start of a long rest. One with proxies or Chrome costs more to begin again. */
const KEEP_MS = { cheap: 2000, dear: 60_000 };

/** Crawls the runs that it is assigned. It needs only the store, so it works on without masters or etcd. */
export class Worker {
  readonly #options: WorkerOptions;
  readonly #vitals: Vitals;
  readonly #jobs = new Map<number, { stop: AbortController; ended: Promise<void> }>();
  readonly #fairness: Fairness;
  readonly #resting: RestingRuns;
  readonly #openings = new Openings();
  readonly #draining = new AbortController();

  constructor(options: WorkerOptions) {
    this.#options = options;
    this.#fairness = new Fairness(Math.min(options.maxRequests, processDescriptors().size));
    this.#vitals = new Vitals(options.memoryLimitBytes, options.relieve, options.log);
    const { id, store, log } = options;
    this.#resting = new RestingRuns({ ended: (rests) => store.runs.endedRests(rests, id), log });
  }

  assign(resources: Resource[]): void {
    if (this.#draining.signal.aborted) return;
    const assigned = new Set(resources.map(({ runId }) => runId));
    for (const [runId, { stop }] of this.#jobs) if (!assigned.has(runId)) stop.abort();
    for (const resource of resources) {
      const earlier = this.#jobs.get(resource.runId);
      if (earlier && !earlier.stop.signal.aborted) continue;
      const stop = new AbortController();
      const ended = (earlier?.ended ?? Promise.resolve())
        .then(() => this.#workOn(resource, stop.signal))
        .then(() => {
          if (this.#jobs.get(resource.runId)?.stop === stop) this.#jobs.delete(resource.runId);
        });
      this.#jobs.set(resource.runId, { stop, ended });
    }
  }

  get memoryLimitBytes(): number {
    return this.#vitals.limitBytes;
  }

  load(): Omit<WorkerLoad, "browsers" | "tabs"> {
    return { ...this.#vitals.read(), requestsInFlight: this.#fairness.inHand, at: Date.now() };
  }

  /** Lets the requests under way finish, and hands the rest back. */
  async drain(): Promise<void> {
    this.assign([]);
    this.#draining.abort();
    await Promise.all([...this.#jobs.values()].map(({ ended }) => ended));
  }

  /** Goes on while the run is assigned, since a run that has ended may be reopened before the leader notices. */
  async #workOn({ runId, tenant }: Resource, stop: AbortSignal): Promise<void> {
    const job: Job = { runId, tenant, stop, log: withFields(this.#options.log, { run: runId }), hasBegun: false };
    let lastCause = "";
    while (!stop.aborted) {
      const over = new AbortController();
      try {
        await this.#crawl(job, over.signal);
        lastCause = "";
      } catch (error) {
        if (messageOf(error) !== lastCause)
          job.log.error("Cannot work on a run; will keep trying", { cause: messageOf(error) });
        lastCause = messageOf(error);
        if (error instanceof SecretError || error instanceof MissingKeyError) await this.#restIfPaused(job);
      } finally {
        over.abort(OVER);
      }
      await (job.resting ?? sleep(AGAIN_AFTER_MS, stop));
      job.resting = undefined;
    }
    if (lastCause) await this.#handBack(runId, job.log);
  }

  /** A run that is paused for want of a secret is tried again when it is resumed. */
  async #restIfPaused(job: Job): Promise<void> {
    const run = await this.#options.store.runs.get(job.runId).catch(() => null);
    if (run?.status !== "PAUSED") return;
    const rest = { forMs: MAX_REST_MS, tag: run.tag, halt: null, storedBytes: null, line: null };
    job.resting = this.#resting.wait(run.id, rest, false, job.stop);
  }

  /**
   * A crawl that failed may have left leases, which last as long as this process. A new frontier's first claim frees
   * them.
   */
  async #handBack(runId: number, log: Log): Promise<void> {
    const { id, store, processId } = this.#options;
    const frontier = store.frontier({ runId, processId, workerId: id, refusal: () => null });
    const { signal } = this.#draining;
    if (signal.aborted) return;
    await retryStoreCall(() => frontier.claim({ max: 0, idle: true, lanes: new Map() }), signal, log).catch((error) =>
      log.debug("Could not hand a run's requests back", { cause: messageOf(error) }),
    );
  }

  async #crawl(job: Job, over: AbortSignal): Promise<void> {
    const { id, store, processId, assemble, meterFor, vault, capMs, drainMs } = this.#options;
    const { runId, stop } = job;
    job.tenant ??= (await store.runs.unfinished()).find((run) => run.id === runId)?.tenant ?? "";
    const opened = await this.#openings.enter(job.tenant, over);
    const run = stop.aborted ? null : await store.runs.get(runId);
    if (!run || isFinished(run.status)) return;
    const log = (job.log = withFields(this.#options.log, aboutRun(run)));
    const definition = await store.runs.definition(runId).catch(async (error: unknown) => {
      if (error instanceof MissingKeyError && isWorkable(run.status))
        await store.runs.change(runId, "pause", `${LACKS_SECRET} (${error.message})`);
      throw error;
    });
    const defined = await parseOnNode(definition);
    const task = run.archiveRunId ? offlineTask(defined) : defined;
    const source = { secrets: store.secrets, vault, tenant: run.tenant };
    const secretScope = await openSecretScope(task, source).catch(async (error) => {
      if (error instanceof SecretError && isWorkable(run.status)) {
        await store.runs.change(runId, "pause", `${LACKS_SECRET} (${error.message})`);
        // A secret that was saved just before the pause found no run to resume.
        if (await openSecretScope(task, source).catch(() => null))
          await store.runs.change(runId, "resume", SECRET_SAVED);
      }
      throw error;
    });
    const capacity = (): number => (this.#vitals.read().throttled ? 0 : this.#fairness.capacityOf(member));
    const crawl = new Crawl(
      secretScope.protect({
        ...(await assemble(run, secretScope.task, over)),
        store,
        runId,
        run,
        processId,
        workerId: id,
        log,
        meter: meterFor?.(run, over),
        capacity,
        inTurn: (call) => this.#fairness.inTurn(member, call).finally(opened),
        rest: async (rest) => {
          leave();
          const end = await this.#rest(job, rest, task, secrets);
          leave = this.#fairness.add(member);
          return end;
        },
        capMs,
        drainMs,
      }),
    );
    const member: RunShare = {
      runId,
      tenant: run.tenant,
      priority: task.priority,
      get inHand() {
        return crawl.inHand;
      },
      get effort() {
        return crawl.effort;
      },
    };
    const secrets = watchSecrets(secretScope, source, stop, over);
    let leave = this.#fairness.add(member);
    if (!job.hasBegun) log.info("Working on a run");
    job.hasBegun = true;
    try {
      const status = await crawl.run(secrets.signal);
      if (job.resting) return;
      log.info("Left a run", { status, settled: crawl.settled });
      job.hasBegun = false;
    } finally {
      leave();
    }
  }

  /** Waits out a short rest. A long one is left in `job.resting`, so that the crawl ends and frees its memory. */
  async #rest(job: Job, rest: Rest, task: Task, secrets: SecretWatch): Promise<"over" | "leave"> {
    const lostSlot = rest.tag === job.lastRest?.tag && rest.line === job.lastRest.line;
    const resting = this.#resting.wait(job.runId, rest, lostSlot, job.stop);
    job.lastRest = rest;
    const isDear = task.fetching.proxy || chromeNeed(task) !== "never";
    const suspended = secrets.suspend(resting);
    if (rest.forMs > LONG_REST_MS && !(await endsWithin(resting, isDear ? KEEP_MS.dear : KEEP_MS.cheap))) {
      job.resting = resting;
      return "leave";
    }
    await suspended;
    return "over";
  }
}

function endsWithin(work: Promise<void>, limitMs: number): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, limitMs, false);
    void work.then(() => {
      clearTimeout(timer);
      resolve(true);
    });
  });
}
