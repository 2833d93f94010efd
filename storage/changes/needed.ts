// Which earlier runs the changes and the next run of a task depend on.
import type { RunLocker } from "../frontier/run-transaction.ts";
import type { Sql } from "../sql/database.ts";
import { isReckoned, reckonBase } from "./hold.ts";
import { matchBase } from "./matching.ts";
import { findRun } from "./reckoning.ts";

export async function lastSuccess(sql: Sql, taskId: number): Promise<number | undefined> {
  const text = `SELECT id FROM runs ${sql.dialect.useIndex("runs_by_task")}
    WHERE task_id = ? AND status = 'SUCCEEDED' ORDER BY id DESC LIMIT 1`;
  return (await sql.all<{ id: number }>(text, [taskId]))[0]?.id;
}

/**
 * Whether the last successful run, or one that a sink has not had yet, is compared with this one, or with a later one
 * that has yet to take over from it what it holds.
 */
export async function isCompared(sql: Sql, { id, task_id }: { id: number; task_id: number }): Promise<boolean> {
  const runs = `runs r ${sql.dialect.useIndex("runs_by_task")}`;
  for (let run = await findRun(sql, id); run?.row.status === "SUCCEEDED"; ) {
    const [next, later] = await sql.all<{ id: number }>(
      `SELECT id FROM ${runs} WHERE task_id = ? AND id > ? AND status = 'SUCCEEDED' ORDER BY id LIMIT 2`,
      [task_id, run.row.id],
    );
    if (!next) return true;
    const heir = await findRun(sql, next.id);
    if (heir?.progress.baseId !== run.row.id) return false;
    if (!later) return true;
    const undelivered = await sql.all(
      `SELECT r.id FROM ${runs} JOIN deliveries d ON d.run_id = r.id
       WHERE r.task_id = ? AND r.id > ? AND r.id <= ? AND d.is_open = 1 LIMIT 1`,
      [task_id, run.row.id, next.id],
    );
    if (undelivered.length) return true;
    run = isReckoned(heir) ? null : heir;
  }
  return false;
}

/** Has the last successful run's base take over what it holds, so that the runs before it can be pruned. */
export async function releaseOldRuns(locker: RunLocker, taskId: number): Promise<void> {
  const run = await findRun(locker.db, (await lastSuccess(locker.db, taskId)) ?? 0);
  if (!run) return;
  await reckonBase(locker, run.row.id);
  await matchBase(locker, run);
}
