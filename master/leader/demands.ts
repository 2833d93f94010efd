// Which workers each unfinished run needs. Pure functions.
import { ACTIVE, type Run } from "../../engine/ports/run.ts";
import type { Quota } from "../../engine/ports/tenancy.ts";
import { chromeNeed } from "../../spider/fetcher-choice.ts";
import { offlineTask } from "../../spider/task/offline.ts";
import type { Task } from "../../spider/task/task.ts";
import type { Demand } from "./placement.ts";

/** The ids of the runs that must wait because of their tenant's `maxRuns`. The store gives them no requests either. */
export function outOfTurn(runs: readonly Run[], quotas: Map<string, Quota>): Set<number> {
  const waiting = new Set<number>();
  const ahead = new Map<string, number>();
  for (const { id, tenant, status } of runs.toSorted((a, b) => a.turn - b.turn || a.id - b.id)) {
    const maxRuns = quotas.get(tenant)?.maxRuns ?? null;
    if (maxRuns === null || status === "CANCELLING") continue;
    const taken = ahead.get(tenant) ?? 0;
    if (ACTIVE.includes(status) && taken < maxRuns) ahead.set(tenant, taken + 1);
    else waiting.add(id);
  }
  return waiting;
}

/** A run is in a crowd if so many unfinished runs are older, or so many began this soon after it. */
const CROWD = { runs: 50, withinMs: 5000 };

function isInCrowd(runs: readonly Run[], rank: number): boolean {
  const later = runs[rank + CROWD.runs];
  return rank >= CROWD.runs || (later !== undefined && later.createdAt - runs[rank]!.createdAt <= CROWD.withinMs);
}

/**
 * `runs` has the oldest first. A run in a crowd begins on one worker, and spreads when it is no longer small. Otherwise
 * every worker would open each of thousands of runs, and find no work in most of them.
 */
export function demandsOf(
  runs: readonly Run[],
  taskOf: (id: number) => Task | undefined,
  quotas: Map<string, Quota>,
): Demand[] {
  return runs.flatMap(({ id, tenant, seeded, archiveRunId, isSmall }, rank) => {
    const defined = taskOf(id);
    const task = defined && archiveRunId ? offlineTask(defined) : defined;
    if (!seeded || !task) return [];
    const group = quotas.get(tenant)?.workerLabels ?? {};
    const isOneEnough = isSmall && isInCrowd(runs, rank);
    return { id, workers: task.workers, isOneEnough, requires: requirementsOf(task), tenant, group };
  });
}

/** The leader asks again for every run whenever a worker reports its load. */
const knownRequirements = new WeakMap<Task, Record<string, string>>();

/** Every worker has the label `chrome`. Under `auto` any page may turn out to need it. */
function requirementsOf(task: Task): Record<string, string> {
  let requires = knownRequirements.get(task);
  if (!requires) {
    requires = chromeNeed(task) === "never" ? task.requires : { ...task.requires, chrome: "true" };
    knownRequirements.set(task, requires);
  }
  return requires;
}
