// A halt stops claims: on the whole cluster while it is paused, or on one worker while it is drained.
import type { Halts } from "../../engine/ports/processes.ts";
import type { RunRow } from "../runs/run-row.ts";
import type { Sql, Table } from "../sql/database.ts";

interface HaltRow {
  subject: string;
  created_at: number;
}

const HALTS: Table<HaltRow> = { name: "halts", key: ["subject"], fixed: ["created_at"], mutable: [] };
const CLUSTER = "cluster";
const WORKER = "worker/";

export function sqlHalts(sql: Sql): Halts {
  async function set(subject: string, halted: boolean): Promise<void> {
    if (halted) await sql.upsert(HALTS, [{ subject, created_at: await sql.now() }]);
    else await sql.run("DELETE FROM halts WHERE subject = ?", [subject]);
  }
  return {
    async read() {
      const rows = await sql.all<HaltRow>("SELECT * FROM halts ORDER BY subject");
      const workers = rows.filter(({ subject }) => subject.startsWith(WORKER));
      return {
        pausedAt: rows.find(({ subject }) => subject === CLUSTER)?.created_at ?? null,
        drained: new Set(workers.map(({ subject }) => subject.slice(WORKER.length))),
      };
    },
    setPaused: (paused) => set(CLUSTER, paused),
    setDrained: (workerId, drained) => set(WORKER + workerId, drained),
  };
}

export async function isPaused(sql: Sql): Promise<boolean> {
  return (await sql.all("SELECT subject FROM halts WHERE subject = ?", [CLUSTER])).length > 0;
}

/** Returns the halt that keeps a worker from a run, if any. Local runs are never halted. */
export async function haltOn(
  sql: Sql,
  run: Pick<RunRow, "is_local">,
  workerId = "",
): Promise<"paused" | "drained" | null> {
  if (run.is_local) return null;
  const rows = await sql.all<HaltRow>("SELECT subject FROM halts WHERE subject IN (?, ?)", [
    CLUSTER,
    WORKER + workerId,
  ]);
  return rows.some(({ subject }) => subject === CLUSTER) ? "paused" : rows.length ? "drained" : null;
}
