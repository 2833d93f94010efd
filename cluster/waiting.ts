import { setTimeout as sleep } from "node:timers/promises";

/** Resolves after `delayMs`, or as soon as `until` aborts. */
export async function pause(delayMs: number, until: AbortSignal): Promise<void> {
  await sleep(Math.max(0, delayMs), undefined, { signal: until }).catch(() => {});
}

/** Resolves when `work` has settled either way, or after `limitMs`. */
export async function waitAtMost(limitMs: number, work: Promise<unknown>): Promise<void> {
  const over = new AbortController();
  await Promise.race([work.catch(() => {}), pause(limitMs, over.signal)]);
  over.abort();
}

export function whenAborted(signal: AbortSignal): Promise<void> {
  if (signal.aborted) return Promise.resolve();
  return new Promise((resolve) => signal.addEventListener("abort", () => resolve(), { once: true }));
}
