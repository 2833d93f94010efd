// The crawl loop. One URL takes these steps:
//   1. #claim() leases it from the store's frontier, with a booked start time.
//   2. Its host's Lane (lane.ts) starts it at that time, by calling #fetchAndHandle().
//   3. The Downloader (request/downloader.ts) sends it by HTTP or in Chrome.
//   4. The ResponseHandler (response/response-handler.ts) turns the response into a result: items, links or a failure.
//   5. #settle() commits that outcome with others in one transaction.
// A redirect or a retry goes back to the frontier, and takes the same steps again.
//
// Invariant: every lease ends as exactly one outcome, and counts as leased until that outcome is settled.
import { withoutPasswords } from "../../spider/url.ts";
import type { Archivist } from "../archive/archivist.ts";
import { CookieJar } from "../request/cookie-jar.ts";
import type { CrawlParts } from "./parts.ts";
import {
  type SettleBatch,
  type Claim,
  failed,
  type Frontier,
  type Lease,
  type Outcome,
  type Result,
  targetOf,
} from "../ports/frontier.ts";
import type { Lane, LaneOwner } from "./lane.ts";
import { Lanes } from "./lanes.ts";
import { messageOf } from "../log.ts";
import { effortOf, measure } from "./meter.ts";
import { ClaimFreshness, claimDelayMs, isWorthResting, maxLeases, POLL_MS, settleDelayMs } from "./pacing.ts";
import { retryStoreCall } from "./retry-store-call.ts";
import { pushesBack } from "../politeness/slowdown.ts";
import { ReaderError } from "../read/page-reader.ts";
import { stampsOf } from "../recrawl/stamps.ts";
import { BodyBudget } from "../resources/body-budget.ts";
import { type DescriptorBudget, processDescriptors } from "../resources/descriptors.ts";
import { GarbageMeter } from "../resources/garbage.ts";
import { isFinished, isWorkable, type RunStatus } from "../ports/run.ts";
import { RunScope } from "../request/scope.ts";
import { Downloader, type SendGate } from "../request/downloader.ts";
import { StoreError } from "../ports/errors.ts";
import { TabPermits } from "./tab-permits.ts";
import { answerOf } from "../response/answer.ts";
import { ResponseHandler } from "../response/response-handler.ts";
import { Alarm, OVER, unlessAborted } from "../timers.ts";
import { KINDS } from "../request/kinds.ts";
import { sourceOf } from "../archive/replay-policy.ts";

const FULL_BATCH = 256;
const MAX_UNREAD_BYTES = 64 * 1024 * 1024;
/** A large body leaves two or three times its size behind, in socket reads and outgrown buffers. */
const COLLECT_AFTER_BYTES = 32 * 1024 * 1024;
/** A page's connections may pass through our relay, at two descriptors each. */
const DESCRIPTORS_PER_TAB = 16;
const UNSENT: Result = { kind: "returned", sent: false };
const ABANDONED: Result = { kind: "returned", sent: true };

/** One process's work on one run: claim, fetch, read, settle. */
export class Crawl {
  readonly #options: CrawlParts;
  readonly #scope: RunScope;
  readonly #cookies: CookieJar;
  readonly #downloader: Downloader;
  readonly #handler: ResponseHandler;
  readonly #frontier: Frontier;
  readonly #tabs = new TabPermits();
  readonly #bodies = new BodyBudget();
  readonly #garbage = new GarbageMeter(COLLECT_AFTER_BYTES);
  readonly #descriptors: DescriptorBudget;
  readonly #freshness = new ClaimFreshness();
  readonly #alarm = new Alarm();
  /** Abandons the requests under way. */
  readonly #abandon = new AbortController();
  #archivist: Archivist | null = null;
  #outcomes: Outcome[] = [];
  #leased = 0;
  /** Leases that have no outcome yet. */
  #unfinished = 0;
  #inFlight = 0;
  #capacity = 0;
  #settled = 0;
  #effort = 0;
  #emptyClaims = 0;
  /** It holds a request that may crash the process, and claims nothing else meanwhile. */
  #alone = false;
  #warm = false;
  #stopping = false;
  #isWoken = false;
  #fault: Error | null = null;

