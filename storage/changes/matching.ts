// Has a run's items matched when its changes are asked for, and first those of the earlier runs whose aliases it needs.
import type { RunLocker } from "../frontier/run-transaction.ts";
import { countsRemoved, reckon, reckonBase } from "./hold.ts";
import { indexItems } from "./item-keys.ts";
import { isMatched, Matcher } from "./matcher.ts";
import { baseOf, findRun, inSteps, type KnownRun } from "./reckoning.ts";

/** How far a run has got. One that was begun in format 1 has none, since its sinks may have had its changes unmatched. */
export interface Matching {
  /** The items of the log that have been matched. */
  items: number;
  /** The base's items, its own and then its held ones, that have been looked through for orphans. */
  listed: number;
  /** What is left to do once the run has succeeded: the last signature that was merged, then the last held item. */
  end?: { ending: string; merged: string | null; carried: number };
}

/** Before a run's first claim. A run that counts its removals matches its items as it ends, and cannot do this then. */
export async function prepareBase(locker: RunLocker, runId: number): Promise<void> {
  await reckonBase(locker, runId);
  const run = await findRun(locker.db, runId);
  const base = await findRun(locker.db, run?.progress.baseId ?? 0);
  if (!run || !base || !countsRemoved({ task: await locker.taskOf(locker.db, run.row) })) return;
  await indexItems(locker, base);
  await matchBase(locker, run);
}

/**
 * Matches the run's items up to number `upTo`, and returns how far it got. An unfinished run stops at an item whose
 * orphan it may yet find. The base must have been indexed and reckoned.
 */
export async function matchItems(locker: RunLocker, run: KnownRun, base: KnownRun, upTo: number): Promise<number> {
  let reached = run.progress.matching?.items ?? upTo;
  if (reached >= upTo) return upTo;
  await matchBase(locker, run);
  await indexItems(locker, run);
  const { rules } = await locker.taskOf(locker.db, base.row);
  await inSteps(locker, run.row.id, async (tx) => {
    const isOver = await new Matcher(tx, base, rules).matchSome(upTo);
    reached = tx.progress.matching!.items;
    return isOver;
  });
  return Math.min(reached, upTo);
}

/** Gives a successful run all its aliases. It must have been reckoned, like its base. */
export async function matchRun(locker: RunLocker, run: KnownRun, base: KnownRun): Promise<void> {
  if (isMatched(run)) return;
  await matchBase(locker, run);
  await matchItems(locker, run, base, run.progress.last.item);
  await inSteps(locker, run.row.id, (tx) => new Matcher(tx, base, []).finishSome());
}

/** A run's aliases matter to the next one only if a sink gets the run, or if the run holds items. */
export async function matchBase(locker: RunLocker, { progress }: KnownRun): Promise<void> {
  const { db } = locker;
  const pending: [run: KnownRun, base: KnownRun][] = [];
  for (let run = await findRun(db, progress.baseId ?? 0); run && !isMatched(run); ) {
    const open = await db.all("SELECT sink FROM deliveries WHERE run_id = ? AND is_open = 1 LIMIT 1", [run.row.id]);
    const base = open.length || run.progress.holding?.items ? await findRun(db, run.progress.baseId ?? 0) : null;
    if (base) pending.push([run, base]);
    run = base;
  }
  for (const [run] of pending.reverse()) {
    await reckon(locker, (await baseOf(db, run))!);
    await reckon(locker, run);
    const base = (await baseOf(db, run))!;
    await indexItems(locker, base);
    await matchRun(locker, run, base);
  }
}
