import type { Deliveries, Delivery, DeliveryStatus } from "../../engine/ports/deliveries.ts";
import { ITEM_PAGE } from "../ledger/ledger.ts";
import { hexOf } from "../ledger/request-row.ts";
import { allIn, type Sql } from "../sql/database.ts";
import { roughNow } from "../sql/rough-now.ts";
import { deliveryOf, type DeliveryRow, JOINED, type JoinedRow, JOINS, stateOf } from "./delivery-row.ts";
import { listRefusals } from "./refusals.ts";

/** A dead letter has a URL of bounded length and a short detail, so this bounds a page in bytes too. */
const DEAD_LETTER_PAGE = 500;
const TASK_ID = "SELECT id FROM tasks WHERE tenant = ? AND name = ?";

export function readDeliveries(
  sql: Sql,
): Pick<Deliveries, "heads" | "someHeads" | "open" | "status" | "entries" | "setAside"> {
  const open = `deliveries ${sql.dialect.useIndex("deliveries_by_open")} WHERE is_open = 1`;

  /** Ends with the `is_local` of each task's latest run, to be compared. */
  const headsWhere = (condition: string): string => `SELECT ${JOINED}
    FROM (SELECT sink, MIN(run_id) AS run_id FROM ${open} ${condition} GROUP BY task_id, sink) h
    JOIN deliveries d ON d.run_id = h.run_id AND d.sink = h.sink ${JOINS}
    WHERE (SELECT is_local FROM runs WHERE id = t.latest_run_id)`;

  async function statusOf(delivery: Delivery): Promise<DeliveryStatus> {
    const { runId, sink, taskId, resendTo, cursors } = delivery;
    const [refusals] = await sql.all<{ total: number; resending: number }>(
      `SELECT COUNT(*) AS total, COUNT(CASE WHEN seq > ? AND seq <= ? THEN 1 END) AS resending
       FROM refusals WHERE run_id = ? AND sink = ?`,
      [cursors.refusals, resendTo, runId, sink],
    );
    const earlier = `FROM ${open} AND task_id = ? AND sink = ? AND run_id < ?`;
    const params = [taskId, sink, delivery.open || delivery.runIsLatest ? runId : 0];
    const [first] = await sql.all<DeliveryRow>(`SELECT * ${earlier} ORDER BY run_id LIMIT 1`, params);
    const [runs] = first ? await sql.all<{ total: number }>(`SELECT COUNT(*) AS total ${earlier}`, params) : [];
    return {
      ...delivery,
      setAside: refusals?.total ?? 0,
      resending: refusals?.resending ?? 0,
      earlier: { runs: runs?.total ?? 0, error: first ? stateOf(first).error : null },
    };
  }

  return {
    async heads(task) {
      const rows = await (task
        ? sql.all<JoinedRow>(`${headsWhere(`AND task_id = (${TASK_ID})`)} = 1`, [task.tenant, task.name])
        : sql.all<JoinedRow>(`${headsWhere("")} = 0`));
      return rows.map(deliveryOf);
    },

    async someHeads(given, withinMs) {
      const changed = await sql.all<{ task_id: number }>(
        `SELECT task_id FROM runs ${sql.dialect.useIndex("runs_by_change")} WHERE changed_at > ?`,
        [(await roughNow(sql)) - withinMs],
      );
      const taskIds = [...new Set([...given, ...changed.map((run) => run.task_id)])];
      const rows = await allIn<JoinedRow>(sql, `${headsWhere("AND task_id IN (?)")} = 0`, [], taskIds);
      return { taskIds, heads: rows.map(deliveryOf) };
    },

    async open(limit) {
      const rows = await sql.all<JoinedRow>(
        `SELECT ${JOINED} FROM (SELECT sink, run_id FROM ${open} ORDER BY run_id LIMIT ?) h
         JOIN deliveries d ON d.run_id = h.run_id AND d.sink = h.sink ${JOINS}
         WHERE (SELECT is_local FROM runs WHERE id = t.latest_run_id) = 0`,
        [limit],
      );
      return rows.map(deliveryOf);
    },

    async status(runId) {
      const text = `SELECT ${JOINED} FROM deliveries d ${JOINS} WHERE d.run_id = ? ORDER BY d.sink`;
      const own = await sql.all<JoinedRow>(text, [runId]);
      const lastOpen = await sql.all<JoinedRow>(
        `SELECT ${JOINED} FROM (SELECT sink, MAX(run_id) AS run_id FROM ${open}
           AND task_id = (SELECT task_id FROM runs WHERE id = ?) AND run_id < ? GROUP BY sink) h
         JOIN deliveries d ON d.run_id = h.run_id AND d.sink = h.sink ${JOINS} ORDER BY d.sink`,
        [runId, runId],
      );
      const left = lastOpen.filter(({ sink }) => !own.some((row) => row.sink === sink));
      const statuses: DeliveryStatus[] = [];
      for (const row of [...own, ...left]) statuses.push(await statusOf(deliveryOf(row)));
      return statuses;
    },

    async entries({ runId, selection }, page) {
      type Row = { seq: number; entry_key: Uint8Array; rule: string; data: string };
      const rows = await (selection.take === "dead_letters"
        ? sql.all<Row>(
            "SELECT seq, request_key AS entry_key, rule, data FROM deadletters WHERE run_id = ? AND seq > ? ORDER BY seq LIMIT ?",
            [runId, page.after, Math.min(page.limit, DEAD_LETTER_PAGE)],
          )
        : sql.all<Row>(
            `SELECT seq, item_key AS entry_key, rule, data ${ITEM_PAGE.from}`,
            ITEM_PAGE.params(runId, page),
          ));
      return rows.map(({ seq, entry_key, rule, data }) => ({ seq, key: hexOf(entry_key), rule, json: data }));
    },

    async setAside({ tenant, name }, which, page) {
      const [task] = await sql.all<{ id: number }>(TASK_ID, [tenant, name]);
      return task ? listRefusals(sql, task.id, which, page) : [];
    },
  };
}
