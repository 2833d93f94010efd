// A locked run as one transaction sees it: rows are loaded, changed in memory, and written back in batches.
// Invariant: whatever changes a run first locks its row. That keeps the item log free of gaps and the counters exact.
// Locks are taken in the order task, run, host budgets, tenant. runs/lifecycle.ts opens and saves these transactions.
import { LRUCache } from "lru-cache";
import { MissingKeyError, StateError } from "../../engine/ports/errors.ts";
import type { IntakeState } from "../../engine/ports/intakes.ts";
import { isFinished, type Run } from "../../engine/ports/run.ts";
import type { RunWatcher } from "../../engine/ports/runs.ts";
import type { ReadOptions } from "../../engine/ports/tasks.ts";
import { heldTo } from "../../engine/ports/tenancy.ts";
import type { JsonObject } from "../../spider/json.ts";
import { parseOnNode } from "../../spider/offload/parse.ts";
import { offlineTask } from "../../spider/task/offline.ts";
import type { Task } from "../../spider/task/task.ts";
import { LABELS, openDefinition } from "../encryption/definitions.ts";
import { sealingFor } from "../encryption/ledger.ts";
import { findRun, type LoadedRun, openCount, type Progress, runOf, type RunRow } from "../runs/run-row.ts";
import type { Sql, Table } from "../sql/database.ts";
import { TenantAccount, type TenantColumns } from "../tenancy/account.ts";
import { Budgets } from "./budgets.ts";
import { Requests } from "./requests.ts";
import { RunHosts } from "./run-hosts.ts";

export interface BaseRun extends LoadedRun {
  task: Task;
}

type RunTask = Task & { lacksKey?: true };

const RUNS: Table<RunRow> = {
  name: "runs",
  key: ["id"],
  fixed: [],
  mutable: ["status", "seeded", "revision", "progress", "finished_at", "turn", "changed_at"],
};
/** SQLite rewrites the index of a column that is set, even to the value that it had. */
const RUNS_AT_WORK: Table<RunRow> = { ...RUNS, mutable: ["seeded", "revision", "progress", "turn", "changed_at"] };
const EVENTS: Table<{ run_id: number; seq: number; status: string; note: string; created_at: number }> = {
  name: "run_events",
  key: ["run_id", "seq"],
  fixed: ["status", "note", "created_at"],
  mutable: [],
};

export class RunTransaction {
  readonly sql: Sql;
  readonly row: RunRow;
  /** The run's task, with its politeness limited by the tenant's quota. */
  readonly task: Task;
  readonly account: TenantAccount;
  readonly now: number;
  readonly progress: Progress;
  readonly hosts: RunHosts;
  readonly budgets: Budgets;
  readonly requests: Requests;
  readonly watcher: RunWatcher | null;
  readonly #before: RunRow;
  readonly #tasks: TaskCache;
  #base: BaseRun | null | undefined;
  /** Whether `task` has only the public settings, because the secret key is missing. */
  readonly lacksKey: boolean;

  constructor(
    tasks: TaskCache,
    connection: Sql,
    row: RunRow & TenantColumns,
    defined: RunTask,
    now: number,
    watcher: RunWatcher | null = null,
  ) {
    const sql = sealingFor(connection, defined.definition);
    this.lacksKey = defined.lacksKey === true;
    this.#tasks = tasks;
    this.sql = sql;
    this.row = row;
    this.now = now;
    this.watcher = watcher;
    this.#before = { ...row };
    this.progress = JSON.parse(row.progress) as Progress;
    this.account = new TenantAccount(sql, row, this.progress, now);
    const offline = this.progress.archiveRunId !== undefined;
    const task = offline ? offlineTask(defined) : defined;
    const held = offline ? {} : heldTo(task.politeness, this.account.quota);
    this.task = Object.keys(held).length ? { ...task, politeness: { ...task.politeness, ...held } } : task;
    if (!isFinished(row.status)) this.progress.heldTo = held;
    if (!this.lacksKey && (task.standing || this.progress.intakes))
      this.progress.intakes = intakeStates(task, this.progress.intakes);
    this.hosts = new RunHosts(sql, row.id);
    this.budgets = new Budgets(sql, { shared: !offline, now });
    const depthFirst = task.scope.order === "depth_first";
    const { progress, hosts } = this;
    const watched = watcher?.states ?? [];
    this.requests = new Requests({ sql, runId: row.id, progress, hosts, depthFirst, watched, now });
  }

