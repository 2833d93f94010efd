import { StateError } from "../../engine/ports/errors.ts";
import type { RunChange, RunEvent } from "../../engine/ports/run.ts";
import type { Runs, RunSurvey, SurveyOptions } from "../../engine/ports/runs.ts";
import type { JsonObject } from "../../spider/json.ts";
import { computeHolding } from "../changes/catch-up.ts";
import { LABELS, sealDefinition } from "../encryption/definitions.ts";
import { addInScope, addSeeds } from "../frontier/add-seeds.ts";
import { claimable } from "../ledger/claimable.ts";
import { listHosts } from "../ledger/host-lists.ts";
import type { LedgerCursor } from "../ledger/request-lists.ts";
import type { Sql } from "../sql/database.ts";
import { withMergedReads } from "../sql/merged-statements.ts";
import { lockTask } from "../tasks/tasks.ts";
import { LEADERS_GROUPS, TransactionGroups } from "../transaction/groups.ts";
import { definitionText, type RunTransaction } from "../transaction/run-transaction.ts";
import { dropViewsOfDeleted, publishViews, runsAheadOfViews } from "../views/views.ts";
import { acceptRun, changeRun, retryAfter, wakeHosts } from "./change-run.ts";
import { type RunLocker, saveRun } from "./lifecycle.ts";
import { clockFollower, endedRests } from "./rests.ts";
import { findRun, getRun, runOf, type RunRow } from "./run-row.ts";
import { finishSeeding, startRun } from "./start-run.ts";
import type { UnfinishedRuns } from "./unfinished.ts";
import { waitingFor } from "./waiting-for.ts";

const MAX_ENDED = 1000;

/** These work without the secret key. Otherwise a run whose key is lost could never be ended, nor its task deleted. */
const NEED_NO_KEY: RunChange[] = ["pause", "resume", "cancel", "abandon"];

/** A newer run has been compared with another base, so only a task's latest run may end a second time. */
async function onLatest<T>(
  locker: RunLocker,
  runId: number,
  verb: string,
  work: (tx: RunTransaction) => Promise<T>,
): Promise<T> {
  const run = await getRun(locker.db, runId);
  if (!run) throw new StateError(`run ${runId} does not exist`);
  return locker.db.transaction(async (sql) => {
    const task = await lockTask(sql, { tenant: run.tenant, name: run.task });
    if (task?.latest_run_id !== runId)
      throw new StateError(`cannot ${verb} run ${runId}: "${run.task}" has a newer one`);
    return locker.within(sql, runId, work);
  });
}

/** Queues dead letters again, in batches so that the run's workers are not blocked. Returns how many. */
async function retry(locker: RunLocker, runId: number, reason: string | null): Promise<number> {
  for (let total = 0, after: LedgerCursor | null = null; ; ) {
    const cursors: LedgerCursor[] = await onLatest(locker, runId, "retry", (tx) => retryAfter(tx, reason, after));
    after = cursors.at(-1) ?? null;
    if (!after) return total;
    total += cursors.length;
  }
}

/** Unfinished runs are read first, so a run that ends meanwhile is found twice rather than missed. */
async function surveyRuns(
  sql: Sql,
  unfinished: UnfinishedRuns,
  tenant: string,
  options: SurveyOptions,
): Promise<RunSurvey> {
  const at = await sql.now();
  const ended = "SELECT * FROM runs WHERE tenant = ? AND finished_at > ? ORDER BY finished_at DESC LIMIT ?";
  const open = (await unfinished.read()).filter((run) => run.tenant === tenant);
  const lately = await sql.all<RunRow>(ended, [tenant, (options.since ?? at) - options.endedWithinMs, MAX_ENDED]);
  const last = lately.length < options.lastEnded ? await sql.all<RunRow>(ended, [tenant, 0, options.lastEnded]) : [];
  const runs = [...open, ...[...lately, ...last].map((row) => runOf(row))];
  return { at, runs: [...new Map(runs.map((run) => [run.id, run])).values()] };
}

export function sqlRuns(locker: RunLocker, unfinished: UnfinishedRuns): Runs {
  const { db } = locker;
  const merged = withMergedReads(db);
  const followClockAtRest = clockFollower(locker);
  const groups = new TransactionGroups(db, LEADERS_GROUPS);
  return {
    start: (ref, options) => db.transaction((sql) => startRun(locker, sql, ref, options)),
    get: (runId) => getRun(merged, runId),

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

    unfinished: () => unfinished.read(),

    async endedRests(rests, workerId) {
      await followClockAtRest(rests);
      return endedRests(db, await unfinished.read(), rests, workerId);
    },

    survey: (tenant, options) => surveyRuns(db, unfinished, tenant, options),

    definition: async (runId, options) =>
      JSON.parse(await definitionText(merged, runId, options?.orPublic)) as JsonObject,

    revise: (runId, definition) =>
      locker.transaction(runId, async (tx) => {
        const text = JSON.stringify(definition);
        if (text === (await definitionText(tx.sql, runId))) return;
        const stored = sealDefinition(tx.sql, LABELS.run(runId), text);
        await tx.sql.run("UPDATE run_definitions SET definition = ? WHERE run_id = ?", [stored, runId]);
        tx.row.revision += 1;
        await wakeHosts(tx);
      }),

    async publishViews(publications) {
      await publishViews(db, publications);
      await dropViewsOfDeleted(db, publications);
    },

    aheadOfViews: () => runsAheadOfViews(db),

    addSeeds: (runId, seeds) => locker.transaction(runId, (tx) => addSeeds(tx, seeds)),

    addInScope: (runId, links) => locker.transaction(runId, (tx) => addInScope(tx, links)),

    finishSeeding: (run, seeds) => locker.inGroup(groups, run, (tx) => finishSeeding(tx, seeds)),

    assign: (run) => locker.inGroup(groups, run, (tx) => changeRun(tx, "assign", "")),

    watch: (watcher) => void (locker.watcher = watcher),

    change: (runId, change, note = "") =>
      locker.transaction(
        runId,
        async (tx) => {
          await changeRun(tx, change, note);
          await saveRun(tx);
          return tx.run;
        },
        { orPublic: NEED_NO_KEY.includes(change) },
      ),

    retry: (runId, reason) => retry(locker, runId, reason),

    async accept(runId) {
      await onLatest(locker, runId, "accept", acceptRun);
      await computeHolding(locker, (await findRun(db, runId))!);
      return (await getRun(db, runId))!;
    },

    events: (runId, { after, limit }) =>
      db.all<RunEvent>(
        "SELECT seq, created_at AS at, status, note FROM run_events WHERE run_id = ? AND seq > ? ORDER BY seq LIMIT ?",
        [runId, after, limit],
      ),

    claimable: (runIds, capMs) => claimable(locker, runIds, capMs),
    waitingFor: (run) => waitingFor(locker, run),

    hosts: (runId, query) => listHosts(locker, runId, query),
  };
}
