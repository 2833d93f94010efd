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
const ROW_BYTES = 60;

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
  progress.storedBytes += (to - from) * ROW_BYTES;
  return to >= Math.min(upTo, progress.last.item);
}

export async function deleteItemKeys(db: Database, runId: number): Promise<void> {
  const next = `SELECT item_key FROM itemkeys WHERE run_id = ? ORDER BY item_key LIMIT 1 OFFSET ${ITEMS_AT_ONCE}`;
  for (;;) {
    const [edge] = await db.all<{ item_key: Uint8Array }>(next, [runId]);
    if (!edge) break;
    await db.run("DELETE FROM itemkeys WHERE run_id = ? AND item_key <= ?", [runId, edge.item_key]);
    await setImmediate();
  }
  await db.run("DELETE FROM itemkeys WHERE run_id = ?", [runId]);
}
