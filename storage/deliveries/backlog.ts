// A sink's backlog is its open deliveries. It follows the sink to a new name, and outlasts its removal for a while.
import { isDeepStrictEqual } from "node:util";
import { type Delivery, type DeliveryState, KEEP_BACKLOG_DAYS } from "../../engine/delivery/deliveries.ts";
import type { JsonObject } from "../../spider/json.ts";
import { type SinkPlan, sinksOf } from "../../spider/task/sinks.ts";
import type { Sql } from "../sql/database.ts";
import { DELIVERIES, type DeliveryRow, stateOf } from "./delivery-row.ts";

const DAY_MS = 86_400_000;

type SinkRef = Pick<Delivery, "taskId" | "sink">;

/** Under the task's lock, as a new version is saved. Moves all that is stored under a renamed sink's old name. */
export async function followRenames(sql: Sql, taskId: number, before: JsonObject, now: JsonObject): Promise<void> {
  const [old, current] = [sinksOf(before), sinksOf(now)];
  const added = current.filter(({ name }) => !old.some((sink) => sink.name === name));
  for (const gone of old.filter(({ name }) => !current.some((sink) => sink.name === name))) {
    const index = added.findIndex((sink) => isSameSink(sink, gone));
    if (index < 0) continue;
    const { name } = added.splice(index, 1)[0]!;
    const shared = await sql.all(
      `SELECT a.run_id FROM runs r JOIN deliveries a ON a.run_id = r.id AND a.sink = ?
       JOIN deliveries b ON b.run_id = r.id AND b.sink = ? WHERE r.task_id = ? LIMIT 1`,
      [gone.name, name, taskId],
    );
    // A run has had both names as two sinks, whose cursors cannot be merged.
    if (shared.length) continue;
    const params = [name, taskId, gone.name];
    await sql.run("UPDATE deliveries SET sink = ? WHERE is_open IN (0, 1) AND task_id = ? AND sink = ?", params);
    for (const table of ["refusals", "provisional"])
      await sql.run(`UPDATE ${table} SET sink = ? WHERE task_id = ? AND sink = ?`, params);
  }
}

/** A custom sink is known by its name alone. */
function isSameSink(a: SinkPlan, b: SinkPlan): boolean {
  const identityOf = ({ type, selection, address }: SinkPlan): unknown => structuredClone([type, selection, address]);
  return a.type !== "custom" && isDeepStrictEqual(identityOf(a), identityOf(b));
}

/** Returns how many runs it has dropped. */
export async function noteMissing(sql: Sql, sink: SinkRef): Promise<number> {
  const [rows, now] = [await lockBacklog(sql, sink), await sql.now()];
  const missingSince = (rows[0] && stateOf(rows[0]).missingSince) ?? now;
  if (now - missingSince >= KEEP_BACKLOG_DAYS * DAY_MS) return dropBacklog(sql, sink);
  const unmarked = rows.filter((row) => stateOf(row).missingSince === undefined);
  await editAll(sql, unmarked, { missingSince, error: null });
  return 0;
}

export async function noteBack(sql: Sql, sink: SinkRef): Promise<void> {
  await editAll(sql, await lockBacklog(sql, sink), { missingSince: undefined });
}

/** Returns how many runs it has dropped. */
export async function dropBacklog(sql: Sql, sink: SinkRef): Promise<number> {
  const rows = (await lockBacklog(sql, sink)).map((row) => ({ ...row, is_open: 0 }));
  await editAll(sql, rows, { dropped: true, error: null, missingSince: undefined });
  return rows.length;
}

function lockBacklog(sql: Sql, { taskId, sink }: SinkRef): Promise<DeliveryRow[]> {
  const text = `SELECT * FROM deliveries ${sql.dialect.useIndex("deliveries_by_open")}
    WHERE is_open = 1 AND task_id = ? AND sink = ? ORDER BY run_id ${sql.dialect.forUpdate}`;
  return sql.all<DeliveryRow>(text, [taskId, sink]);
}

async function editAll(sql: Sql, rows: DeliveryRow[], changes: Partial<DeliveryState>): Promise<void> {
  const edited = rows.map((row) => ({ ...row, state: JSON.stringify({ ...stateOf(row), ...changes }) }));
  await sql.update(DELIVERIES, edited);
}
