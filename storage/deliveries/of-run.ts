// What pruning and deleting a run need to know of its deliveries.
import { setImmediate } from "node:timers/promises";
import type { Database, Sql } from "../sql/database.ts";
import { deleteAllOf } from "./sized-rows.ts";

const ROWS_AT_ONCE = 5000;

export async function isUndelivered(sql: Sql, run: { id: number }): Promise<boolean> {
  return (await sql.all("SELECT sink FROM deliveries WHERE run_id = ? AND is_open = 1", [run.id])).length > 0;
}

export async function deleteDeliveries(db: Database, run: { id: number; tenant: string }): Promise<void> {
  // First, so that a batch which is under way sets nothing aside afterwards.
  await db.run("DELETE FROM deliveries WHERE run_id = ?", [run.id]);
  await deleteAllOf(db, "refusals", "run_id", run);
  const [log] = await db.all<{ top: number | null }>("SELECT MAX(seq) AS top FROM deadletters WHERE run_id = ?", [
    run.id,
  ]);
  for (let top = log?.top ?? 0; top > 0; top -= ROWS_AT_ONCE) {
    await db.run("DELETE FROM deadletters WHERE run_id = ? AND seq > ?", [run.id, top - ROWS_AT_ONCE]);
    await setImmediate();
  }
}
