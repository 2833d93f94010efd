import { setTimeout } from "node:timers/promises";

/** Ends early, and quietly, when the signal aborts. */
export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  await setTimeout(ms, undefined, { signal }).catch(() => {});
}

/** A reason for aborts that are routine. Without one, each makes an error with a stack trace. */
export const OVER = new DOMException("This operation was aborted", "AbortError");

const watchers = new WeakMap<AbortSignal, Set<() => void>>();

/**
 * Calls `act` when the signal aborts, unless the function that it returns is called first. A signal's own list of
 * listeners is searched at each change, which is slow with hundreds of requests in hand.
 */
export function onAbort(signal: AbortSignal, act: () => void): () => void {
  let acts = watchers.get(signal);
  if (!acts) {
    const fresh = new Set<() => void>();
    signal.addEventListener("abort", () => fresh.forEach((each) => each()));
    watchers.set(signal, (acts = fresh));
  }
  acts.add(act);
  return () => acts.delete(act);
}

/** Stops waiting for `work` when the signal aborts, whether or not the work heeds it. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T | "aborted"> {
  return new Promise((resolve, reject) => {
    if (signal.aborted) resolve("aborted");
    const forget = onAbort(signal, () => resolve("aborted"));
    void work.then(resolve, reject).then(forget);
  });
}

/** A sleep that others can cut short. A call that comes while nobody sleeps shortens the next sleep. */
export class Alarm {
  #ringAt = Number.POSITIVE_INFINITY;
  #sleeper: (() => void) | null = null;
  #timer: NodeJS.Timeout | undefined;

  ringWithin(ms: number): void {
    const at = performance.now() + ms;
    if (at >= this.#ringAt) return;
    this.#ringAt = at;
    this.#arm();
  }

  /** Always lets the event loop turn once. */
  sleep(ms: number): Promise<void> {
    return new Promise((resolve) => {
      this.#ringAt = Math.min(this.#ringAt, performance.now() + ms);
      this.#sleeper = resolve;
      this.#arm();
    });
  }

  #arm(): void {
    const sleeper = this.#sleeper;
    if (!sleeper) return;
    const ring = (): void => {
      if (this.#sleeper !== sleeper) return;
      [this.#sleeper, this.#ringAt] = [null, Number.POSITIVE_INFINITY];
      sleeper();
    };
    clearTimeout(this.#timer);
    const ms = this.#ringAt - performance.now();
    if (ms < 1) setImmediate(ring);
    else this.#timer = globalThis.setTimeout(ring, ms);
  }
}
