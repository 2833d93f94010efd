import type { SavedTask, TaskRef, Tasks } from "../engine/store.ts";
import type { JsonObject } from "../spider/json.ts";
import type { Database, Sql, Table } from "./sql/database.ts";

export interface TaskRow {
  id: number;
  tenant: string;
  name: string;
  version: number;
  latest_run_id: number | null;
  updated_at: number;
}

const NEW_TASKS: Table<Omit<TaskRow, "id" | "latest_run_id">> = {
  name: "tasks",
  key: ["tenant", "name"],
  fixed: ["version", "updated_at"],
  mutable: [],
};
const WITH_DEFINITION = `SELECT t.*, v.definition FROM tasks t
  JOIN task_versions v ON v.task_id = t.id AND v.version = t.version WHERE t.tenant = ?`;

/** A task's row is locked before any of its runs. */
export async function lockTask(sql: Sql, { tenant, name }: TaskRef): Promise<TaskRow | undefined> {
  const text = `SELECT * FROM tasks WHERE tenant = ? AND name = ? ${sql.dialect.forUpdate}`;
  return (await sql.all<TaskRow>(text, [tenant, name]))[0];
}

export async function versionText(sql: Sql, task: TaskRow): Promise<string | undefined> {
  const text = "SELECT definition FROM task_versions WHERE task_id = ? AND version = ?";
  return (await sql.all<{ definition: string }>(text, [task.id, task.version]))[0]?.definition;
}

function savedTaskOf(row: TaskRow & { definition: string }): SavedTask {
  const { tenant, name, version } = row;
  const definition = JSON.parse(row.definition) as JsonObject;
  return { tenant, name, version, definition, latestRunId: row.latest_run_id, updatedAt: row.updated_at };
}

export function sqlTasks(db: Database): Omit<Tasks, "delete"> {
  return {
    save: (ref, definition) =>
      db.transaction(async (sql) => {
        const now = await sql.now();
        await sql.upsert(NEW_TASKS, [{ ...ref, version: 0, updated_at: now }]);
        const task = await lockTask(sql, ref);
        if (!task) throw new Error(`task ${ref.name} vanished while it was locked`);
        // Text, because a JSON column would lose the order of rules and fields.
        const text = JSON.stringify(definition);
        if (text !== (await versionText(sql, task))) {
          Object.assign(task, { version: task.version + 1, updated_at: now });
          const insert = "INSERT INTO task_versions (task_id, version, definition, created_at) VALUES (?, ?, ?, ?)";
          await sql.run(insert, [task.id, task.version, text, now]);
          await sql.run("UPDATE tasks SET version = ?, updated_at = ? WHERE id = ?", [task.version, now, task.id]);
        }
        return savedTaskOf({ ...task, definition: text });
      }),

    async get({ tenant, name }) {
      const [row] = await db.all<TaskRow & { definition: string }>(`${WITH_DEFINITION} AND t.name = ?`, [tenant, name]);
      return row ? savedTaskOf(row) : null;
    },

    async list(tenant, { after, limit }) {
      const text = `${WITH_DEFINITION} AND t.name > ? ORDER BY t.name LIMIT ?`;
      return (await db.all<TaskRow & { definition: string }>(text, [tenant, after, limit])).map(savedTaskOf);
    },
  };
}
