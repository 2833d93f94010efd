import { isFinished, type Run, type RunEvent, UNFINISHED } from "../engine/run.ts";
import { QuotaError, type Runs, type StartOptions, StateError, type TaskRef } from "../engine/store.ts";
import type { JsonObject } from "../spider/json.ts";
import { lastSuccess } from "./changes/needed.ts";
import { claimable } from "./claimable.ts";
import { reextractionOf } from "./archive/sources.ts";
import { dropDuty } from "./duties/rows.ts";
import { addSeeds } from "./frontier/add-seeds.ts";
import { changeRun, retryAfter, wakeHosts } from "./frontier/change-run.ts";
import { definitionText, type RunLocker } from "./frontier/run-transaction.ts";
import { listHosts } from "./host-lists.ts";
import { sqlMarks } from "./marks.ts";
import type { Place } from "./request-lists.ts";
import { definitionForRun } from "./run-definition.ts";
import { newProgress, type RunRow, runOf } from "./run-row.ts";
import { surveyRuns } from "./run-survey.ts";
import type { Sql } from "./sql/database.ts";
import { lockTask, type TaskRow } from "./tasks.ts";
import { checkLineLength, nextTurn } from "./tenancy/places.ts";
import { GRACE_BYTES } from "./tenancy/stored.ts";
import { publishViews } from "./views.ts";
import { waitingFor } from "./waiting-for.ts";

export async function getRun(sql: Sql, runId: number | null, lock = ""): Promise<Run | null> {
  const [row] = await sql.all<RunRow>(`SELECT * FROM runs WHERE id = ? ${lock}`, [runId]);
  return row ? runOf(row) : null;
}

async function start(
  locker: RunLocker,
  sql: Sql,
  ref: TaskRef,
  { once, ...how }: StartOptions,
): Promise<{ run: Run; created: boolean }> {
  const task = await lockTask(sql, ref);
  if (!task) throw new StateError(`there is no task "${ref.name}"`);
  const marks = sqlMarks(sql);
  const earlier = once && (await getRun(sql, Number(await marks.get(ref.tenant, once.name))));
  if (earlier) return { run: earlier, created: false };
  // Locked, so that it cannot be just failing, and leave a retry behind the new run.
  const latest = await getRun(sql, task.latest_run_id, sql.dialect.forUpdate);
  // Whoever cancels and starts again at once wants a new run, not the last moments of the old one.
  const ending = latest?.status === "CANCELLING";
  if (ending) await locker.within(sql, latest.id, (tx) => changeRun(tx, "abandon", "a new run took its place"));
  const run = latest && !ending && !isFinished(latest.status) ? latest : await createRun(locker, sql, task, how);
  if (once) await marks.set(ref.tenant, once, String(run.id));
  return { run, created: run !== latest };
}

/** Under the lock on a task that has no unfinished run. */
export async function createRun(
  locker: RunLocker,
  sql: Sql,
  task: TaskRow,
  { local, retry, why, lend, archiveRunId }: StartOptions,
): Promise<Run> {
  const baseId = await lastSuccess(sql, task.id);
  const reextraction = archiveRunId ? await reextractionOf(sql, task, archiveRunId, baseId) : {};
  await checkLineLength(sql, task.tenant, `start "${task.name}"`);
  const { definition: own, trusted } = await definitionForRun(sql, task, local);
  const definition = lend && !trusted ? JSON.stringify(lend(JSON.parse(own) as JsonObject)) : own;
  const { insertId: id } = await sql.run(
    `INSERT INTO runs (tenant, task_id, task, version, is_local, trusted, status, seeded, revision, progress, created_at, turn)
     VALUES (?, ?, ?, ?, ?, ?, 'PENDING', 0, 0, ?, ?, ?)`,
    [
      task.tenant,
      task.id,
      task.name,
      task.version,
      Number(local),
      trusted,
      JSON.stringify({ ...newProgress(), baseId, ...reextraction }),
      await sql.now(),
      await nextTurn(sql, task.tenant),
    ],
  );
  await sql.run("INSERT INTO run_definitions (run_id, definition) VALUES (?, ?)", [id, definition]);
  await sql.run("UPDATE tasks SET latest_run_id = ? WHERE id = ?", [id, task.id]);
  await dropDuty(sql, "retry", task.id);
  return locker.within(sql, id, async (tx) => {
    tx.progress.storedBytes += Buffer.byteLength(definition);
    if (tx.account.bytesLeft < -GRACE_BYTES)
      throw new QuotaError(`start "${task.name}"`, tx.account.quota.storedBytes ?? 0);
    tx.progress.retry = retry;
    const cause = retry
      ? `as retry ${retry} after run ${task.latest_run_id} failed`
      : archiveRunId
        ? `on the archive of run ${archiveRunId}`
        : why;
    await tx.setStatus("PENDING", `version ${task.version} of the task${cause ? `, ${cause}` : ""}`);
    return tx.run;
  });
}

