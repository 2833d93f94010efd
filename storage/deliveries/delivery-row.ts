// A delivery's row is locked after its run's, and before its tenant's.
import type { Delivery, DeliveryState } from "../../engine/ports/deliveries.ts";
import { isFinished } from "../../engine/ports/run.ts";
import { isAcceptable, type Progress, type RunRow } from "../runs/run-row.ts";
import type { Sql, Table } from "../sql/database.ts";

export interface DeliveryRow {
  run_id: number;
  sink: string;
  task_id: number;
  is_open: number;
  /** A DeliveryState, as JSON. */
  state: string;
}

export const DELIVERIES: Table<DeliveryRow> = {
  name: "deliveries",
  key: ["run_id", "sink"],
  fixed: ["task_id"],
  mutable: ["is_open", "state"],
};

export type JoinedRow = DeliveryRow &
  Pick<RunRow, "tenant" | "task" | "status" | "progress" | "created_at"> & {
    task_version: number;
    latest_run_id: number;
  };

/** The columns of a JoinedRow, and the joins that follow `deliveries d`. */
export const JOINED =
  "d.*, r.tenant, r.task, r.status, r.progress, r.created_at, t.version AS task_version, t.latest_run_id";
export const JOINS = "JOIN runs r ON r.id = d.run_id JOIN tasks t ON t.id = d.task_id";

export function stateOf(row: DeliveryRow): DeliveryState {
  return JSON.parse(row.state) as DeliveryState;
}

export function deliveryOf(row: JoinedRow): Delivery {
  const [state, progress] = [stateOf(row), JSON.parse(row.progress) as Progress];
  // Not a spread, which is many times slower here and gives each object a shape of its own.
  return Object.assign(state, {
    runId: row.run_id,
    sink: row.sink,
    open: row.is_open === 1,
    tenant: row.tenant,
    task: row.task,
    taskId: row.task_id,
    taskVersion: row.task_version,
    runCreatedAt: row.created_at,
    runIsOver: isFinished(row.status),
    runSucceeded: row.status === "SUCCEEDED",
    runIsLatest: row.run_id === row.latest_run_id,
    runIsStanding: progress.intakes !== undefined,
    runFailsChecks: Boolean(progress.failedChecks?.length),
    runIsAcceptable: isAcceptable(row.status, progress),
    logLength: logLengthOf(state, progress),
  });
}

export function logLengthOf({ selection }: DeliveryState, progress: Progress): number {
  return selection.take === "dead_letters" ? (progress.deadLetters ?? 0) : progress.last.item;
}

export function lockDeliveries(sql: Sql, runId: number, sink?: string): Promise<DeliveryRow[]> {
  const text = `SELECT * FROM deliveries WHERE run_id = ? ${sink === undefined ? "" : "AND sink = ?"}`;
  return sql.all<DeliveryRow>(`${text} ${sql.dialect.forUpdate}`, sink === undefined ? [runId] : [runId, sink]);
}

/** Returns the row reopened, with `wakes` raised so that a worker that is closing it notices the new work. */
export function woken(row: DeliveryRow, changes: Partial<DeliveryState> = {}): DeliveryRow {
  const state = stateOf(row);
  return {
    ...row,
    is_open: 1,
    state: JSON.stringify({ ...state, ...changes, dropped: false, wakes: state.wakes + 1 }),
  };
}
