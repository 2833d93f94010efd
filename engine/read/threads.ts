// Invariant: no more pages are with the pool than it has threads, so a page's deadline counts only its own reading.
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { Piscina } from "piscina";
import type { Page, Reading } from "../../spider/reading.ts";
import { messageOf } from "../log.ts";
import { failedReading, type PageReader } from "./page-reader.ts";
import type { Assignment, Job } from "./thread.ts";

const READ_TIMEOUT_MS = 10_000;
const HEAP_MB = 1024;
const MAX_THREADS = 8;

/** Threads that read pages for any number of tasks. One that overruns is killed, and its page alone fails. */
export class ReadingThreads {
  readonly #pool: Piscina<Job, Reading | "unknown_reader">;
  readonly #timeoutMs: number;
  readonly #queue: (() => void)[] = [];
  #free: number;
  #lastReaderId = 0;

  private constructor(threads: number, timeoutMs: number) {
    this.#free = threads;
    this.#timeoutMs = timeoutMs;
    this.#pool = new Piscina({
      filename: createRequire(import.meta.url).resolve("#read-thread"),
      minThreads: 1,
      maxThreads: threads,
      idleTimeout: 60_000,
      recordTiming: false,
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MB, maxYoungGenerationSizeMb: 48 },
    });
    // A thread that dies between pages is replaced, and nothing is lost.
    this.#pool.on("error", () => {});
  }

  static start({
    threads = Math.min(availableParallelism(), MAX_THREADS),
    timeoutMs = READ_TIMEOUT_MS,
  } = {}): ReadingThreads {
    return new ReadingThreads(threads, timeoutMs);
  }

  /** Resolves once a thread has loaded its code. */
  async warm(): Promise<void> {
    await this.#pool.run({ readerId: 0 }).catch(() => {});
  }

  readerFor(assignment: Assignment): PageReader {
    const readerId = ++this.#lastReaderId;
    return async (page, signal) => {
      if (this.#free > 0) this.#free -= 1;
      else await new Promise<void>((resolve) => this.#queue.push(resolve));
      try {
        signal.throwIfAborted();
        return await this.#read(readerId, assignment, page);
      } finally {
        const next = this.#queue.shift();
        if (next) next();
        else this.#free += 1;
      }
    };
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }

  async #read(readerId: number, assignment: Assignment, page: Page): Promise<Reading> {
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), this.#timeoutMs);
    try {
      for (let job: Job = { readerId, page }; ; job = { readerId, assignment, page }) {
        const reading = await this.#pool.run(job, { signal: deadline.signal });
        if (reading !== "unknown_reader") return reading;
      }
    } catch (error) {
      if (deadline.signal.aborted) return failedReading("read_timeout", `not read within ${this.#timeoutMs / 1000} s`);
      const tooLarge = (error as NodeJS.ErrnoException).code === "ERR_WORKER_OUT_OF_MEMORY";
      return tooLarge
        ? failedReading("too_large", `needs more than ${HEAP_MB} MB to read`)
        : failedReading("read_error", messageOf(error));
    } finally {
      clearTimeout(timer);
    }
  }
}
