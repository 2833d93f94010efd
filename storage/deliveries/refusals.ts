// Invariant: a sink's refusal is of the latest parcel with that id, so sending it again overwrites nothing newer.
import { setImmediate } from "node:timers/promises";
import type { Delivery, Receipt, SetAside } from "../../engine/delivery/deliveries.ts";
import type { Cursor } from "../../engine/store.ts";
import { allIn, type Database, listsOf, type Sql, type Table } from "../sql/database.ts";
import { addStored, sizeOfRow } from "../tenancy/stored.ts";

const PAGE_BYTES = 2 * 1024 * 1024;
const ROWS_AT_ONCE = 500;

const REFUSALS: Table<Record<string, string | number>> = {
  name: "refusals",
  key: [],
  fixed: ["task_id", "run_id", "sink", "parcel_id", "rule", "size_bytes", "refused_at", "reason", "data"],
  mutable: [],
};

interface Sized {
  seq: number;
  size_bytes: number;
}

export async function noteRefusals(sql: Sql, delivery: Delivery, receipt: Receipt, now: number): Promise<void> {
  const { taskId: task_id, runId: run_id, sink, tenant } = delivery;
  const from = `FROM refusals ${sql.dialect.useIndex("refusals_by_parcel")} WHERE task_id = ? AND sink = ?`;
  const hasAny = (await sql.all(`SELECT seq ${from} LIMIT 1`, [task_id, sink])).length > 0;
  const ids = hasAny ? [...receipt.taken, ...receipt.refused.map(({ parcel }) => parcel)].map(({ id }) => id) : [];
  const text = `SELECT seq, size_bytes ${from} AND parcel_id IN (?) ${sql.dialect.forUpdate}`;
  const freedBytes = await remove(sql, await allIn<Sized>(sql, text, [task_id, sink], ids));
  const rows = receipt.refused.map(({ parcel, reason }) => {
    const data = JSON.stringify(parcel.data);
    const refusal = { parcel_id: parcel.id, rule: parcel.rule, refused_at: now, reason, data };
    return { task_id, run_id, sink, size_bytes: sizeOfRow(data + reason), ...refusal };
  });
  await sql.insert(REFUSALS, rows);
  // Never refused for the quota, which would hold up the sink. It is the crawl that waits for room.
  const grownBytes = sizeOf(rows) - freedBytes;
  if (grownBytes) await addStored(sql, tenant, grownBytes, "set items aside", Number.POSITIVE_INFINITY);
}

export async function listRefusals(
  sql: Sql,
  taskId: number,
  { sink, runId }: { sink?: string; runId?: number },
  { after, limit }: Cursor,
): Promise<SetAside[]> {
  const terms = Object.entries({ task_id: taskId, sink, run_id: runId }).filter(([, value]) => value !== undefined);
  const index = sql.dialect.useIndex(terms.length === 3 ? "refusals_by_run" : "refusals_by_task");
  const from = `FROM refusals ${index} WHERE ${terms.map(([column]) => `${column} = ?`).join(" AND ")} AND seq > ?`;
  const params = [...terms.map(([, value]) => value!), after];
  const sizes = await sql.all<Sized>(`SELECT seq, size_bytes ${from} ORDER BY seq LIMIT ?`, [...params, limit]);
  let sizeBytes = 0;
  const last = sizes.filter((row) => (sizeBytes += row.size_bytes) - row.size_bytes < PAGE_BYTES).at(-1);
  const columns = "seq, run_id AS runId, sink, parcel_id AS id, rule, data AS json, reason, refused_at AS at";
  return last ? sql.all<SetAside>(`SELECT ${columns} ${from} AND seq <= ? ORDER BY seq`, [...params, last.seq]) : [];
}

/** In small steps, and safe to repeat. */
export async function deleteRefusals(db: Database, run: { id: number; tenant: string }): Promise<void> {
  const text = `SELECT seq, size_bytes FROM refusals WHERE run_id = ? LIMIT ${ROWS_AT_ONCE} ${db.dialect.forUpdate}`;
  const step = async (sql: Sql): Promise<number> => {
    const freedBytes = await remove(sql, await sql.all<Sized>(text, [run.id]));
    if (freedBytes) await addStored(sql, run.tenant, -freedBytes);
    return freedBytes;
  };
  while (await db.transaction(step)) await setImmediate();
}

async function remove(sql: Sql, rows: Sized[]): Promise<number> {
  for (const part of listsOf(rows))
    await sql.run("DELETE FROM refusals WHERE seq IN (?)", [part.map(({ seq }) => seq)]);
  return sizeOf(rows);
}

function sizeOf(rows: { size_bytes: number }[]): number {
  return rows.reduce((sum, row) => sum + row.size_bytes, 0);
}
