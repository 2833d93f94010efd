// Invariant: requests and idle connections together leave a reserve of the process's file descriptors for the store,
// threads, name look-ups, Chrome and sinks.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

/** The reserve is a quarter of what is free. It is at least this many, unless that would be over two thirds. */
const MIN_RESERVE = 96;
/** Enough for the hosts that one process can keep busy at a request a second each. */
const MAX_IDLE = 2048;
/** After a shortage nothing starts for this long, and further failures count as the same shortage. */
const PAUSE_MS = 250;
/** A budget that was cut doubles in this time, until it is whole again. */
const DOUBLING_MS = 1500;

/**
 * How many requests the crawls of one process may have under way. Other code in the process, or other processes, can
 * still use up descriptors or local ports. The budget is then halved, and grows back.
 */
export class DescriptorBudget {
  /** The idle connections of all fetchers. Each fetcher counts its own in and out. */
  idle = 0;
  readonly #fullSize: number;
  #used = 0;
  #cut = { to: Number.POSITIVE_INFINITY, at: Number.NEGATIVE_INFINITY };
  #paused = false;
  /** In the order in which they were refused. */
  readonly #waiting = new Set<() => void>();

  /** `free` is how many more descriptors the process may open. */
  constructor(free: number) {
    const forSockets = Math.min(free * 0.75, Math.max(free - MIN_RESERVE, free / 3));
    this.#fullSize = Math.max(1, Math.floor((forSockets * 2) / 3));
  }

  get size(): number {
    const { to, at } = this.#cut;
    if (to >= this.#fullSize) return this.#fullSize;
    return Math.min(Math.floor(to * 2 ** ((performance.now() - at) / DOUBLING_MS)), this.#fullSize);
  }

  get hasTooManyIdle(): boolean {
    return this.idle > Math.min(this.size / 2, MAX_IDLE);
  }

  /** Whether a request may start. If not, `wake` is called once when it is worth asking again. */
  hasRoom(wake: () => void): boolean {
    if (this.#isOpen) return true;
    this.#waiting.add(wake);
    return false;
  }

  take(count: number): void {
    this.#used += count;
  }

  release(count: number): void {
    this.#used -= count;
    this.#wake();
  }

  /** Called when a request has failed for want of descriptors or ports, before it releases its own. */
  reportShortage(): void {
    if (this.#paused) return;
    this.#paused = true;
    this.#cut = { to: Math.max(1, Math.min(this.#used, this.size) / 2), at: performance.now() };
    setTimeout(() => {
      this.#paused = false;
      this.#wake();
    }, PAUSE_MS).unref();
  }

  /** `time` is by `performance.now()`. */
  hadShortageSince(time: number): boolean {
    return this.#cut.at + PAUSE_MS >= time;
  }

  get #isOpen(): boolean {
    return !this.#paused && this.#used < this.size;
  }

  /** A crawl that is refused again goes to the back, so crawls take turns. */
  #wake(): void {
    for (const wake of this.#waiting) {
      if (!this.#isOpen) return;
      this.#waiting.delete(wake);
      wake();
    }
  }
}

let budget: DescriptorBudget | undefined;

/** The limit is the process's, so all its crawls and fetchers share one budget. */
export function processDescriptors(): DescriptorBudget {
  return (budget ??= new DescriptorBudget(freeDescriptors()));
}

/** Node tells the limit only in `process.report`, which may block on a name look-up for every open socket. */
function freeDescriptors(): number {
  if (process.platform === "win32") return Number.POSITIVE_INFINITY;
  try {
    const limit =
      process.platform === "linux"
        ? /^Max open files +(\d+)/m.exec(readFileSync("/proc/self/limits", "utf8"))?.[1]
        : spawnSync("/bin/sh", ["-c", "ulimit -n"], { encoding: "utf8" }).stdout;
    return (Number(limit) || Number.POSITIVE_INFINITY) - readdirSync("/dev/fd").length;
  } catch {
    // The first shortage then sets the size.
    return Number.POSITIVE_INFINITY;
  }
}
