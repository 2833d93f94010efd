import type { Archives } from "../../engine/archive/archives.ts";
import { isFinished } from "../../engine/run.ts";
import { StateError } from "../../engine/store.ts";
import { linkOf, type RequestRow } from "../request-row.ts";
import type { Need } from "../retention/needed.ts";
import { type RunRow, runOf } from "../run-row.ts";
import type { Sql } from "../sql/database.ts";
import type { TaskRow } from "../tasks.ts";
import { findResponses, placeOf, type ResponseRow } from "./responses.ts";

export function sqlArchives(sql: Sql): Archives {
  return {
    async latest({ tenant, name }) {
      const text = "SELECT id FROM tasks WHERE tenant = ? AND name = ?";
      const [task] = await sql.all<{ id: number }>(text, [tenant, name]);
      return task ? latestArchive(sql, task.id) : null;
    },
    async find(runId, task, asked) {
      const [row] = await findResponses(sql, runId, task, [asked]);
      return row ? placeOf(row) : null;
    },
    async starts(runId, { after, limit }) {
      const text = `SELECT * FROM requests WHERE run_id = ? AND id > ? AND parent_id IS NULL AND kind = 'page'
        AND (state <> 'skipped' OR history IS NOT NULL) ORDER BY id LIMIT ?`;
      const rows = await sql.all<RequestRow>(text, [runId, after, limit]);
      return rows.map((row) => ({ id: row.id, link: linkOf(row) }));
    },
    async list(runId, { after, limit }) {
      const text = "SELECT * FROM responses WHERE run_id = ? AND seq > ? AND is_alias = 0 ORDER BY seq LIMIT ?";
      const rows = await sql.all<ResponseRow>(text, [runId, after, limit]);
      return rows.map((row) => ({ ...placeOf(row), seq: row.seq }));
    },
  };
}

/**
 * The newest crawl that came to its end and got a document; failing that, the newest that got one. A run that failed
 * counts, since a redesign makes every page a dead letter. One that found the site down does not.
 */
export async function latestArchive(sql: Sql, taskId: number): Promise<number | null> {
  for (const ended of ["AND status IN ('SUCCEEDED', 'FAILED')", ""]) {
    const text = `SELECT id FROM runs ${sql.dialect.useIndex("runs_by_task")} WHERE task_id = ? ${ended}
      AND (SELECT seq FROM responses WHERE run_id = runs.id AND served = 1 LIMIT 1) IS NOT NULL ORDER BY id DESC LIMIT 1`;
    const [run] = await sql.all<{ id: number }>(text, [taskId]);
    if (run) return run.id;
  }
  return null;
}

/** Under the task's lock, so that the archive is not pruned before the re-extraction needs it. */
export async function checkArchiveKept(sql: Sql, task: TaskRow, runId: number): Promise<void> {
  if (!(await sql.all("SELECT id FROM runs WHERE id = ? AND task_id = ?", [runId, task.id])).length)
    throw new StateError(`cannot re-extract "${task.name}": its run ${runId} is no longer kept`);
}

/** The latest archive is kept, and the one that a run under way is reading. */
export const holdsArchive: Need = async (sql, { id, task_id }) => {
  const text = "SELECT r.* FROM tasks t JOIN runs r ON r.id = t.latest_run_id WHERE t.id = ?";
  const [latest] = (await sql.all<RunRow>(text, [task_id])).map((row) => runOf(row));
  if (latest?.archiveRunId === id && !isFinished(latest.status)) return true;
  const hasArchive = (await sql.all("SELECT seq FROM responses WHERE run_id = ? LIMIT 1", [id])).length > 0;
  return hasArchive && (await latestArchive(sql, task_id)) === id;
};
