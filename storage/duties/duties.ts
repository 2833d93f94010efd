// A duty is work that falls due at a set time: a schedule's tick, a run's retry, pruning, deleting a pruned run,
// packing old runs, or deleting an idle task.
import type { Duties, Duty, Schedule } from "../../engine/ports/duties.ts";
import { StateError } from "../../engine/ports/errors.ts";
import type { TaskRef } from "../../engine/ports/tasks.ts";
import type { JsonObject } from "../../spider/json.ts";
import { isScheduled, timetableOf } from "../../spider/task/schedule/timetable.ts";
import { pack } from "../packs/pack.ts";
import type { RunLocker } from "../runs/lifecycle.ts";
import { prune, sweep } from "../runs/prune.ts";
import type { Sql } from "../sql/database.ts";
import { roughNow } from "../sql/rough-now.ts";
import { lockTask, type TaskRow, versionOf } from "../tasks/tasks.ts";
import { lockActor } from "../tenancy/owners.ts";
import { LEADERS_GROUPS, TransactionGroups } from "../transaction/groups.ts";
import { hasExpired } from "./expiry.ts";
import { callOffRetry } from "./follow-run.ts";
import { firstTickOf } from "./follow-task.ts";
import { type DutyRow, getDuty, putDuty } from "./rows.ts";
import { startDue } from "./start-due.ts";

async function setSchedule(sql: Sql, ref: TaskRef, stopped: boolean, revokedOwner?: string): Promise<TaskRow> {
  const task = await lockTask(sql, ref);
  if (!task) throw new StateError(`there is no task "${ref.name}"`);
  const definition = JSON.parse((await versionOf(sql, task))?.definition ?? "{}") as JsonObject;
  if (!isScheduled(definition)) throw new StateError(`"${ref.name}" has no schedule; give it cron or start_time`);
  const known = await getDuty(sql, "tick", task.id);
  const blank = { timetable: timetableOf(definition), lastTick: null, ticks: { started: 0, skipped: 0, failed: 0 } };
  const state: Schedule = { ...(known?.state ?? blank), stopped };
  if (!stopped) delete state.revokedOwner;
  else if (revokedOwner) state.revokedOwner = revokedOwner;
  const dueAt = (stopped ? null : known?.dueAt) ?? firstTickOf(state, await sql.now());
  await putDuty(sql, "tick", { ...task, dueAt, state });
  return task;
}

/** With a `revokedOwner`, it returns false and leaves the schedule alone if someone else has taken it over meanwhile. */
export async function stopSchedule(locker: RunLocker, sql: Sql, ref: TaskRef, revokedOwner?: string): Promise<boolean> {
  if (revokedOwner && (await lockTask(sql, ref))?.owner !== revokedOwner) return false;
  const { latest_run_id: runId } = await setSchedule(sql, ref, true, revokedOwner);
  if (runId !== null) await locker.within(sql, runId, (tx) => callOffRetry(tx, "as the schedule was stopped"));
  return true;
}

export function sqlDuties(locker: RunLocker): Duties {
  const { db } = locker;
  const starts = new TransactionGroups(db, LEADERS_GROUPS);
  const byTenant = `FROM duties ${db.dialect.useIndex("duties_by_tenant")} WHERE tenant = ?`;
  return {
    async tenantsDue(kinds) {
      const text = `SELECT DISTINCT tenant FROM duties ${db.dialect.useIndex("duties_by_due")} WHERE kind IN (?) AND due_at <= ?`;
      return (await db.all<{ tenant: string }>(text, [kinds, await roughNow(db)])).map(({ tenant }) => tenant);
    },

    async due(tenant, kinds, limit) {
      const now = await db.now();
      const duties = await db.allEach<Duty>(
        `SELECT kind, id, tenant, task AS name, due_at AS dueAt ${byTenant} AND kind = ? AND due_at <= ? ORDER BY due_at LIMIT ?`,
        kinds.map((kind) => [tenant, kind, now, limit]),
      );
      return duties.sort((a, b) => a.dueAt - b.dueAt);
    },

    async outlook({ tenant, name }) {
      const rows = await db.all<DutyRow>(
        `SELECT * FROM duties WHERE kind IN ('tick', 'retry') AND id = (SELECT id FROM tasks WHERE tenant = ? AND name = ?)`,
        [tenant, name],
      );
      const [tick, retry] = ["tick", "retry"].map((kind) => rows.find((row) => row.kind === kind));
      const schedule = tick ? (JSON.parse(tick.state) as Schedule) : null;
      return { schedule, tickAt: tick?.due_at ?? null, retryAt: retry?.due_at ?? null };
    },

    startSchedule: (ref, by = "") =>
      db.transaction(async (sql) => {
        const owner = await lockActor(sql, by);
        const { id } = await setSchedule(sql, ref, false);
        await sql.run("UPDATE tasks SET owner = ? WHERE id = ?", [owner, id]);
      }),

    async stopSchedule(ref) {
      await db.transaction((sql) => stopSchedule(locker, sql, ref));
    },

    startDue: (duty, clearance) => startDue(locker, starts, duty, clearance),
    prune: (ref, stop) => prune(db, ref, stop),
    sweep: (runId, blobs) => sweep(db, runId, blobs),
    pack: (ref, stop) => pack(locker, ref, stop),
    hasExpired: (ref) => db.transaction((sql) => hasExpired(sql, ref)),

    async unswept({ tenant, name }) {
      const rows = await db.all<{ id: number }>(`SELECT id ${byTenant} AND kind = 'sweep' AND task = ?`, [
        tenant,
        name,
      ]);
      return rows.map(({ id }) => id);
    },
  };
}
