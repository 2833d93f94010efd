// Creates a run, with its own copy of the definition of the task.
import { QuotaError, StateError } from "../../engine/ports/errors.ts";
import { isFinished, type Run } from "../../engine/ports/run.ts";
import type { StartOptions } from "../../engine/ports/runs.ts";
import type { TaskRef } from "../../engine/ports/tasks.ts";
import { newAccountState } from "../../engine/request/accounts.ts";
import { InputError } from "../../spider/input-error.ts";
import type { JsonObject } from "../../spider/json.ts";
import type { Link } from "../../spider/request.ts";
import { missingScripts, noSuchScript, withScripts } from "../../spider/script/sources.ts";
import { reextractionOf } from "../archive/archives.ts";
import { sqlMarks } from "../coordination/marks.ts";
import { dropDuty } from "../duties/rows.ts";
import { LABELS, sealDefinition } from "../encryption/definitions.ts";
import { addSeeds } from "../frontier/add-seeds.ts";
import type { Sql, Table } from "../sql/database.ts";
import { lockTask, type TaskRow, versionOf } from "../tasks/tasks.ts";
import { getDocument } from "../tenancy/documents.ts";
import { checkQueueLength, firstTurn } from "../tenancy/run-queue.ts";
import { GRACE_BYTES } from "../tenancy/stored.ts";
import type { RunTransaction } from "../transaction/run-transaction.ts";
import { changeRun } from "./change-run.ts";
import { type RunLocker, setStatus } from "./lifecycle.ts";
import { findRun, getRun, lastSuccess, newProgress } from "./run-row.ts";

const DEFINITIONS: Table<{ run_id: number; definition: string }> = {
  name: "run_definitions",
  key: ["run_id"],
  fixed: ["definition"],
  mutable: [],
};
const LATEST_RUNS: Table<Pick<TaskRow, "id" | "latest_run_id">> = {
  name: "tasks",
  key: ["id"],
  fixed: [],
  mutable: ["latest_run_id"],
};

export async function startRun(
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
  // Lock the latest run, so that it cannot fail at this moment and plan a retry after the new run has started.
  const latest = await getRun(sql, task.latest_run_id, sql.dialect.forUpdate);
  // A start right after a cancel gets a new run, not the one that is still cancelling.
  const ending = latest?.status === "CANCELLING";
  if (ending) await locker.within(sql, latest.id, (tx) => changeRun(tx, "abandon", "a new run took its place"));
  const run = latest && !ending && !isFinished(latest.status) ? latest : await createRun(locker, sql, task, how);
  if (once) await marks.set(ref.tenant, once, String(run.id));
  return { run, created: run !== latest };
}

/** The caller has locked the task, which has no unfinished run. */
export async function createRun(
  locker: RunLocker,
  sql: Sql,
  task: TaskRow,
  { local, retry, why, lend, seeds, archiveRunId }: StartOptions,
): Promise<Run> {
  const baseId = await lastSuccess(sql, task.id);
  const reextraction = archiveRunId ? await reextractionOf(sql, task, archiveRunId, baseId) : {};
  await checkQueueLength(sql, task.tenant, `start "${task.name}"`);
  const { definition: own, trusted } = await definitionForRun(sql, task, local);
  const definition = lend && !trusted ? JSON.stringify(lend(JSON.parse(own) as JsonObject)) : own;
  const now = await sql.now();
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
      JSON.stringify({ ...newProgress(), baseId, matching: { items: 0, listed: 0 }, ...reextraction }),
      now,
      await firstTurn(sql, task.tenant, now),
    ],
  );
  // The others in a shared transaction have added their runs since this one counted.
  if (sql.group) await checkQueueLength(sql, task.tenant, `start "${task.name}"`);
  const stored = sealDefinition(sql, LABELS.run(id), definition);
  await sql.insert(DEFINITIONS, [{ run_id: id, definition: stored }]);
  await sql.update(LATEST_RUNS, [{ id: task.id, latest_run_id: id }]);
  if (task.latest_run_id !== null) await dropDuty(sql, "retry", task.id);
  return locker.within(sql, id, async (tx) => {
    tx.progress.storedBytes += Buffer.byteLength(definition);
    if (tx.account.bytesLeft < -GRACE_BYTES)
      throw new QuotaError(`start "${task.name}"`, tx.account.quota.storedBytes ?? 0);
    tx.progress.retry = retry;
    // Accounts that were blocked in the previous run keep resting, because the site remembers the block.
    const last = tx.task.login?.rotation && (await findRun(sql, task.latest_run_id ?? 0));
    const accounts = last && last.progress.session.accounts;
    if (accounts) tx.progress.session.accounts = newAccountState(accounts);
    const cause = retry
      ? `as retry ${retry} after run ${task.latest_run_id} failed`
      : archiveRunId
        ? `on the archive of run ${archiveRunId}`
        : why;
    await setStatus(tx, "PENDING", `version ${task.version} of the task${cause ? `, ${cause}` : ""}`);
    if (seeds && !tx.account.isFull) await finishSeeding(tx, seeds);
    return tx.run;
  });
}

export async function finishSeeding(tx: RunTransaction, lastSeeds: Link[]): Promise<void> {
  if (lastSeeds.length) await addSeeds(tx, lastSeeds);
  await changeRun(tx, "seeded", "");
}

/**
 * Returns the definition for a new run: the task's latest version, with the text of the saved scripts that it names.
 */
async function definitionForRun(
  sql: Sql,
  task: TaskRow,
  local: boolean,
): Promise<{ definition: string; trusted: number }> {
  const version = await versionOf(sql, task);
  if (!version) throw new Error(`task ${task.name} has no version ${task.version}`);
  const definition = JSON.parse(version.definition) as JsonObject;
  const found = new Map<string, string>();
  for (const use of missingScripts(definition)) {
    // In a local run, the name refers to one of the program's own hooks.
    if (found.has(use.text) || (local && use.path[0] === "item_pipeline")) continue;
    const [name = "", pinned] = use.text.split("@");
    const ref = { tenant: task.tenant, kind: "script", name } as const;
    const saved = await getDocument(sql, ref, pinned === undefined ? undefined : Number(pinned));
    if (!saved) throw new InputError(noSuchScript(use));
    found.set(use.text, saved.text);
  }
  return found.size ? { ...version, definition: JSON.stringify(withScripts(definition, found)) } : version;
}
