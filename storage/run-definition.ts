import type { Sql } from "./sql/database.ts";
import { type TaskRow, versionOf } from "./tasks.ts";

/** What a new run of the task keeps to, whatever is saved later. */
export async function definitionForRun(sql: Sql, task: TaskRow): Promise<{ definition: string; trusted: number }> {
  const version = await versionOf(sql, task);
  if (!version) throw new Error(`task ${task.name} has no version ${task.version}`);
  return version;
}
