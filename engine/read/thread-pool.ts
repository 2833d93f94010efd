import { availableParallelism } from "node:os";
import { ReadingThread, type ThreadOwner } from "./reading-thread.ts";
import { coreMeter, useMeter } from "./cpu-clock.ts";

const JUDGE_MS = 500;
/** The share of its time that a busy thread is at work. */
const BUSY = 0.75;
const LEAST_IDLE_CORES = 0.3;
/** A thread that would get only part of a core is slow to repay its start, so it must be wanted this often in a row. */
const TIMES_BEHIND = 3;
/** A thread has pages ahead, so that it works on while the main thread is in a transaction: more, if they are quick. */
const PAGES_AHEAD = { least: 48, most: 256, ms: 150 };
/** Among tenants it has no more than this much work ahead, which is how long a newcomer waits. */
const AHEAD_MS = 40;
/** A thread gets a copy of each body, so it has few large ones ahead. */
const AHEAD_BYTES = 12 * 1024 * 1024;
/** Threads that may be started, beyond the most, in place of stalled ones. */
const SPARE_THREADS = 1;

/** Starts threads as they are needed, and finds one that has room. */
export class ThreadPool {
  readonly maxSideThreads: number;
  readonly #maxThreads: number;
  readonly #owner: ThreadOwner;
  readonly #threads = new Set<ReadingThread>();
  readonly #sideThreads = new Set<ReadingThread>();
  readonly #mainUse = useMeter(performance);
  readonly #coresInUse = coreMeter();
  #judgedAt = 0;
  #timesBehind = 0;

  constructor(maxThreads: number, owner: ThreadOwner) {
    this.#maxThreads = maxThreads;
    this.maxSideThreads = Math.max(1, maxThreads - 1);
    this.#owner = owner;
  }

  get all(): ReadingThread[] {
    return [...this.#threads, ...this.#sideThreads];
  }

  start(): void {
    this.#spawn(this.#threads);
  }

  /** Ends the threads that have nothing to do, which is the only way to get their heaps back. */
  shed(): void {
    for (const thread of this.all) {
      if (thread.load > 0 || !thread.ready) continue;
      this.drop(thread);
      void thread.close();
    }
  }

  /** Another thread costs seconds of compiling and its own heap, so it starts only when the others hold the crawl back. */
  #needsAnother(threads: ReadingThread[]): boolean {
    if (threads.length === 0) return this.#threads.size < this.#maxThreads + SPARE_THREADS;
    if (this.#threads.size >= this.#maxThreads || performance.now() - this.#judgedAt < JUDGE_MS) return false;
    this.#judgedAt = performance.now();
    const [main, others] = [this.#mainUse(), threads.map((thread) => thread.use())];
    const idleCores = availableParallelism() - this.#coresInUse();
    const isBehind = others.every((use) => use > BUSY) && threads.every((thread) => thread.ready && thread.load > 1);
    if (threads.length + 1 < availableParallelism()) return isBehind;
    // While code is new, a thread is slow and the compiler fills the other cores. One more thread would only add to that.
    this.#timesBehind = isBehind && main < BUSY && idleCores > LEAST_IDLE_CORES ? this.#timesBehind + 1 : 0;
    return this.#timesBehind >= TIMES_BEHIND;
  }

  freest(shared: boolean): ReadingThread | undefined {
    const threads = [...this.#threads].filter((thread) => !thread.stalled);
    if (this.#needsAnother(threads)) threads.push(this.#spawn(this.#threads));
    const cost = (thread: ReadingThread): number => thread.load + (thread.ready ? 0 : PAGES_AHEAD.most - 1);
    let best: ReadingThread | undefined;
    for (const thread of threads) {
      const hasEnough = thread.aheadBytes > AHEAD_BYTES || (shared && thread.aheadMs > AHEAD_MS);
      const room = thread.aheadMs < PAGES_AHEAD.ms ? PAGES_AHEAD.most : PAGES_AHEAD.least;
      const full = thread.load >= room || (thread.load > 1 && hasEnough);
      if (!full && (!best || cost(thread) < cost(best))) best = thread;
    }
    // A thread that is still starting gets one page, unless it is the only one.
    return best && (best.ready || best.load === 0 || threads.length === 1) ? best : undefined;
  }

  idleSideThread(): ReadingThread | undefined {
    const idle = [...this.#sideThreads].find((thread) => thread.load === 0);
    return idle ?? (this.#sideThreads.size < this.maxSideThreads ? this.#spawn(this.#sideThreads) : undefined);
  }

  #spawn(group: Set<ReadingThread>): ReadingThread {
    const thread = new ReadingThread(this.#owner);
    group.add(thread);
    return thread;
  }

  drop(thread: ReadingThread): void {
    this.#threads.delete(thread);
    this.#sideThreads.delete(thread);
  }
}
