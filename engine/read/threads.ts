import { availableParallelism } from "node:os";
import { failedReading, type PageReader } from "./page-reader.ts";
import { type Job, ReadingThread, type ThreadOwner } from "./reading-thread.ts";
import type { Assignment } from "./thread.ts";
import { useMeter } from "./use-meter.ts";

const READ_TIMEOUT_MS = 10_000;
const MAX_THREADS = 8;
const JUDGE_MS = 500;
/** The share of its time that a busy thread is at work. */
const BUSY = 0.75;
/** A thread has this many pages ahead, so that it works on while the main thread is in a transaction. */
const PAGES_PER_THREAD = 48;

/** Threads that read pages for any number of tasks. One that overruns is killed, and its page alone fails. */
export class ReadingThreads {
  /** Resolves once a thread has loaded its code. */
  readonly warm: Promise<void>;
  readonly #owner: ThreadOwner;
  readonly #maxThreads: number;
  readonly #threads = new Set<ReadingThread>();
  readonly #queue: Job[] = [];
  readonly #mainUse = useMeter(performance);
  #judgedAt = 0;
  #lastReaderId = 0;

  private constructor(maxThreads: number, timeoutMs: number) {
    let onWarm = (): void => {};
    this.warm = new Promise((resolve) => (onWarm = resolve));
    this.#maxThreads = maxThreads;
    this.#owner = {
      timeoutMs,
      onProgress: () => {
        onWarm();
        this.#deal();
      },
      onEnd: (thread, undone) => {
        this.#threads.delete(thread);
        this.#queue.unshift(...undone);
        this.#owner.onProgress();
      },
    };
  }

  static start({
    threads = Math.min(availableParallelism(), MAX_THREADS),
    timeoutMs = READ_TIMEOUT_MS,
  } = {}): ReadingThreads {
    const pool = new ReadingThreads(threads, timeoutMs);
    pool.#spawn();
    return pool;
  }

  /** The threads keep the task's compiled rules until `until` aborts. */
  readerFor(assignment: Assignment, until?: AbortSignal): PageReader {
    const readerId = ++this.#lastReaderId;
    until?.addEventListener("abort", () => {
      for (const thread of this.#threads) thread.forget(readerId);
    });
    return (page, signal) =>
      new Promise((done, fail) => {
        this.#queue.push({ readerId, assignment, page, signal, done, fail });
        this.#deal();
      });
  }

  /** Ends the threads that have nothing to do, which is the only way to get their heaps back. */
  shed(): void {
    for (const thread of this.#threads) {
      if (thread.load > 0 || !thread.ready) continue;
      this.#threads.delete(thread);
      void thread.close();
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#threads].map((thread) => thread.close()));
  }

  #deal(): void {
    for (let job = this.#queue[0]; job; job = this.#queue[0]) {
      if (job.signal.aborted) job.done(failedReading("read_error", "the crawl has stopped"));
      else {
        const thread = this.#freest();
        if (thread.load >= PAGES_PER_THREAD) return;
        thread.give(job);
      }
      this.#queue.shift();
    }
  }

  /** Another thread costs seconds of compiling and its own heap, so it starts only when the others hold the crawl back. */
  #needsAnother(threads: ReadingThread[]): boolean {
    if (threads.length === 0) return true;
    if (threads.length >= this.#maxThreads || performance.now() - this.#judgedAt < JUDGE_MS) return false;
    this.#judgedAt = performance.now();
    const [main, others] = [this.#mainUse(), threads.map((thread) => thread.use())];
    const hasCore = threads.length + 1 < availableParallelism() || main < BUSY;
    return hasCore && others.every((use) => use > BUSY) && threads.every((thread) => thread.ready && thread.load > 1);
  }

  #freest(): ReadingThread {
    const threads = [...this.#threads];
    if (this.#needsAnother(threads)) threads.push(this.#spawn());
    const cost = (thread: ReadingThread): number => thread.load + (thread.ready ? 0 : PAGES_PER_THREAD - 1);
    return threads.reduce((best, thread) => (cost(thread) < cost(best) ? thread : best));
  }

  #spawn(): ReadingThread {
    const thread = new ReadingThread(this.#owner);
    this.#threads.add(thread);
    return thread;
  }
}
