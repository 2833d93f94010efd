// Invariant: it keeps nothing that it cannot read again from the store and the cluster, so any master can take over.
import { setImmediate } from "node:timers/promises";
import type { ClusterView, Resource, Term } from "../../cluster/cluster.ts";
import { aboutRun, type Log, messageOf } from "../../engine/log.ts";
import type { Run, RunChange } from "../../engine/ports/run.ts";
import { seedRun } from "../../engine/crawl/seeding.ts";
import type { Store } from "../../engine/ports/store.ts";
import type { Quota } from "../../engine/ports/tenancy.ts";
import { GONE_AFTER_MS } from "../../engine/ports/processes.ts";
import { StateError } from "../../engine/ports/errors.ts";
import { TenantQueue } from "../../engine/crawl/tenant-queue.ts";
import { ViewQueue } from "../../engine/crawl/view-queue.ts";
import { InputError } from "../../spider/input-error.ts";
import { parseOnNode } from "../../spider/offload/parse.ts";
import type { Task } from "../../spider/task/task.ts";
import { type EntryChanges, entryChanges, MAX_RUNS_PER_WORKER, WriteBudget } from "./assignments.ts";
import { demandsOf, outOfTurn } from "./demands.ts";
import { type Demand, place, type Strategy } from "./placement.ts";

/** Workers that are registering again, as after a wipe of etcd, get this long before a run is said to lack them. */
const UNASSIGN_AFTER_MS = 2000;
/** A worker's first claim calls a run RUNNING too. Where more than `runs` start together, that gets so long to do it. */
const CROWD = { runs: 25, patienceMs: 10_000 };
const READS_AT_ONCE = 100;

export interface ReconcilerOptions {
  /** Fenced by this term's epoch. */
  store: Store;
  term: Term;
  strategy: Strategy;
  /** By default one of its own. */
  views?: ViewQueue;
  log: Log;
  /** Asks for another round soon. */
  wake: () => void;
}

interface KnownRun {
  task: Task;
  seeding: boolean;
  /** When it was first found among a plan's `starting`, and among its `unplaced`. */
  startingAt?: number;
  unplacedAt?: number;
}

interface OpenRuns {
  /** Null if a run is left out of `runs` only because its task is still being read. */
  madeFrom: readonly Run[] | null;
  runs: Run[];
  pending: Run[];
  tenants: string[];
}

interface Plan {
  /** The runs that must wait for a place among their tenant's. */
  waiting: Set<number>;
  /** The runs that get workers, and are not yet called RUNNING. */
  starting: Run[];
  /** The runs that get no worker. */
  unplaced: Run[];
  changes: EntryChanges;
}

/** Brings assignments and run states in line with the runs and workers that there are. */
export class Reconciler {
  /** What the runs asked of the workers in the last round. */
  demands: Demand[] | null = null;
  readonly #options: ReconcilerOptions;
  readonly #runs = new Map<number, KnownRun>();
  readonly #parsing = new Set<number>();
  /** Worker ids by process, for those that have been seen in this term. */
  readonly #seen = new Map<string, string>();
  /**
   * The leader's writes are serial, so each tenant may queue one batch of seeds at a time, however many runs it has.
   */
  readonly #seeding = new TenantQueue();
  #views: ViewQueue | undefined;
  readonly #writes = new WriteBudget();
  /** What follows from the store's last list of runs, which is the same object until a run changes. */
  #open: OpenRuns | undefined;
  /** The last round's plan, with all that it was made from. */
  #plan: (Plan & { view: ClusterView; runs: Run[]; rest: string }) | undefined;

  constructor(options: ReconcilerOptions) {
    this.#options = options;
  }

