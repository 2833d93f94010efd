import { isFinished } from "../../engine/run.ts";
import { RunScope } from "../../engine/scope.ts";
import { QuotaError, StateError } from "../../engine/store.ts";
import type { Link } from "../../spider/request.ts";
import { hostOf, originOf } from "../../spider/url.ts";
import { openCount } from "../run-row.ts";
import { allIn, type Table } from "../sql/database.ts";
import { admit, discover } from "./discover.ts";
import type { RunTransaction } from "./run-transaction.ts";

const SEED_ORIGINS: Table<{ run_id: number; origin: string; seq: number }> = {
  name: "seed_origins",
  key: ["run_id", "origin"],
  fixed: ["seq"],
  mutable: [],
};

/** Answers with how many requests were queued. */
export async function addSeeds(tx: RunTransaction, seeds: Link[]): Promise<number> {
  const { status, task } = tx.row;
  if (isFinished(status) || status === "CANCELLING")
    throw new StateError(`cannot add requests to "${task}": it is ${status}`);
  if (tx.account.isFull) throw new QuotaError(`add requests to "${task}"`, tx.account.quota.storedBytes ?? 0);
  const before = openCount(tx.progress.tally);
  const scope = new RunScope(tx.task);
  const found = seeds.map((link) => ({ link, refusal: scope.seedRefusal(link), parentId: null, depth: 0 }));
  const admitted = found.filter(({ refusal }) => !refusal).map(({ link }) => link);
  await addOrigins(tx, admitted);
  await discover(tx, found);

  // A URL that was refused as a link is wanted now.
  const refused = admitted
    .flatMap(({ key }) => tx.requests.byKey(key) ?? [])
    .filter((row) => !row.history && (row.reason === "out_of_scope" || row.reason === "not_allowed"));
  await tx.hosts.loadNames(refused.map((row) => hostOf(row.url)));
  for (const row of refused) admit(tx, Object.assign(row, { parent_id: null, depth: 0 }));
  return openCount(tx.progress.tally) - before;
}

async function addOrigins({ sql, row, progress }: RunTransaction, seeds: Link[]): Promise<void> {
  const origins = new Set(seeds.map(({ url }) => originOf(url).origin));
  const text = "SELECT origin FROM seed_origins WHERE run_id = ? AND origin IN (?)";
  for (const { origin } of await allIn<{ origin: string }>(sql, text, [row.id], [...origins])) origins.delete(origin);
  await sql.insert(
    SEED_ORIGINS,
    [...origins].map((origin) => ({ run_id: row.id, origin, seq: ++progress.last.origin })),
  );
}
