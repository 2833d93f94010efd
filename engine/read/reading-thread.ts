// Invariant: the thread works on its jobs in order and counts those it has begun, so the last of them is the one to
// blame when it overruns or dies.
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import type { Page, Reading } from "../../spider/reading.ts";
import { unpack } from "./packed.ts";
import { failedReading, ReaderError } from "./page-reader.ts";
import type { Assignment, Order, Reply } from "./thread.ts";
import { useMeter } from "./use-meter.ts";

export interface Job {
  readerId: number;
  assignment: Assignment;
  page: Page;
  signal: AbortSignal;
  done: (reading: Reading) => void;
  fail: (error: ReaderError) => void;
}

export interface ThreadOwner {
  timeoutMs: number;
  /** The thread has started or finished a job. */
  onProgress(): void;
  /** The thread is gone, and these jobs are to be done by another. */
  onEnd(thread: ReadingThread, undone: Job[]): void;
}

const HEAP_MB = 1024;
/** The deadline is counted in ticks, so that time in which the whole process was frozen counts as one. */
const TICKS = 20;

export class ReadingThread {
  ready = false;
  /** The share of the time since the last call that it was at work. */
  readonly use: () => number;
  readonly #owner: ThreadOwner;
  readonly #worker: Worker;
  readonly #clock: NodeJS.Timeout;
  readonly #readers = new Set<number>();
  readonly #jobs: Job[] = [];
  readonly #begun = new Int32Array(new SharedArrayBuffer(4));
  #answered = 0;
  readonly #orders: Order[] = [];
  #watch = { begun: 0, ticks: 0 };
  #ended = false;

  constructor(owner: ThreadOwner) {
    this.#owner = owner;
    this.#worker = new Worker(createRequire(import.meta.url).resolve("#read-thread"), {
      // Such flags as --input-type are meant for the program that uses the library, and stop a thread from starting.
      execArgv: process.execArgv.filter((flag) =>
        /^--(import=|require=|experimental-|no-warnings|cpu-prof)/.test(flag),
      ),
      workerData: this.#begun,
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
    this.#clock = setInterval(() => this.#tick(), owner.timeoutMs / TICKS);
  }

  get load(): number {
    return this.#jobs.length;
  }

  give(job: Job): void {
    const { readerId, assignment, page } = job;
    this.#jobs.push(job);
    this.#order(this.#readers.has(readerId) ? { readerId, page } : { readerId, assignment, page });
    this.#readers.add(readerId);
  }

  forget(readerId: number): void {
    if (this.#readers.delete(readerId)) this.#order({ readerId });
  }

  async close(): Promise<void> {
    this.#ended = true;
    clearInterval(this.#clock);
    await this.#worker.terminate();
  }

  #order(order: Order): void {
    if (this.#orders.push(order) === 1) setImmediate(() => this.#worker.postMessage(this.#orders.splice(0)));
  }

  #receive(reply: Reply): void {
    if (this.#ended) return;
    if (reply === "ready") this.ready = true;
    else {
      this.#answered = (this.#answered + reply.length) | 0;
      for (const packed of reply) this.#jobs.shift()?.done(unpack(packed));
    }
    this.#watch.ticks = 0;
    this.#owner.onProgress();
  }

  #tick(): void {
    const begun = Atomics.load(this.#begun, 0);
    if (begun !== this.#watch.begun) this.#watch = { begun, ticks: 0 };
    if (!this.ready || this.#jobs.length === 0 || ++this.#watch.ticks <= TICKS) return;
    this.#fail(failedReading("read_timeout", `not read within ${this.#owner.timeoutMs / 1000} s`));
  }

  #fail(reading: Reading): void {
    if (this.#ended) return;
    const culprit = Math.max(0, (Atomics.load(this.#begun, 0) - this.#answered - 1) | 0);
    void this.close();
    if (!this.ready) {
      const error = new ReaderError(
        `cannot start a thread to read pages: ${"detail" in reading ? reading.detail : ""}`,
      );
      for (const job of this.#jobs.splice(0)) job.fail(error);
    }
    this.#jobs.splice(culprit, 1)[0]?.done(reading);
    this.#owner.onEnd(this, this.#jobs.splice(0));
  }
}
