// The figures that an autoscaler needs, for the workers with Chrome and for those without.
import type { ClusterView } from "../../cluster/cluster.ts";
import type { Store } from "../../engine/ports/store.ts";
import { type Demand, matches, workersFor } from "./placement.ts";

export type Pools = Record<"http" | "chrome", { claimable: number; workers: number }>;

const poolOf = (labels: Record<string, string>): keyof Pools => (labels.chrome === "true" ? "chrome" : "http");

export async function measurePools(
  store: Store,
  view: ClusterView,
  demands: Demand[],
  capMs: (host: string) => number,
): Promise<Pools> {
  const pools = { http: { claimable: 0, workers: 0 }, chrome: { claimable: 0, workers: 0 } };
  const [{ drained }, processes] = [await store.halts.read(), await store.processes.list()];
  const alive = new Set(processes.map(({ id }) => id));
  for (const { id, processId, labels } of view.workers)
    if (alive.has(processId) && !drained.has(id)) pools[poolOf(labels)].workers += 1;

  const workersOf = new Map<number, number>();
  for (const { id } of view.workers)
    for (const { runId } of view.assignments.get(id) ?? []) workersOf.set(runId, (workersOf.get(runId) ?? 0) + 1);
  const wanting = demands.filter((run) => wouldTakeMore(run, workersOf.get(run.id) ?? 0, view));
  const counts = await store.runs.claimable(
    wanting.map(({ id }) => id),
    capMs,
  );
  for (const { id, requires } of wanting) pools[poolOf(requires)].claimable += counts.get(id) ?? 0;
  return pools;
}

/**
 * Whether one more worker would get this run. It is assumed to be like an existing one, or to have no labels, with
 * Chrome or without as the run needs.
 */
function wouldTakeMore(run: Demand, assigned: number, { workers }: ClusterView): boolean {
  if (assigned >= workersFor(run, Number.POSITIVE_INFINITY)) return false;
  const chrome = String(poolOf(run.requires) === "chrome");
  return [{ labels: {} }, ...workers].some(({ labels }) => matches({ labels: { ...labels, chrome } }, run));
}
