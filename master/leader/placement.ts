// Which worker works on which run, as a pure function.
import { hasAll, worksFor } from "../../cluster/cluster.ts";

export type Strategy = "least_payload" | "round_robin" | "weighted";

export interface Demand {
  id: number;
  /** Null for all that match. */
  workers: number | null;
  /** It gets only one of them for now. */
  isOneEnough?: boolean;
  requires: Record<string, string>;
  tenant: string;
  /** The labels of the tenant's workers. They are asked for as well, whatever `requires` says. */
  group: Record<string, string>;
}

export interface PlacementCandidate {
  id: string;
  labels: Record<string, string>;
  capacity: number;
  /** From its last heartbeat. */
  load?: { maxBrowsers?: number; freeBrowsers?: number } | null;
}

/** Run ids by worker id. */
export type Placement = Map<string, number[]>;

export interface PlacementOptions {
  /** The most that one worker takes. */
  maxRuns?: number;
  /** How far apart the ids of consecutive runs are. */
  idStep?: number;
}

/** Gives every run as many matching workers as it may have. Applied to its own result, it changes nothing. */
export function place(
  runs: Demand[],
  candidates: PlacementCandidate[],
  current: Placement,
  strategy: Strategy,
  { maxRuns = Number.POSITIVE_INFINITY, idStep = 1 }: PlacementOptions = {},
): Placement {
  const workers = candidates.toSorted((a, b) => (a.id < b.id ? -1 : 1));
  const held = new Map(workers.map((worker) => [worker, new Set<Demand>()]));
  if (strategy === "least_payload") byPayload(runs, held, current, maxRuns);
  else inTurn(runs, held, strategy === "weighted" ? weightedRing(workers) : workers, maxRuns, idStep);
  return new Map([...held].map(([worker, own]) => [worker.id, [...own].map(({ id }) => id).sort((a, b) => a - b)]));
}

type Held = Map<PlacementCandidate, Set<Demand>>;

const hasRoom = (held: Held, worker: PlacementCandidate, maxRuns: number): boolean => held.get(worker)!.size < maxRuns;

export const workersFor = (run: Demand, all: number): number => (run.isOneEnough ? 1 : (run.workers ?? all));

export function matches({ labels }: Pick<PlacementCandidate, "labels">, run: Demand): boolean {
  return worksFor(labels, run) && hasAll(labels, run.requires);
}

const needsBrowser = (run: Demand): boolean => run.requires.chrome === "true";

/**
 * Keeps the current assignments, adds missing ones on the least loaded workers, and then moves runs while that evens the payloads. For a run
 * that needs Chrome, free browsers count before the payload.
 */
function byPayload(runs: Demand[], held: Held, current: Placement, maxRuns: number): void {
  const payload = (worker: PlacementCandidate, more: number): number =>
    ((held.get(worker)?.size ?? 0) + more) / worker.capacity;
  const withChrome = new Map<PlacementCandidate, number>();
  const chromeRuns = (worker: PlacementCandidate): number => withChrome.get(worker) ?? 0;
  const hold = (worker: PlacementCandidate, run: Demand, change: 1 | -1): void => {
    held.get(worker)?.[change > 0 ? "add" : "delete"](run);
    if (needsBrowser(run)) withChrome.set(worker, chromeRuns(worker) + change);
  };
  const maxBrowsers = ({ load }: PlacementCandidate): number => load?.maxBrowsers ?? Number.MAX_SAFE_INTEGER;
  // A heartbeat lags behind the assignments, so each run counts for a browser even before it has one.
  const free = (worker: PlacementCandidate): number =>
    Math.max(0, Math.min(worker.load?.freeBrowsers ?? 1, maxBrowsers(worker) - chromeRuns(worker)));
  /** Runs for each browser, where they have to share. It is very high for a worker whose Chrome does not start. */
  const crowding = (worker: PlacementCandidate, more: number): number =>
    Math.max(1, (chromeRuns(worker) + more) / Math.max(maxBrowsers(worker), 1e-6));
  const byLoad = (a: PlacementCandidate, b: PlacementCandidate): number => payload(a, 1) - payload(b, 1);
  const byBrowsers = (a: PlacementCandidate, b: PlacementCandidate): number =>
    Math.sign(free(b)) - Math.sign(free(a)) || crowding(a, 1) - crowding(b, 1) || byLoad(a, b) || free(b) - free(a);
  const isBetter = (run: Demand, from: PlacementCandidate, to: PlacementCandidate): boolean => {
    const evens = payload(to, 1) < payload(from, 0);
    if (!needsBrowser(run)) return evens;
    // A worker that is busy is no reason to leave it: the run would make the next one busy, and move for ever.
    return (evens && free(to) > 0) || (to.load?.maxBrowsers !== undefined && crowding(to, 1) < crowding(from, 0));
  };
  const bestFor = (run: Demand): PlacementCandidate | undefined =>
    [...held.keys()]
      .filter((worker) => !held.get(worker)?.has(run) && hasRoom(held, worker, maxRuns) && matches(worker, run))
      .sort(needsBrowser(run) ? byBrowsers : byLoad)[0];

  const missing = new Map(runs.map((run) => [run, workersFor(run, held.size)]));
  const give = (worker: PlacementCandidate, run: Demand): void => {
    hold(worker, run, 1);
    missing.set(run, (missing.get(run) ?? 0) - 1);
  };
  for (const worker of held.keys()) {
    const has = new Set(current.get(worker.id));
    for (const run of runs) if (has.has(run.id) && matches(worker, run) && missing.get(run)) give(worker, run);
  }
  for (const run of runs) {
    for (let worker; missing.get(run) && (worker = bestFor(run)); ) give(worker, run);
  }

  // Each move lowers the higher of two crowdings, or raises none and lowers the higher of two payloads, so the moves end.
  const moveOne = (): boolean => {
    for (const [from, own] of [...held].sort(([a], [b]) => payload(b, 0) - payload(a, 0))) {
      for (const run of own) {
        // A run that every worker has cannot move.
        if (workersFor(run, held.size) >= held.size) continue;
        const to = bestFor(run);
        if (!to || !isBetter(run, from, to)) continue;
        hold(from, run, -1);
        hold(to, run, 1);
        return true;
      }
    }
    return false;
  };
  while (moveOne());
}

/** A run's id gives its turn in the ring, so a run moves only when the workers change. */
function inTurn(runs: Demand[], held: Held, ring: PlacementCandidate[], maxRuns: number, idStep: number): void {
  for (const run of runs) {
    const matching = ring.filter((worker) => hasRoom(held, worker, maxRuns) && matches(worker, run));
    const first = Math.floor(run.id / idStep) % matching.length;
    const order = new Set([...matching.slice(first), ...matching.slice(0, first)]);
    for (const worker of [...order].slice(0, workersFor(run, order.size))) held.get(worker)?.add(run);
  }
}

/** Each worker as often as its capacity, in lowest terms, spread evenly. */
function weightedRing(workers: PlacementCandidate[]): PlacementCandidate[] {
  const gcd = (a: number, b: number): number => (b === 0 ? a : gcd(b, a % b));
  const unit = workers.reduce((divisor, { capacity }) => gcd(divisor, capacity), 0);
  return workers
    .flatMap((worker) =>
      Array.from({ length: worker.capacity / unit }, (_, turn) => ({ worker, at: (turn + 0.5) / worker.capacity })),
    )
    .sort((a, b) => a.at - b.at)
    .map(({ worker }) => worker);
}
