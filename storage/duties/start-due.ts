// Invariant: a due run is created in the transaction that moves or removes its duty, so it is created exactly once.
import type { Clearance, Duties, Duty, Tick } from "../../engine/ports/duties.ts";
import { StateError } from "../../engine/ports/errors.ts";
import { isFinished, type Run } from "../../engine/ports/run.ts";
import { InputError } from "../../spider/input-error.ts";
import { tickAfter } from "../../spider/task/schedule/timetable.ts";
import { openTickNotices } from "../deliveries/notices.ts";
import type { RunLocker } from "../runs/lifecycle.ts";
import { getRun } from "../runs/run-row.ts";
import { createRun } from "../runs/start-run.ts";
import type { Sql } from "../sql/database.ts";
import { lockTask, type TaskRow } from "../tasks/tasks.ts";
import type { TransactionGroups } from "../transaction/groups.ts";
import { planRetry } from "./follow-run.ts";
import { dropDuty, getDuty, putDuty } from "./rows.ts";

type Done = Tick & { run: Run | null };

/** A tick at the very `end_time` is seen a moment after it. */
const END_GRACE_MS = 10_000;

export async function startDue(
  locker: RunLocker,
  groups: TransactionGroups,
  duty: Duty,
  clearance: Clearance,
): ReturnType<Duties["startDue"]> {
  const attempt = (cleared: Clearance): Promise<Done | null> =>
    groups.transaction(duty, async (sql) => {
      const task = await lockTask(sql, duty);
      if (task?.id !== duty.id || task.version !== cleared.version) return null;
      return (duty.kind === "tick" ? tick : retry)(locker, sql, task, duty.dueAt, cleared);
    });
  try {
    return await attempt(clearance);
  } catch (error) {
    if (!(error instanceof StateError || error instanceof InputError)) throw error;
    // The start was rolled back. Use up the duty all the same, and record the cause.
    return attempt({ ...clearance, obstacle: error.message });
  }
}

async function tick(
  locker: RunLocker,
  sql: Sql,
  task: TaskRow,
  dueAt: number,
  { obstacle, lend, seeds }: Clearance,
): Promise<Done | null> {
  const duty = await getDuty(sql, "tick", task.id);
  if (duty?.dueAt !== dueAt) return null;
  const { timetable, ticks } = duty.state;
  const at = Math.max(dueAt, await sql.now());
  // Locked, so that a run which is just ending has ended.
  const latest = await getRun(sql, task.latest_run_id, sql.dialect.forUpdate);

  let done: Tick = { at, outcome: "started", cause: "" };
  if (at > (timetable.endAt ?? at) + END_GRACE_MS)
    done = { at, outcome: "skipped", cause: "no master led until after end_time" };
  else if (latest && !isFinished(latest.status))
    done = { at, outcome: "skipped", cause: `run ${latest.id} was still ${latest.status}` };
  else if (obstacle !== null) done = { at, outcome: "failed", cause: obstacle };

  ticks[done.outcome] += 1;
  // From now and not from when it was due, so that the ticks which were missed are all in this one.
  await putDuty(sql, "tick", { ...duty, dueAt: tickAfter(timetable, at), state: { ...duty.state, lastTick: done } });
  if (done.outcome === "failed") await openTickNotices(sql, task, done);
  const how = { local: false, lend, seeds, why: "on its schedule" };
  return { ...done, run: done.outcome === "started" ? await createRun(locker, sql, task, how) : null };
}

async function retry(
  locker: RunLocker,
  sql: Sql,
  task: TaskRow,
  dueAt: number,
  { obstacle, lend, seeds }: Clearance,
): Promise<Done | null> {
  await getRun(sql, task.latest_run_id, sql.dialect.forUpdate);
  const duty = await getDuty(sql, "retry", task.id);
  if (duty?.dueAt !== dueAt) return null;
  const { runId, number } = duty.state;
  const at = await sql.now();
  await dropDuty(sql, "retry", task.id);
  if (obstacle === null) {
    const run = await createRun(locker, sql, task, { local: false, lend, seeds, retry: number });
    return { at, outcome: "started", cause: "", run };
  }
  await locker.within(sql, runId, async (tx) => {
    const note = `retry ${number} could not start: ${obstacle}`;
    tx.progress.failure = `${tx.progress.failure?.replace(/; retry \d+ could not start: .*/s, "")}; ${note}`;
    await tx.addEvent(note);
    await planRetry(tx, { retry: number });
  });
  return { at, outcome: "failed", cause: obstacle, run: null };
}
