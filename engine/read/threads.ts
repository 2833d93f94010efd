// Invariant: a slow reader's jobs go only to the side threads, one at a time, so no quick reader waits behind them.
import { availableParallelism } from "node:os";
import type { Reading } from "../../spider/reading.ts";
import type { HookAnswer } from "../../spider/script/hook-call.ts";
import { failedReading, type HookCaller, type PageReader, ReaderError } from "./page-reader.ts";
import { type Job, ReadingThread, type ThreadOwner } from "./reading-thread.ts";
import { type Share, Shares, STALL_MS } from "./shares.ts";
import type { Assignment, Work } from "./thread.ts";
import { useMeter } from "./use-meter.ts";

const READ_TIMEOUT_MS = 10_000;
const MAX_THREADS = 8;
const JUDGE_MS = 500;
/** The share of its time that a busy thread is at work. */
const BUSY = 0.75;
/** A thread has this many pages ahead, so that it works on while the main thread is in a transaction. */
const PAGES_PER_THREAD = 48;
/** Among tenants it has no more than this much work ahead, which is how long a newcomer waits. */
const AHEAD_MS = 40;
/** Threads that may be started, beyond the most, in place of stalled ones. */
const SPARE_THREADS = 1;

/** Threads that read pages and run scripts for any number of tasks. One that overruns is killed, and its job alone fails. */
export class ReadingThreads {
  /** Resolves once a thread has loaded its code. */
  readonly warm: Promise<void>;
  readonly #owner: ThreadOwner;
  readonly #maxThreads: number;
  readonly #maxSideThreads: number;
  readonly #threads = new Set<ReadingThread>();
  readonly #sideThreads = new Set<ReadingThread>();
  readonly #shares: Shares<Job>;
  readonly #mainUse = useMeter(performance);
  #judgedAt = 0;
  #lastReaderId = 0;
  #closed = false;