  get run(): Run {
    return runOf(this.row, this.progress);
  }

  get pageLimitReached(): boolean {
    return this.progress.reserved >= (this.task.scope.maxPages ?? Number.POSITIVE_INFINITY);
  }

  /** Whether the run waits for more requests from its intakes. */
  get isStanding(): boolean {
    return this.task.standing && !this.pageLimitReached && !this.progress.worked?.over;
  }

  /** Whether the run has settled its last request, and has yet to succeed or fail. */
  get isConcluding(): boolean {
    return this.row.seeded === 1 && openCount(this.progress.tally) === 0 && !this.isStanding;
  }

  /** The run that this one is compared with. */
  async base(): Promise<BaseRun | null> {
    if (this.#base !== undefined) return this.#base;
    const base = this.progress.baseId ? await findRun(this.sql, this.progress.baseId) : null;
    return (this.#base = base && { ...base, task: await this.#tasks.of(this.sql, base.row) });
  }

  async addEvent(note: string): Promise<void> {
    const { id, status } = this.row;
    await this.sql.insert(EVENTS, [
      { run_id: id, seq: ++this.progress.last.event, status, note, created_at: this.now },
    ]);
  }

  /** Writes back the hosts, the budgets, the tenant's usage and the run's row. `saveRun` flushes the requests first. */
  async writeBack(): Promise<void> {
    await this.hosts.flush(this.task.politeness.respectRobotsTxt);
    await this.budgets.flush();
    const { row } = this;
    await this.account.flush(isFinished(row.status));
    row.progress = JSON.stringify(this.progress);
    if (RUNS.mutable.every((column) => row[column] === this.#before[column])) return;
    row.changed_at = Math.max(this.now, row.changed_at + 1);
    const hasNewStatus = row.status !== this.#before.status || row.finished_at !== this.#before.finished_at;
    await this.sql.update(hasNewStatus ? RUNS : RUNS_AT_WORK, [row]);
    Object.assign(this.#before, row);
  }
}

/** A resumed run may have other intakes than it began with. */
function intakeStates({ standing, intakes }: Task, known: IntakeState[] = []): IntakeState[] | undefined {
  const fresh = { taken: 0, queued: 0, setAside: 0, trouble: null };
  const stateOf = (name: string): IntakeState => known.find((state) => state.name === name) ?? { name, ...fresh };
  return standing ? intakes.map(({ name }) => stateOf(name)) : undefined;
}

/** A task counts as the length of its definition, within these bounds. So 256 large ones fit, or 4,096 small ones. */
const CACHED_CHARS = { least: 1024, most: 16 * 1024, total: 4 * 1024 * 1024 };

function cachedSizeOf({ definition }: Task): number {
  return Math.min(Math.max(JSON.stringify(definition).length, CACHED_CHARS.least), CACHED_CHARS.most);
}

/** The parsed tasks of recently used runs. */
export class TaskCache {
  readonly #tasks = new LRUCache<string, Task>({ maxSize: CACHED_CHARS.total, sizeCalculation: cachedSizeOf });

  async of(sql: Sql, { id, task_id, version, revision, created_at }: RunRow, options?: ReadOptions): Promise<RunTask> {
    // Its task and its creation time distinguish the run from one that was rolled back and had the same id.
    const key = `${id}/${task_id}/${version}/${revision}/${created_at}`;
    const known = this.#tasks.get(key);
    if (known) return known;
    try {
      const task = await parseOnNode(JSON.parse(await definitionText(sql, id)) as JsonObject);
      this.#tasks.set(key, task);
      return task;
    } catch (error) {
      if (!(options?.orPublic && error instanceof MissingKeyError)) throw error;
      return { ...(await parseOnNode(JSON.parse(await definitionText(sql, id, true)) as JsonObject)), lacksKey: true };
    }
  }
}

export async function definitionText(sql: Sql, runId: number, orPublic = false): Promise<string> {
  const [row] = await sql.all<{ definition: string }>("SELECT definition FROM run_definitions WHERE run_id = ?", [
    runId,
  ]);
  if (!row) throw new StateError(`run ${runId} does not exist`);
  return openDefinition(sql, LABELS.run(runId), row.definition, orPublic);
}
