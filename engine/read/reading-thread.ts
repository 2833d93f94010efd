// Invariant: the thread is working on the first of its jobs, so that is the one to blame when it overruns or dies.
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import type { Page, Reading } from "../../spider/reading.ts";
import { unpack } from "./packed.ts";
import { failedReading } from "./page-reader.ts";
import type { Assignment, Order, Reply } from "./thread.ts";

export interface Job {
  readerId: number;
  assignment: Assignment;
  page: Page;
  signal: AbortSignal;
  done: (reading: Reading) => void;
}

export interface ThreadOwner {
  timeoutMs: number;
  /** The thread has started or finished a job. */
  onProgress(): void;
  /** The thread is gone, and these jobs were not begun. */
  onEnd(thread: ReadingThread, unbegun: Job[]): void;
}

const HEAP_MB = 1024;
/** The deadline is counted in ticks, so that time in which the whole process was frozen counts as one. */
const TICKS = 20;

export class ReadingThread {
  ready = false;
  readonly #owner: ThreadOwner;
  readonly #worker: Worker;
  readonly #clock: NodeJS.Timeout;
  readonly #readers = new Set<number>();
  readonly #jobs: Job[] = [];
  #ticks = 0;
  #ended = false;

  constructor(owner: ThreadOwner) {
    this.#owner = owner;
    this.#worker = new Worker(createRequire(import.meta.url).resolve("#read-thread"), {
      // Such flags as --input-type are meant for the program that uses the library, and stop a thread from starting.
      execArgv: process.execArgv.filter((flag) =>
        /^--(import=|require=|experimental-|no-warnings|cpu-prof)/.test(flag),
      ),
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
    this.#worker.postMessage(order);
  }

  #receive(reply: Reply): void {
    if (this.#ended) return;
    this.#ticks = 0;
    if (reply === "ready") this.ready = true;
    else this.#jobs.shift()?.done(unpack(reply));
    this.#owner.onProgress();
  }

  #tick(): void {
    if (!this.ready || this.#jobs.length === 0 || ++this.#ticks <= TICKS) return;
    this.#fail(failedReading("read_timeout", `not read within ${this.#owner.timeoutMs / 1000} s`));
  }

  #fail(reading: Reading): void {
    if (this.#ended) return;
    void this.close();
    this.#jobs.shift()?.done(reading);
    this.#owner.onEnd(this, this.#jobs.splice(0));
  }
}
