// Gathers what the checks judge, as plain data.
import { readFileSync } from "node:fs";
import { readJsonLines } from "./logs.mjs";
import { MASTERS, WORKERS } from "./plan.mjs";
import { readWitness } from "./witness.mjs";

/** Keeps the highest resident size that the kernel has seen of each worker, over all its lives. */
export function watchMemory(processes) {
  const peakBytes = Object.fromEntries(WORKERS.map((id) => [id, 0]));
  function look(id) {
    try {
      const [, kilobytes] = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${processes[id].pid}/status`, "utf8"));
      peakBytes[id] = Math.max(peakBytes[id], kilobytes * 1024);
    } catch {
      // It is dead just now.
    }
  }
  setInterval(() => WORKERS.forEach(look), 250).unref();
  return peakBytes;
}

/** Adds to a crawl its rows, straight from the database, and its items as a user exports them. */
export async function withRecords(crawl, { sql }, { call }) {
  const runs = await sql("SELECT id FROM runs WHERE task = ?", [crawl.name]);
  const id = runs[0]?.id ?? 0;
  const rows = await sql("SELECT url, state, reason FROM requests WHERE run_id = ? AND kind = 'page'", [id]);
  const route = `/api/tasks/${crawl.name}/export?format=jsonl`;
  const lines = (id && (await call(crawl.tenant, route, { timeoutMs: 20_000 }))) || "";
  return {
    ...crawl,
    runs: runs.length,
    rows,
    items: lines
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line)),
  };
}

export async function ofNodes({ processes, sql }) {
  return {
    witness: await readWitness(sql),
    masterLogs: MASTERS.flatMap((id) => readJsonLines(processes[id].log)),
    ownEnds: Object.fromEntries(Object.entries(processes).map(([id, { ownEnds }]) => [id, ownEnds])),
  };
}
