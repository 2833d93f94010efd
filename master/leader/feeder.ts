import { type IntakeDependencies, feedRun } from "../../engine/intake/feed.ts";
import { aboutRun, messageOf } from "../../engine/log.ts";
import { isWorkable, type Run } from "../../engine/ports/run.ts";
import type { Store } from "../../engine/ports/store.ts";
import { TenantQueue } from "../../engine/crawl/tenant-queue.ts";
import { sleep } from "../../engine/timers.ts";

const LOOK_MS = 500;
/** Of many standing runs, each asks its broker and the store less often, so that together they ask 10 times a second. */
const PATIENCE = { fewRuns: 25, msPerRun: 100, mostMs: 40_000 };

/** Feeds the cluster's standing runs from their intakes until `stop` aborts. It never throws. */
export async function feed(store: Store, intakeDependencies: IntakeDependencies, stop: AbortSignal): Promise<void> {
  // Keyed by task, since its runs share one position at the broker: the next starts only after the last has stopped.
  const fed = new Map<string, { runId: number; over: AbortController }>();
  const patienceMs = (): number | undefined =>
    fed.size > PATIENCE.fewRuns ? Math.min(fed.size * PATIENCE.msPerRun, PATIENCE.mostMs) : undefined;
  const feeding = { turns: new TenantQueue(), patienceMs };
  const logFailure = (error: unknown, about?: object): void =>
    intakeDependencies.log.debug("Cannot feed standing runs just now", { ...about, cause: messageOf(error) });
  /** The list with which `fed` agrees. */
  let lastRuns: readonly Run[] | null = null;
  stop.addEventListener("abort", () => fed.forEach(({ over }) => over.abort()));
  for (; !stop.aborted; await sleep(LOOK_MS, stop)) {
    const runs = await store.runs.unfinished().catch(logFailure);
    if (!runs || runs === lastRuns || stop.aborted) continue;
    lastRuns = runs;
    const standing = runs.filter((run) => !run.local && run.intakes?.length && isWorkable(run.status));
    const ids = new Set(standing.map(({ id }) => id));
    for (const { runId, over } of fed.values()) if (!ids.has(runId)) over.abort();
    for (const run of standing) {
      const key = `${run.tenant}/${run.task}`;
      if (fed.has(key)) continue;
      const over = new AbortController();
      fed.set(key, { runId: run.id, over });
      void feedRun(store, run, intakeDependencies, over.signal, feeding)
        .catch((error: unknown) => logFailure(error, aboutRun(run)))
        .then(() => {
          fed.delete(key);
          lastRuns = null;
        });
    }
  }
}
