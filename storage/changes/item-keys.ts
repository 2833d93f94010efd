// The index of a run's items by key and content. Of items that are alike in both, it has the first.
import { setImmediate } from "node:timers/promises";
import type { RunLocker, RunTransaction } from "../frontier/run-transaction.ts";
import type { Database, Table } from "../sql/database.ts";
import { inSteps, type KnownRun } from "./reckoning.ts";

interface KeyRow {
  run_id: number;
  item_key: Uint8Array;
  content_hash: Uint8Array;
  seq: number;
}

const ITEM_KEYS: Table<KeyRow> = {
  name: "itemkeys",
  key: ["run_id", "item_key", "content_hash"],
  fixed: ["seq"],
  mutable: [],
};
const ITEMS_AT_ONCE = 2000;
export const KEY_ROW_BYTES = 60;
const HASHED = [
  ["itemkeys", "item_key"],
  ["aliases", "item_key"],
  ["orphans", "signature"],
  ["fingerprints", "fingerprint"],
];

/** Sees to it that the index has the items up to number `upTo`. */
export async function indexItems(locker: RunLocker, run: KnownRun, upTo = run.progress.last.item): Promise<void> {
  if ((run.progress.indexed ?? 0) < upTo) await inSteps(locker, run.row.id, (tx) => indexSome(tx, upTo));
}

export async function indexSome({ sql, row, progress }: RunTransaction, upTo: number): Promise<boolean> {
  const from = progress.indexed ?? 0;
  if (from >= upTo) return true;
  const to = Math.min(from + ITEMS_AT_ONCE, progress.last.item);
  const text =
    "SELECT run_id, item_key, content_hash, seq FROM items WHERE run_id = ? AND seq > ? AND seq <= ? ORDER BY seq";
  await sql.upsert(ITEM_KEYS, await sql.all<KeyRow>(text, [row.id, from, to]));
  progress.indexed = to;
  progress.storedBytes += (to - from) * KEY_ROW_BYTES;
  return to >= Math.min(upTo, progress.last.item);
}

/** Deletes a run's rows from the index, and from the other tables whose rows are ordered by a hash. */
export async function deleteItemKeys(db: Database, runId: number): Promise<void> {
  for (const [table, column] of HASHED) {
    const next = `SELECT ${column} AS edge FROM ${table} WHERE run_id = ? ORDER BY ${column} LIMIT 1 OFFSET ${ITEMS_AT_ONCE}`;
    for (;;) {
      const [row] = await db.all<{ edge: Uint8Array }>(next, [runId]);
      if (!row) break;
      await db.run(`DELETE FROM ${table} WHERE run_id = ? AND ${column} <= ?`, [runId, row.edge]);
      await setImmediate();
    }
    await db.run(`DELETE FROM ${table} WHERE run_id = ?`, [runId]);
  }
}
