// Invariant: a run succeeds only once it knows what it holds back, and has passed its checks or been accepted.
import { type Comparison, failedChecks, failedChecksSoFar } from "../../engine/recrawl/checks.ts";
import { FAILED_CHECKS, NO_PAGE } from "../../engine/run.ts";
import { StateError } from "../../engine/store.ts";
import { holdAtEnd, isReckoned } from "../changes/hold.ts";
import { endingOf } from "../changes/reckoning.ts";
import { reopenDeliveries } from "../deliveries/enrol.ts";
import { hasPages, openCount, runOf } from "../run-row.ts";
import type { BaseRun, RunTransaction } from "./run-transaction.ts";

/** For a run with no open request. A large one takes several transactions, and its claims bring those. */
export async function conclude(tx: RunTransaction): Promise<void> {
  const { task, progress } = tx;
  const hadNoWork = task.standing && tx.run.counts.pagesFailed === 0;
  progress.failedChecks = undefined;
  if (!hasPages(progress) && !hadNoWork) return tx.setStatus("FAILED", NO_PAGE);
  // A standing run has delivered as it went, and reads only what it is sent.
  if (task.standing) return tx.setStatus("SUCCEEDED", "");

  const base = await tx.base();
  await tx.requests.flush();
  const isHeld = !base || (isReckoned(base) && (await holdAtEnd(tx)));
  if (!isHeld) return reviewRun(tx);
  const failed = await failedChecks({ run: tx.run, task }, base && comparisonWith(tx, base));
  if (failed.length > 0) progress.failedChecks = failed;
  const failure = `${FAILED_CHECKS}: ${failed.map(({ check, message }) => `${message} (${check})`).join("; ")}`;
  await (failed.length > 0 ? tx.setStatus("FAILED", failure) : tx.setStatus("SUCCEEDED", ""));
  if (progress.holding) progress.holding.ending = endingOf(tx);
}

/** Applies the checks that need not wait for the end, so that sinks stop early. */
export async function reviewRun(tx: RunTransaction): Promise<void> {
  const { task, progress } = tx;
  const { minFill, fieldFills } = task.checks;
  if (task.standing || !(progress.baseId || typeof minFill === "number" || fieldFills.length > 0)) return;
  const base = await tx.base();
  const failed = failedChecksSoFar({ run: tx.run, task }, base && comparisonWith(tx, base));
  progress.failedChecks = failed.length > 0 ? failed : undefined;
}

/** Lets a run stand that has failed its checks. A repeat changes nothing. */
export async function acceptRun(tx: RunTransaction): Promise<void> {
  const { row, progress } = tx;
  if (row.status === "SUCCEEDED" && progress.accepted) return;
  if (row.status !== "FAILED" || !progress.failedChecks || openCount(progress.tally) > 0) {
    const state = row.status === "FAILED" ? `it failed because ${progress.failure}` : `it is ${row.status}`;
    throw new StateError(`cannot accept "${row.task}": only a run that failed its checks can be, and ${state}`);
  }
  progress.failedChecks = undefined;
  progress.accepted = true;
  // Its empty pages are believed now, so it holds less.
  if (progress.holding) progress.holding.ending = "";
  await reopenDeliveries(tx);
  await tx.setStatus("SUCCEEDED", "it was accepted, although it failed its checks");
}

function comparisonWith({ sql, row, progress }: RunTransaction, base: BaseRun): Comparison {
  const lacked = `SELECT id FROM requests b WHERE run_id = ? AND parent_id IS NULL AND kind IN ('page', 'sitemap')
    AND (SELECT 1 FROM requests r WHERE r.run_id = ? AND r.request_key = b.request_key) IS NULL LIMIT 1`;
  return {
    run: runOf(base.row, base.progress),
    task: base.task,
    removed: progress.holding?.removed ?? 0,
    lacksSeeds: async () => (await sql.all(lacked, [base.row.id, row.id])).length > 0,
  };
}
