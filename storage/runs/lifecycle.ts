// What happens in every transaction on a run, and at every change of its status. A feature that must act at one of
// these moments adds its step here, so the transaction itself depends on none of them.
import { StateError } from "../../engine/ports/errors.ts";
import { isFinished, type Run, type RunStatus } from "../../engine/ports/run.ts";
import type { RunWatcher } from "../../engine/ports/runs.ts";
import type { ReadOptions } from "../../engine/ports/tasks.ts";
import { usualFills } from "../../engine/recrawl/fills.ts";
import { logDeadLetters } from "../deliveries/dead-letters.ts";
import { openDeliveries, reopenDeliveries } from "../deliveries/enrol.ts";
import { openNotices } from "../deliveries/notices.ts";
import { updateDutiesForStatus } from "../duties/follow-run.ts";
import type { Database, Sql } from "../sql/database.ts";
import { RUN_WITH_TENANT, type TenantColumns } from "../tenancy/account.ts";
import { StoreClock } from "../transaction/clock.ts";
import type { TransactionGroups } from "../transaction/groups.ts";
import { RunTransaction, TaskCache } from "../transaction/run-transaction.ts";
import { followClock } from "./clock-step.ts";
import { conclude } from "./conclude.ts";
import { endingOf, type RunRow } from "./run-row.ts";

/** The part of a RunLocker that work in many steps needs, and that can be wrapped. */
export type Locker = Pick<RunLocker, "db" | "tasks" | "transaction">;

/** Opens transactions on runs. */
export class RunLocker {
  readonly db: Database;
  readonly clock = new StoreClock();
  readonly tasks: TaskCache;
  watcher: RunWatcher | null = null;

  constructor(db: Database, tasks = new TaskCache()) {
    this.db = db;
    this.tasks = tasks;
  }

  transaction<T>(runId: number, work: (tx: RunTransaction) => Promise<T>, options?: ReadOptions): Promise<T> {
    return this.#watched(runId, work, (watched) =>
      this.db.transaction((sql) => this.within(sql, runId, watched, options)),
    );
  }

  /** Like `transaction`, in one that is shared with other runs of the tenant. */
  inGroup<T>(
    groups: TransactionGroups,
    run: Pick<Run, "id" | "tenant">,
    work: (tx: RunTransaction) => Promise<T>,
  ): Promise<T> {
    return this.#watched(run.id, work, (watched) =>
      groups.transaction(run, (sql) => this.within(sql, run.id, watched)),
    );
  }

  /** Tells the watcher of the requests that `work` has lost, once `commit` has done it. */
  async #watched<T>(
    runId: number,
    work: (tx: RunTransaction) => Promise<T>,
    commit: (watched: typeof work) => Promise<T>,
  ): Promise<T> {
    let lost: number[] = [];
    const result = await commit((tx) => {
      lost = tx.requests.lost;
      return work(tx);
    });
    if (lost.length) this.watcher?.onLost(runId, lost);
    return result;
  }

  /** Locks the run inside an open database transaction, does the work, and saves the run. */
  async within<T>(
    sql: Sql,
    runId: number,
    work: (tx: RunTransaction) => Promise<T>,
    options?: ReadOptions,
  ): Promise<T> {
    const text = `${RUN_WITH_TENANT} WHERE id = ? ${sql.dialect.forUpdate}`;
    // The clock is read once the lock is held, in the same round trip.
    const [[row], lockedAt] = await Promise.all([sql.all<RunRow & TenantColumns>(text, [runId]), this.clock.read(sql)]);
    if (!row) throw new StateError(`run ${runId} does not exist`);
    const { steps } = this.clock;
    const task = await this.tasks.of(sql, row, options);
    // Parsing a task takes long enough for another transaction to find that the clock was set.
    const now = steps === this.clock.steps ? lockedAt : await this.clock.read(sql);
    const tx = new RunTransaction(this.tasks, sql, row, task, now, this.watcher);
    await followClock(tx, this.clock);
    const result = await work(tx);
    await saveRun(tx);
    return result;
  }
}

/** Ends the run if nothing is left to do, and writes every change back. Runs before each commit. */
export async function saveRun(tx: RunTransaction): Promise<void> {
  await endIfOver(tx);
  await tx.requests.flush();
  if (tx.requests.died.length) await logDeadLetters(tx);
  await tx.writeBack();
}

async function endIfOver(tx: RunTransaction): Promise<void> {
  const { row, progress } = tx;
  if (isFinished(row.status)) return;
  progress.heldOpen = undefined;
  if (row.status === "CANCELLING") {
    if (!progress.tally.leased) await setStatus(tx, "CANCELLED", "");
  } else if (tx.isConcluding && !tx.lacksKey) {
    if (isHeldOpen(tx)) {
      progress.heldOpen = true;
      return;
    }
    const conclusion = await conclude(tx);
    if (!conclusion) return;
    await setStatus(tx, conclusion.status, conclusion.note);
    if (conclusion.knowsHolding && progress.holding) progress.holding.ending = endingOf(tx);
  }
}

/** The watcher may answer a lost request with a new one, so it must hear of it before the run ends. */
function isHeldOpen({ watcher, requests, run }: RunTransaction): boolean {
  return watcher !== null && (requests.lost.length > 0 || !watcher.mayEnd(run));
}

/** The only way in which a run's status changes. */
export async function setStatus(tx: RunTransaction, status: RunStatus, note: string): Promise<void> {
  const { row, progress } = tx;
  const before = row.status;

  // 1. A new or reopened run has items for its sinks.
  if (progress.last.event === 0) await openDeliveries(tx);
  else if (isFinished(before) && !isFinished(status)) {
    await reopenDeliveries(tx);
    // Pages in doubt are counted again when they are read again. Their old counts must not fail `min_fill` twice.
    progress.fills = usualFills(tx.task, progress.fills, progress.fillsInDoubt ?? [], null);
    progress.fillsInDoubt = undefined;
  }

  // 2. Record the status, and add it to the run's history.
  row.status = status;
  row.finished_at = isFinished(status) ? tx.now : null;
  await tx.addEvent(note);

  // 3. Plan or call off the task's automatic retry, and ask for old runs to be pruned.
  await updateDutiesForStatus(tx, before, note);

  // 4. Queue the notifications that the task asks for.
  await openNotices(tx, before, note);
}