  private constructor(maxThreads: number, timeoutMs: number) {
    let onWarm = (): void => {};
    this.warm = new Promise((resolve) => (onWarm = resolve));
    this.#maxThreads = maxThreads;
    this.#maxSideThreads = Math.max(1, maxThreads - 1);
    this.#shares = new Shares(this.#maxSideThreads);
    this.#owner = {
      timeoutMs,
      onDone: (job, result, ms) => this.#finish(job, result, ms),
      onUndone: (jobs) => {
        for (const job of jobs.toReversed()) {
          this.#shares.expect(job.share, -job.expectedMs);
          this.#shares.add(job.share, job, { first: true });
        }
      },
      onChange: (thread) => {
        if (thread.ended) this.#drop(thread);
        onWarm();
        this.#deal();
      },
    };
  }

  static start({
    threads = Math.min(availableParallelism(), MAX_THREADS),
    timeoutMs = READ_TIMEOUT_MS,
  } = {}): ReadingThreads {
    const pool = new ReadingThreads(threads, timeoutMs);
    pool.#spawn(pool.#threads);
    return pool;
  }

  /** The threads keep the task's compiled rules until `until` aborts. */
  readerFor(assignment: Assignment, until?: AbortSignal): PageReader {
    const scripted = assignment.task.rules.some(({ script }) => script !== null);
    return this.#open(assignment, scripted, until) as PageReader;
  }

  /** A task's hooks take turns apart from its pages, so that a request is not held up by the pages before it. */
  hooksFor(assignment: Assignment, until?: AbortSignal): HookCaller {
    return this.#open(assignment, true, until) as HookCaller;
  }

  /** Ends the threads that have nothing to do, which is the only way to get their heaps back. */
  shed(): void {
    for (const thread of this.#all) {
      if (thread.load > 0 || !thread.ready) continue;
      this.#drop(thread);
      void thread.close();
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all(this.#all.map((thread) => thread.close()));
  }

  get #all(): ReadingThread[] {
    return [...this.#threads, ...this.#sideThreads];
  }

  #open(
    assignment: Assignment,
    scripted: boolean,
    until?: AbortSignal,
  ): (work: Work, signal: AbortSignal) => Promise<Reading | HookAnswer> {
    const readerId = ++this.#lastReaderId;
    const share = this.#shares.open(assignment.tenant, scripted);
    until?.addEventListener("abort", () => {
      this.#shares.close(assignment.tenant, share);
      for (const job of share.queue.splice(0)) job.done(stopped());
      for (const thread of this.#all) thread.forget(readerId);
    });
    return (work, signal) =>
      new Promise((done, fail) => {
        this.#shares.add(share, { readerId, assignment, share, work, expectedMs: 0, signal, done, fail });
        this.#deal();
      });
  }

  #finish(job: Job, result: Reading | HookAnswer | ReaderError, ms: number): void {
    this.#shares.expect(job.share, -job.expectedMs);
    if (result instanceof ReaderError) return job.fail(result);
    // Memory can be filled quickly, and the cost of giving it back comes later.
    const costMs = result.kind === "failed" && result.reason === "script_memory" ? Math.max(ms, STALL_MS) : ms;
    const restMs = this.#shares.charge(job.share, costMs, performance.now());
    if (restMs > 0) setTimeout(() => this.#deal(), restMs + 2).unref();
    job.done(result);
  }

  #deal(): void {
    if (this.#closed) return;
    const now = performance.now();
    this.#dealAmong(false, now);
    this.#dealAmong(true, now);
  }

  #dealAmong(slow: boolean, now: number): void {
    for (let share = this.#shares.next(slow, now); share; share = this.#shares.next(slow, now)) {
      const job = share.queue[0] as Job;
      if (job.signal.aborted) job.done(stopped());
      else {
        const thread = slow ? this.#idleSideThread() : this.#freest(share);
        if (!thread) return;
        job.expectedMs = share.meanMs;
        this.#shares.expect(share, job.expectedMs);
        thread.give(job);
      }
      share.queue.shift();
    }
  }

  /** Another thread costs seconds of compiling and its own heap, so it starts only when the others hold the crawl back. */
  #needsAnother(threads: ReadingThread[]): boolean {
    if (threads.length === 0) return this.#threads.size < this.#maxThreads + SPARE_THREADS;
    if (this.#threads.size >= this.#maxThreads || performance.now() - this.#judgedAt < JUDGE_MS) return false;
    this.#judgedAt = performance.now();
    const [main, others] = [this.#mainUse(), threads.map((thread) => thread.use())];
    const hasCore = threads.length + 1 < availableParallelism() || main < BUSY;
    return hasCore && others.every((use) => use > BUSY) && threads.every((thread) => thread.ready && thread.load > 1);
  }

  #freest({ shared }: Share<Job>): ReadingThread | undefined {
    const threads = [...this.#threads].filter((thread) => !thread.stalled);
    if (this.#needsAnother(threads)) threads.push(this.#spawn(this.#threads));
    const cost = (thread: ReadingThread): number => thread.load + (thread.ready ? 0 : PAGES_PER_THREAD - 1);
    let best: ReadingThread | undefined;
    for (const thread of threads) {
      const full = thread.load >= PAGES_PER_THREAD || (shared && thread.load > 1 && thread.aheadMs > AHEAD_MS);
      if (!full && (!best || cost(thread) < cost(best))) best = thread;
    }
    // A thread that is still starting gets one page, unless it is the only one.
    return best && (best.ready || best.load === 0 || threads.length === 1) ? best : undefined;
  }

  #idleSideThread(): ReadingThread | undefined {
    const idle = [...this.#sideThreads].find((thread) => thread.load === 0);
    return idle ?? (this.#sideThreads.size < this.#maxSideThreads ? this.#spawn(this.#sideThreads) : undefined);
  }

  #spawn(group: Set<ReadingThread>): ReadingThread {
    const thread = new ReadingThread(this.#owner);
    group.add(thread);
    return thread;
  }

  #drop(thread: ReadingThread): void {
    this.#threads.delete(thread);
    this.#sideThreads.delete(thread);
  }
}

function stopped(): Reading {
  return failedReading("read_error", "the crawl has stopped");
}