  /** Does one round. Returns whether it changed the assignments. */
  async reconcile(view: ClusterView): Promise<boolean> {
    const { store } = this.#options;
    const { runs, pending, tenants: names } = (this.#open = await this.#openRuns());
    const silence = new Map((await store.processes.list()).map(({ id, silentMs }) => [id, silentMs]));
    await this.#forgetDeadWorkers(view, silence);
    for (const run of pending) this.#seed(run);

    // The store's heartbeat counts too: it lapses sooner than a long registration, and when a worker loses the store.
    const alive = view.workers.filter(({ processId }) => silence.has(processId));
    const { drained } = await store.halts.read();
    const able = alive.filter(({ id, load }) => !drained.has(id) && !load?.throttled);
    const tenants = await store.tenants.named(names);
    const quotas = new Map(tenants.map(({ name, quota }) => [name, quota]));
    const rest = JSON.stringify([view.workers.map(({ id }) => id), able.map(placedBy), [...quotas], this.#runs.size]);
    const last = this.#plan;
    // Most rounds find nothing new, and placing thousands of runs is dear.
    const plan =
      last?.rest === rest && areAssignedAlike(last.view, view) && arePlacedAlike(last.runs, runs)
        ? Object.assign(last, { view, runs })
        : { view, rest, runs, ...this.#place(runs, view, able, quotas) };
    this.#plan = plan;
    const isWritten = plan.changes.size === 0 || (await this.#publish(view, plan.changes, runs));
    if (isWritten) await this.#updateStates(plan);
    return isWritten && plan.changes.size > 0;
  }

  #place(runs: Run[], view: ClusterView, able: ClusterView["workers"], quotas: Map<string, Quota>): Plan {
    const waiting = outOfTurn(runs, quotas);
    const wanting = runs.filter(({ id }) => !waiting.has(id));
    this.demands = demandsOf(wanting, (id) => this.#runs.get(id)?.task, quotas);
    const current = new Map([...view.assignments].map(([id, resources]) => [id, resources.map(({ runId }) => runId)]));
    const { strategy, store } = this.#options;
    const options = { maxRuns: MAX_RUNS_PER_WORKER, idStep: store.idStep };
    const placement = place(this.demands, able, current, strategy, options);
    const changes = entryChanges(view, placement, new Map(runs.map((run) => [run.id, run])));
    const assigned = new Set([...placement.values()].flat());
    for (const [id, known] of this.#runs) if (assigned.has(id)) known.unplacedAt = undefined;
    const starting = runs.filter(({ id, status }) => status === "SCHEDULING" && assigned.has(id));
    return { waiting, starting, unplaced: runs.filter(({ id }) => !assigned.has(id)), changes };
  }

  async #openRuns(): Promise<OpenRuns> {
    const all = await this.#options.store.runs.unfinished();
    if (all === this.#open?.madeFrom) return this.#open;
    const runs = all.filter((run) => !run.local);
    const ids = new Set(runs.map(({ id }) => id));
    for (const id of this.#runs.keys()) if (!ids.has(id)) this.#runs.delete(id);
    const unknown = runs.filter(({ id }) => !this.#runs.has(id) && !this.#parsing.has(id));
    while (unknown.length) await Promise.all(unknown.splice(0, READS_AT_ONCE).map((run) => this.#readTask(run)));
    const ready = runs.filter(({ id }) => !this.#parsing.has(id));
    return {
      madeFrom: ready.length === runs.length ? all : null,
      runs: ready,
      pending: ready.filter(({ status }) => status === "PENDING"),
      tenants: [...new Set(ready.map(({ tenant }) => tenant))],
    };
  }

  async #readTask(run: Run): Promise<void> {
    const { store, log } = this.#options;
    const definition = await unlessDeleted(store.runs.definition(run.id));
    if (!definition) return;
    this.#parsing.add(run.id);
    const parsed = parseOnNode(definition)
      .then((task) => void this.#runs.set(run.id, { task, seeding: false }))
      // A newer master may have accepted it. It must not hold up the others.
      .catch((error) =>
        log.debug("This master cannot read a run's task", { ...aboutRun(run), cause: messageOf(error) }),
      )
      .finally(() => this.#parsing.delete(run.id));
    // A large task joins a later round.
    await Promise.race([parsed, setImmediate()]);
  }

  async #forgetDeadWorkers({ workers }: ClusterView, silence: Map<string, number>): Promise<void> {
    const { store, log } = this.#options;
    for (const { processId, id } of workers) this.#seen.set(processId, id);
    for (const [processId, id] of this.#seen) {
      if (workers.some((worker) => worker.processId === processId)) continue;
      if ((silence.get(processId) ?? Number.POSITIVE_INFINITY) < GONE_AFTER_MS) continue;
      await store.processes.forget({ id: processId });
      this.#seen.delete(processId);
      log.info("A worker has gone", { worker: id });
    }
  }

  /** In the background, since a run may have millions of seeds. */
  #seed(run: Run): void {
    const { store, term, log, wake } = this.#options;
    const known = this.#runs.get(run.id);
    if (!known || known.seeding) return;
    known.seeding = true;
    this.#views ??= this.#options.views ?? new ViewQueue(store, log, term.signal);
    seedRun(store, run, known.task, log, term.signal, { turns: this.#seeding, views: this.#views })
      .catch((error) =>
        error instanceof InputError ? store.runs.change(run.id, "fail", error.message) : Promise.reject(error),
      )
      .then(wake, (error) => {
        known.seeding = false;
        if (!(error instanceof StateError))
          log.warn("Could not load a run's seeds yet", { ...aboutRun(run), cause: messageOf(error) });
      });
  }

  /** Returns false if the changes have to wait. */
  async #publish({ assignments }: ClusterView, changes: EntryChanges, runs: Run[]): Promise<boolean> {
    if (!this.#writes.admit(changes, performance.now())) return false;
    await this.#options.term.assign(changes);
    const byId = new Map(runs.map((run) => [run.id, run]));
    for (const [worker, resources] of changes) {
      const tell = (message: string, these: Resource[], except: Resource[]): void => {
        const kept = new Set(except.map(({ runId }) => runId));
        for (const resource of these.filter(({ runId }) => !kept.has(runId))) {
          const { tenant, task } = byId.get(resource.runId) ?? resource;
          this.#options.log.info(message, { tenant, task, run: resource.runId, worker });
        }
      };
      const before = assignments.get(worker) ?? [];
      tell("Assigned", resources ?? [], before);
      tell("Unassigned", before, resources ?? []);
    }
    return true;
  }

  async #updateStates({ starting, unplaced, waiting }: Plan): Promise<void> {
    const { store } = this.#options;
    const change = (id: number, what: RunChange, note?: string): Promise<unknown> =>
      unlessDeleted(store.runs.change(id, what, note));
    const now = performance.now();
    const isOverdue = ({ id }: Run): boolean => now - (this.#runs.get(id)!.startingAt ??= now) > CROWD.patienceMs;
    const due = starting.length > CROWD.runs ? starting.filter(isOverdue) : starting;
    await Promise.all(due.map((run) => unlessDeleted(store.runs.assign(run))));
    for (const { id, status } of unplaced) {
      const known = this.#runs.get(id);
      const unplacedMs = known ? now - (known.unplacedAt ??= now) : 0;
      if (status === "CANCELLING") {
        await change(id, "abandon", "no worker was left to hand its requests back");
      } else if (status === "RUNNING" && waiting.has(id)) {
        await change(id, "unassign", "the tenant's quota of concurrent runs has no place for it");
      } else if (status === "RUNNING" && unplacedMs > UNASSIGN_AFTER_MS) {
        await change(id, "unassign", "no worker matches the task");
      }
    }
  }
}

/** All that a placement reads of a worker. */
function placedBy({ id, labels, capacity, load }: ClusterView["workers"][number]): unknown[] {
  return [id, labels, capacity, load?.maxBrowsers, load?.freeBrowsers];
}

function areAssignedAlike({ assignments: before }: ClusterView, { assignments }: ClusterView): boolean {
  const isAlike = ([id, resources]: [string, Resource[]]): boolean => {
    const earlier = before.get(id);
    return earlier?.length === resources.length && resources.every(({ runId }, at) => runId === earlier[at]!.runId);
  };
  return before === assignments || (before.size === assignments.size && [...assignments].every(isAlike));
}

function arePlacedAlike(before: Run[], runs: Run[]): boolean {
  if (before === runs) return true;
  const isAlike = (a: Run, b: Run): boolean =>
    a.id === b.id && a.status === b.status && a.seeded === b.seeded && a.turn === b.turn && a.isSmall === b.isSmall;
  return before.length === runs.length && runs.every((run, at) => run === before[at] || isAlike(run, before[at]!));
}

/** A tenant may cancel and delete a run in the middle of a round, which must go on for the others. */
function unlessDeleted<T>(work: Promise<T>): Promise<T | null> {
  return work.catch((error: unknown) => (error instanceof StateError ? null : Promise.reject(error)));
}