  readonly #onDescriptorFree = (): void => this.#pumpAll();
  readonly #owner: LaneOwner = {
    mayStart: (lease) =>
      !this.#isFull &&
      this.#freshness.isFresh &&
      this.#bodies.unreadBytes + (this.#archivist?.pendingBytes ?? 0) < MAX_UNREAD_BYTES &&
      !this.#bodies.isCongested &&
      !(this.#tabs.allInUse && this.#downloader.needsTab(lease)) &&
      this.#downloader.ready(lease),
    needsTab: (lease) => this.#downloader.needsTab(lease),
    start: (lease, lane, gate) => void this.#fetchAndHandle(lease, lane, gate),
    claimSoon: () => this.wake(),
    giveBack: (lease) => this.#queueOutcome({ lease, answer: null, result: UNSENT }),
  };
  readonly #lanes = new Lanes(this.#owner);

  constructor(options: CrawlParts) {
    const { store, task, runId, run, processId, workerId, capMs, meter } = options;
    this.#options = options;
    this.#scope = new RunScope(task);
    this.#cookies = new CookieJar(options.onToken);
    // Deferred, because it may be called from inside Lane.pump().
    const onReady = (): void => queueMicrotask(() => this.#pumpAll());
    const descriptors = (this.#descriptors = options.descriptors ?? processDescriptors());
    const parts = { ...options, descriptors, scope: this.#scope, cookies: this.#cookies, onReady };
    this.#downloader = new Downloader(parts);
    this.#handler = new ResponseHandler(parts, this.#downloader);
    const stamps = stampsOf(task, options.code);
    const refusal = this.#scope.refusal.bind(this.#scope);
    this.#frontier = store.frontier({
      runId,
      run,
      processId,
      workerId,
      capMs,
      stamps,
      refusal,
      onCommit: meter?.committed,
    });
  }

  /** How many leases it holds. */
  get inHand(): number {
    return this.#leased;
  }

  /** How many requests it has sent and settled. */
  get settled(): number {
    return this.#settled;
  }

  /** Roughly what its requests have cost this thread, counted in small pages. */
  get effort(): number {
    return this.#effort;
  }

  /** Claims at once, for a caller that has just added requests. */
  wake(): void {
    this.#isWoken = true;
    this.#alarm.ringWithin(0);
  }

  /** Works until the run ends or `stop` aborts, then gives back all its leases. Returns the last status seen. */
  async run(stop: AbortSignal): Promise<RunStatus> {
    let drained: NodeJS.Timeout | undefined;
    const onStop = (): void => {
      this.#stopping = true;
      this.#lanes.giveBack();
      drained = setTimeout(() => this.#abandon.abort(), this.#options.drainMs);
      this.#alarm.ringWithin(0);
    };
    void this.#options.warm.then(() => (this.#warm = true));
    if (stop.aborted) onStop();
    stop.addEventListener("abort", onStop);
    try {
      if (this.#options.task.archive) {
        const { Archivist } = await import("../archive/archivist.ts");
        this.#archivist = new Archivist({ ...this.#options, cookies: this.#cookies }, this.#downloader, this.#handler);
      }
      this.#downloader.start();
      for (;;) {
        // The last round's outcomes are settled first, so that the claim sees their links.
        await this.#settle();
        if (this.#fault) throw this.#fault;
        const claim = await this.#claim();
        if (this.#leased === 0 && this.#stopping) {
          if (this.#tabs.holding) await this.#claim();
          return claim.status;
        }
        if ((await this.#waitAfter(claim)) === "leave") return claim.status;
      }
    } finally {
      stop.removeEventListener("abort", onStop);
      clearTimeout(drained);
      this.#lanes.giveBack();
      this.#abandon.abort(OVER);
      await this.#downloader.close();
    }
  }

  async #waitAfter(claim: Claim): Promise<"over" | "leave"> {
    const { rest } = this.#options;
    this.#emptyClaims = claim.rest ? this.#emptyClaims + 1 : 0;
    const mayRest = rest && claim.rest && isWorthResting(claim.rest, this.#emptyClaims);
    if (mayRest && (await rest(claim.rest!)) === "leave") return "leave";
    const pollAt = performance.now() + POLL_MS;
    const work = { leased: this.#leased, capacity: this.#capacity };
    await this.#alarm.sleep(mayRest ? 0 : claimDelayMs(claim, work, Math.random()));
    // On a shared host, it must soon hear of a pause that another process has been asked for.
    const mayWait = claim.isExhausted && !claim.grants.some(({ shared }) => shared);
    while (mayWait && this.#onlyAwaitsOutcomes && performance.now() < pollAt)
      await this.#alarm.sleep(pollAt - performance.now());
    this.#isWoken = false;
    return "over";
  }

  /** Whether it has nothing to tell the store until one of its requests ends. */
  get #onlyAwaitsOutcomes(): boolean {
    return this.#leased > 0 && !(this.#outcomes.length || this.#stopping || this.#isWoken || this.#tabs.holding);
  }

  async #claim(): Promise<Claim> {
    // `host_concurrency = 1` asks for a strict order, so nothing is claimed until the last page's links are stored.
    const strict = this.#options.task.politeness.hostConcurrency === 1;
    const { lacksProxy } = this.#downloader;
    if (lacksProxy) this.#lanes.giveBack();
    this.#capacity = Math.min(this.#options.capacity(), this.#descriptors.size);
    const claim = await this.#callStore(() => {
      this.#freshness.claiming();
      return this.#frontier.claim({
        lacksProxy,
        mayRest: this.#options.rest && this.#leased === 0 && !(this.#stopping || lacksProxy || this.#tabs.holding),
        max: this.#stopping || this.#alone || lacksProxy ? 0 : Math.max(0, maxLeases(this.#capacity) - this.#leased),
        // Don't lease a request that may crash the process until start-up is over: a kill during start-up would count
        // against it.
        idle: this.#leased === 0 && this.#warm,
        lanes: this.#lanes.report(strict),
        tabs: this.#options.renderer ? this.#tabs.report(() => this.#waitingForTabs(), this.#stopping) : undefined,
      });
    });
    const stale = this.#freshness.staleness(claim);
    if (stale.earlierClaims) this.#lanes.giveBack();
    this.#tabs.granted = claim.tabs;
    this.#scope.addSeedOrigins(claim.seedOrigins);
    this.#cookies.load(claim.cookies);
    this.#lanes.follow(claim);
    for (const grant of claim.grants) {
      this.#leased += grant.leases.length;
      this.#unfinished += grant.leases.length;
      this.#alone ||= grant.leases.some((lease) => lease.alone);
      this.#lanes.take(grant);
    }
    if (claim.status === "CANCELLING" || isFinished(claim.status)) {
      this.#stopping = true;
      this.#abandon.abort();
    }
    if (!isWorkable(claim.status) || claim.halted || this.#stopping || stale.thisClaim) this.#lanes.giveBack();
    this.#freshness.claimed();
    this.#pumpAll();
    return claim;
  }

  async #fetchAndHandle(lease: Lease, lane: Lane, gate: SendGate): Promise<void> {
    const { signal } = this.#abandon;
    const tabs = Number(this.#downloader.needsTab(lease));
    const descriptors = tabs ? DESCRIPTORS_PER_TAB : 1;
    // A download keeps its descriptor until it has been written.
    const keptDescriptors = Number(KINDS[lease.link.kind].attachment);
    this.#descriptors.take(descriptors);
    this.#inFlight += 1;
    if (this.#isFull) this.#lanes.moveToEnd(lease.host, lane);
    this.#tabs.inUse += tabs;
    const memory = this.#bodies.reserve();
    const startedAt = performance.now();
    // Step 3. The archivist, if there is one, wraps the downloader and the handler.
    const download = await (this.#archivist ?? this.#downloader).send(lease, gate, memory, signal);
    const tookMs = performance.now() - startedAt;
    this.#tabs.inUse -= tabs;
    const answer = answerOf(download.outcome);
    const sizeBytes = download.outcome.kind === "response" ? download.outcome.body.length : 0;
    if (pushesBack(answer)) lane.halt();
    memory.complete(sizeBytes);
    const wasFull = this.#isFull;
    this.#inFlight -= 1;
    this.#descriptors.release(descriptors - keptDescriptors);
    // Other lanes go first, or a lane with a backlog would keep the connection for good.
    if (wasFull) this.#pumpAll();
    lane.finished();
    if (tabs > 0 && this.#tabs.granted !== null) this.#pumpAll();
    if (lane.backlog === 0) this.#alarm.ringWithin(this.#settleDelayMs);
    // Step 4.
    const handling = (this.#archivist ?? this.#handler).handle(lease, download, signal).catch((error): Result => {
      if (!(error instanceof StoreError || error instanceof ReaderError)) return failed("read_error", messageOf(error));
      if (!signal.aborted) this.#fault = error;
      return ABANDONED;
    });
    const handled = await unlessAborted(handling, signal);
    const result = handled === "aborted" ? ABANDONED : handled;
    memory.release();
    this.#garbage.add(sizeBytes);
    this.#effort += effortOf(result, sizeBytes);
    if (!download.instead && sourceOf(this.#options.task).contactsSites)
      this.#options.meter?.exchanged(measure(download, result, tookMs));
    if (answer && result.kind === "failed" && result.failure.reason === "blocked") {
      if (!pushesBack(answer)) lane.halt();
      answer.blocked = true;
    }
    this.#queueOutcome({ lease, via: download.via, answer, result });
    if (keptDescriptors) this.#descriptors.release(keptDescriptors);
  }

  #queueOutcome(outcome: Outcome): void {
    const waiting = this.#outcomes.push(outcome);
    this.#unfinished -= 1;
    const urgent = waiting === this.#leased || waiting >= FULL_BATCH || pushesBack(outcome.answer);
    this.#alarm.ringWithin(urgent && outcome.result.kind !== "returned" ? 0 : this.#settleDelayMs);
  }

  get #isFull(): boolean {
    return this.#inFlight >= Math.max(1, this.#capacity) || !this.#descriptors.hasRoom(this.#onDescriptorFree);
  }

  get #settleDelayMs(): number {
    return settleDelayMs({ leased: this.#leased, unfinished: this.#unfinished, inFlight: this.#inFlight });
  }

  async #settle(): Promise<void> {
    if (!this.#outcomes.length) return;
    const batch: SettleBatch = {
      outcomes: this.#outcomes,
      cookies: this.#cookies.takeChanges(),
      keep: this.#lanes.trim(),
    };
    this.#outcomes = [];
    await this.#archivist?.write(batch.outcomes, this.#abandon.signal);
    await this.#callStore(() => this.#frontier.settle(batch));
    this.#leased -= batch.outcomes.length;
    this.#alone &&= this.#leased > 0;
    for (const { lease, answer, result } of batch.outcomes) {
      if (result.kind !== "returned") this.#settled += 1;
      this.#lanes.settled(lease, pushesBack(answer));
      if (result.kind === "failed")
        this.#options.log.debug("An attempt failed", {
          url: withoutPasswords(targetOf(lease).url),
          reason: result.failure.reason,
        });
    }
  }

  /** While the store is unreachable, the crawl keeps its leases, starts nothing, and repeats the call. */
  #callStore<T>(call: () => Promise<T>): Promise<T> {
    const { inTurn } = this.#options;
    return retryStoreCall(inTurn ? () => inTurn(call) : call, this.#abandon.signal, this.#options.log);
  }

  #waitingForTabs(): number {
    return this.#lanes.countWaiting((lease) => this.#downloader.needsTab(lease));
  }

  #pumpAll(): void {
    this.#lanes.pump(() => this.#isFull);
  }
}
