// Invariant: the thread works on its jobs in order and counts those it has begun, so the last of them is the one to
// blame when it overruns or dies.
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import type { Reading } from "../../spider/reading.ts";
import type { HookAnswer } from "../../spider/script/hook-call.ts";
import { SCRIPT_TIME_MS } from "../../spider/script/limits.ts";
import { unpack } from "./packed.ts";
import { failedReading, ReaderError } from "./page-reader.ts";
import { type Share, STALL_MS } from "./shares.ts";
import { SIGNAL } from "./signals.ts";
import type { Assignment, Order, Reply, Work } from "./thread.ts";
import { useMeter } from "./use-meter.ts";

export interface Job {
  readerId: number;
  assignment: Assignment;
  share: Share<Job>;
  work: Work;
  /** Set when it is given to a thread. */
  expectedMs: number;
  isSecondTry?: true;
  signal: AbortSignal;
  done: (result: Reading | HookAnswer) => void;
  fail: (error: ReaderError) => void;
}

export interface ThreadOwner {
  timeoutMs: number;
  onDone(job: Job, result: Reading | HookAnswer | ReaderError, ms: number): void;
  /** These jobs are to be done by another thread. */
  onUndone(jobs: Job[]): void;
  /** The thread has started, stalled, ended or finished some jobs. */
  onChange(thread: ReadingThread): void;
}

const HEAP_MB = 1024;
/** Deadlines are counted in ticks, so that time in which the whole process was frozen counts as one. */
const TICK_MS = 100;
/** A script that has not stopped by now is in a builtin or a selector, which cannot be interrupted. */
const SCRIPT_KILL_MS = SCRIPT_TIME_MS + 300;

export class ReadingThread {
  ready = false;
  ended = false;
  /** A tenant's job has kept it so long that the others have been taken back. It takes none until it is through. */
  stalled = false;
  /** How long its jobs are expected to take. */
  aheadMs = 0;
  /** The share of the time since the last call that it was at work. */
  readonly use: () => number;
  readonly #owner: ThreadOwner;
  readonly #worker: Worker;
  readonly #clock: NodeJS.Timeout;
  readonly #readers = new Set<number>();
  /** Null stands for a job that has been taken back. */
  #jobs: (Job | null)[] = [];
  readonly #signals = new Int32Array(new SharedArrayBuffer(4 * Object.keys(SIGNAL).length));
  #answered = 0;
  readonly #orders: Order[] = [];
  readonly #watch = { begun: 0, jobMs: 0, scripts: 0, scriptMs: 0 };

  constructor(owner: ThreadOwner) {
    this.#owner = owner;
    this.#worker = new Worker(createRequire(import.meta.url).resolve("#read-thread"), {
      // Such flags as --input-type are meant for the program that uses the library, and stop a thread from starting.
      execArgv: process.execArgv.filter((flag) =>
        /^--(import=|require=|experimental-|no-warnings|cpu-prof)/.test(flag),
      ),
      workerData: this.#signals,
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MB, maxYoungGenerationSizeMb: 48 },
    })
      .on("message", (reply: Reply) => this.#receive(reply))
      .on("error", (error: NodeJS.ErrnoException) => {
        const tooLarge = error.code === "ERR_WORKER_OUT_OF_MEMORY";
        this.#fail(
          tooLarge
            ? failedReading("too_large", `needs more than ${HEAP_MB} MB to read`)
            : failedReading("read_error", error.message),
        );
      })
      .on("exit", (code) => this.#fail(failedReading("read_error", `its thread exited with status ${code}`)));
    this.use = useMeter(this.#worker.performance);
    this.#clock = setInterval(() => this.#tick(), TICK_MS);
  }

  get load(): number {
    return this.#jobs.length;
  }

  give(job: Job): void {
    const { readerId, assignment, work } = job;
    this.#jobs.push(job);
    this.aheadMs += job.expectedMs;
    this.#order(this.#readers.has(readerId) ? { readerId, work } : { readerId, assignment, work });
    this.#readers.add(readerId);
  }

  forget(readerId: number): void {
    if (this.#readers.delete(readerId)) this.#order({ readerId });
  }

  async close(): Promise<void> {
    this.ended = true;
    clearInterval(this.#clock);
    await this.#worker.terminate();
  }

  #order(order: Order): void {
    if (this.#orders.push(order) === 1) setImmediate(() => this.#worker.postMessage(this.#orders.splice(0)));
  }

  #receive(reply: Reply): void {
    if (this.ended) return;
    if (reply === "ready") this.ready = true;
    else {
      this.#answered = (this.#answered + reply.length) | 0;
      for (const done of reply) {
        const job = this.#jobs.shift();
        if (!job) continue;
        this.aheadMs -= job.expectedMs;
        if (done) this.#owner.onDone(job, "answer" in done ? done.answer : unpack(done), done.ms ?? 0);
        else this.#owner.onUndone([job]);
      }
    }
    if (this.#jobs.length === 0) {
      [this.stalled, this.aheadMs] = [false, 0];
      Atomics.store(this.#signals, SIGNAL.recalled, 0);
    }
    this.#watch.jobMs = 0;
    this.#owner.onChange(this);
  }

  #tick(): void {
    if (!this.ready || this.#jobs.length === 0) return;
    const watch = this.#watch;
    const [begun, scripts] = [Atomics.load(this.#signals, SIGNAL.begun), Atomics.load(this.#signals, SIGNAL.scripts)];
    watch.jobMs = begun === watch.begun ? watch.jobMs + TICK_MS : 0;
    watch.scriptMs = scripts === watch.scripts && scripts & 1 ? watch.scriptMs + TICK_MS : 0;
    [watch.begun, watch.scripts] = [begun, scripts];
    if (watch.scriptMs >= SCRIPT_KILL_MS) {
      const detail = `a script ran for over ${SCRIPT_TIME_MS / 1000} s, in one builtin, pattern or selector`;
      this.#fail(failedReading("script_timeout", detail));
    } else if (watch.jobMs > this.#owner.timeoutMs)
      this.#fail(failedReading("read_timeout", `not read within ${this.#owner.timeoutMs / 1000} s`));
    else if (watch.jobMs >= STALL_MS && !this.stalled) this.#stall();
  }

  get #current(): number {
    return Math.max(0, (Atomics.load(this.#signals, SIGNAL.begun) - this.#answered - 1) | 0);
  }

  #stall(): void {
    const culprit = this.#jobs[this.#current];
    if (!culprit?.share.shared) return;
    this.stalled = true;
    culprit.share.probation ||= 1;
    Atomics.store(this.#signals, SIGNAL.recalled, 1);
    const others = this.#jobs.filter((job): job is Job => job !== null && job !== culprit);
    this.#jobs = this.#jobs.map((job) => (job === culprit ? job : null));
    this.#owner.onUndone(others);
    this.#owner.onChange(this);
  }

  #fail(reading: Reading): void {
    if (this.ended) return;
    const culprit = this.#jobs[this.#current];
    const jobs = this.#jobs.splice(0).filter((job) => job !== null);
    void this.close();
    if (this.ready) {
      if (culprit) this.#owner.onDone(culprit, reading, Math.max(this.#watch.jobMs, STALL_MS));
      this.#owner.onUndone(jobs.filter((job) => job !== culprit));
    } else {
      const cause = "detail" in reading ? reading.detail : "";
      for (const job of jobs)
        this.#owner.onDone(job, new ReaderError(`cannot start a thread to read pages: ${cause}`), 0);
    }
    this.#owner.onChange(this);
  }
}