/** In batches, so that the run's workers are not held up. */
async function retry(locker: RunLocker, runId: number, reason: string | null): Promise<number> {
  const run = await getRun(locker.db, runId);
  if (!run) throw new StateError(`run ${runId} does not exist`);
  for (let total = 0, after: Place | null = null; ; ) {
    const places: Place[] = await locker.db.transaction(async (sql) => {
      const task = await lockTask(sql, { tenant: run.tenant, name: run.task });
      if (task?.latest_run_id !== runId)
        throw new StateError(`cannot retry run ${runId}: "${run.task}" has a newer one`);
      return locker.within(sql, runId, (tx) => retryAfter(tx, reason, after));
    });
    after = places.at(-1) ?? null;
    if (!after) return total;
    total += places.length;
  }
}

export function sqlRuns(locker: RunLocker): Runs {
  const { db } = locker;
  return {
    start: (ref, options) => db.transaction((sql) => start(locker, sql, ref, options)),
    get: (runId) => getRun(db, runId),

    async latest({ tenant, name }) {
      const text = "SELECT r.* FROM tasks t JOIN runs r ON r.id = t.latest_run_id WHERE t.tenant = ? AND t.name = ?";
      const [row] = await db.all<RunRow>(text, [tenant, name]);
      return row ? runOf(row) : null;
    },

    async list({ tenant, name }, { after, limit }) {
      const text = `SELECT r.* FROM tasks t JOIN runs r ON r.task_id = t.id
        WHERE t.tenant = ? AND t.name = ? AND r.id < ? ORDER BY r.id DESC LIMIT ?`;
      return (await db.all<RunRow>(text, [tenant, name, after || Number.MAX_SAFE_INTEGER, limit])).map((row) =>
        runOf(row),
      );
    },

    async unfinished() {
      const text = `SELECT * FROM runs ${db.dialect.useIndex("runs_by_status")} WHERE status IN (?) ORDER BY id`;
      return (await db.all<RunRow>(text, [[...UNFINISHED]])).map((row) => runOf(row));
    },

    survey: (tenant, options) => surveyRuns(db, tenant, options),

    definition: async (runId) => JSON.parse(await definitionText(db, runId)) as JsonObject,

    revise: (runId, definition) =>
      locker.transaction(runId, async (tx) => {
        const text = JSON.stringify(definition);
        if (text === (await definitionText(tx.sql, runId))) return;
        await tx.sql.run("UPDATE run_definitions SET definition = ? WHERE run_id = ?", [text, runId]);
        tx.row.revision += 1;
        await wakeHosts(tx);
      }),

    publishViews: (run, task) => publishViews(db, run, task),

    addSeeds: (runId, seeds) => locker.transaction(runId, (tx) => addSeeds(tx, seeds)),

    change: (runId, change, note = "") =>
      locker.transaction(runId, async (tx) => {
        await changeRun(tx, change, note);
        await tx.save();
        return tx.run;
      }),

    retry: (runId, reason) => retry(locker, runId, reason),

    events: (runId, { after, limit }) =>
      db.all<RunEvent>(
        "SELECT seq, created_at AS at, status, note FROM run_events WHERE run_id = ? AND seq > ? ORDER BY seq LIMIT ?",
        [runId, after, limit],
      ),

    claimable: (runIds, capMs) => claimable(locker, runIds, capMs),
    waitingFor: (run) => waitingFor(db, run),

    hosts: (runId, query) => listHosts(locker, runId, query),
  };
}
