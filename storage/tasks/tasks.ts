import { StateError } from "../../engine/ports/errors.ts";
import type { SavedTask, TaskRef, TaskSource, Tasks } from "../../engine/ports/tasks.ts";
import type { JsonObject } from "../../spider/json.ts";
import { listOf } from "../../spider/task/input.ts";
import { followRenames } from "../deliveries/backlog.ts";
import { updateDutiesForVersion } from "../duties/follow-task.ts";
import { LABELS, openDefinition, sealDefinition } from "../encryption/definitions.ts";
import type { Database, Sql, Table } from "../sql/database.ts";
import { withMergedReads } from "../sql/merged-statements.ts";
import { lockActor } from "../tenancy/owners.ts";
import { addStored, sizeOfRow } from "../tenancy/stored.ts";
import { isNewSource, openSource, sealSource } from "./sources.ts";

export interface TaskRow {
  id: number;
  tenant: string;
  name: string;
  version: number;
  latest_run_id: number | null;
  updated_at: number;
  /** Who last saved a version or started the schedule. */
  owner: string | null;
}

const NEW_TASKS: Table<Omit<TaskRow, "id" | "latest_run_id" | "owner">> = {
  name: "tasks",
  key: ["tenant", "name"],
  fixed: ["version", "updated_at"],
  mutable: [],
};

interface Version {
  definition: string;
  trusted: number;
}

/** A task's row is locked before any of its runs. */
export async function lockTask(sql: Sql, { tenant, name }: TaskRef): Promise<TaskRow | undefined> {
  const text = `SELECT * FROM tasks WHERE tenant = ? AND name = ? ${sql.dialect.forUpdate}`;
  return (await sql.all<TaskRow>(text, [tenant, name]))[0];
}

export async function versionOf(sql: Sql, task: Pick<TaskRow, "id" | "version">): Promise<Version | undefined> {
  const text = "SELECT definition, trusted FROM task_versions WHERE task_id = ? AND version = ?";
  const [row] = await sql.all<Version>(text, [task.id, task.version]);
  return row && { ...row, definition: openDefinition(sql, LABELS.task(task.id), row.definition) };
}

async function sourceOf(sql: Sql, { tenant, name }: TaskRef, version: number): Promise<TaskSource | null> {
  const [row] = await sql.all<{ id: number; source: string | null }>(
    `SELECT t.id, v.source FROM tasks t JOIN task_versions v ON v.task_id = t.id
     WHERE t.tenant = ? AND t.name = ? AND v.version = ?`,
    [tenant, name, version],
  );
  return row ? openSource(sql, LABELS.task(row.id), row.source) : null;
}

function savedTaskOf(row: TaskRow & Version): SavedTask {
  const { tenant, name, version } = row;
  const definition = JSON.parse(row.definition) as JsonObject;
  return {
    tenant,
    name,
    version,
    definition,
    trusted: row.trusted === 1,
    latestRunId: row.latest_run_id,
    updatedAt: row.updated_at,
  };
}

/** Saves the version that follows `latest`, and brings `task` up to date. The caller has locked it. */
export async function addVersion(
  sql: Sql,
  task: TaskRow,
  definition: JsonObject,
  {
    trusted,
    owner,
    source,
    latest,
  }: Pick<TaskRow, "owner"> & { trusted: number; source?: TaskSource; latest?: Version },
): Promise<void> {
  const [text, now] = [JSON.stringify(definition), await sql.now()];
  Object.assign(task, { version: task.version + 1, updated_at: now });
  const insert = `INSERT INTO task_versions (task_id, version, definition, trusted, created_at, source, parents)
    VALUES (?, ?, ?, ?, ?, ?, ?)`;
  const stored = sealDefinition(sql, LABELS.task(task.id), text);
  const sealed = sealSource(sql, LABELS.task(task.id), source);
  const parents = source?.layer.extends ? JSON.stringify(listOf(source.layer.extends)) : null;
  await sql.run(insert, [task.id, task.version, stored, trusted, now, sealed.stored, parents]);
  const update = "UPDATE tasks SET version = ?, updated_at = ?, owner = ? WHERE id = ?";
  await sql.run(update, [task.version, now, owner, task.id]);
  await updateDutiesForVersion(sql, task, definition, now);
  if (latest) await followRenames(sql, task.id, JSON.parse(latest.definition) as JsonObject, definition);
  await addStored(sql, task.tenant, sizeOfRow(text) + sealed.sizeBytes, `save "${task.name}"`);
}

export function sqlTasks(db: Database): Omit<Tasks, "delete"> {
  const merged = withMergedReads(db);
  return {
    save: (ref, definition, options) =>
      db.transaction(async (sql) => {
        const owner = await lockActor(sql, options?.by ?? "");
        const now = await sql.now();
        await sql.upsert(NEW_TASKS, [{ ...ref, version: 0, updated_at: now }]);
        const task = await lockTask(sql, ref);
        if (!task) throw new Error(`task ${ref.name} vanished while it was locked`);
        const { source, replacing = task.version } = options ?? {};
        if (replacing !== task.version) throw new StateError(`"${ref.name}" was changed meanwhile; try again`);
        // Text, because a JSON column would lose the order of rules and fields.
        const text = JSON.stringify(definition);
        const trusted = Number(options?.trusted ?? false);
        const latest = await versionOf(sql, task);
        const isSame = text === latest?.definition && trusted === latest.trusted;
        if (!isSame || isNewSource(source, await sourceOf(sql, ref, task.version)))
          await addVersion(sql, task, definition, { trusted, owner, source, latest });
        return savedTaskOf({ ...task, definition: text, trusted });
      }),

    async get({ tenant, name }, version, options) {
      const [row] = await merged.all<TaskRow & Version>(
        `SELECT t.id, t.tenant, t.name, t.latest_run_id, v.version, v.created_at AS updated_at, v.definition, v.trusted
         FROM tasks t JOIN task_versions v ON v.task_id = t.id AND v.version = COALESCE(?, t.version)
         WHERE t.tenant = ? AND t.name = ?`,
        [version ?? null, tenant, name],
      );
      if (!row) return null;
      const definition = openDefinition(db, LABELS.task(row.id), row.definition, options?.orPublic);
      return savedTaskOf({ ...row, definition });
    },

    source: (ref, version) => sourceOf(db, ref, version),

    async extending(tenant) {
      const rows = await db.all<{ name: string; parents: string }>(
        `SELECT t.name, v.parents FROM tasks t JOIN task_versions v ON v.task_id = t.id AND v.version = t.version
         WHERE t.tenant = ? AND v.parents IS NOT NULL ORDER BY t.name`,
        [tenant],
      );
      return rows.map(({ name, parents }) => ({ name, parents: JSON.parse(parents) as string[] }));
    },

    versions: ({ tenant, name }, { after, limit }) =>
      db.all(
        `SELECT v.version, v.created_at AS createdAt FROM tasks t JOIN task_versions v ON v.task_id = t.id
         WHERE t.tenant = ? AND t.name = ? AND v.version < ? ORDER BY v.version DESC LIMIT ?`,
        [tenant, name, after || Number.MAX_SAFE_INTEGER, limit],
      ),

    async isOperators({ tenant, name }, version) {
      const from = "FROM tasks t JOIN task_versions v ON v.task_id = t.id WHERE t.tenant = ? AND t.name = ?";
      const trusted = await db.all<TaskRow>(`SELECT t.id, v.version ${from} AND v.trusted = 1`, [tenant, name]);
      const asked = trusted[0] && (await versionOf(db, { id: trusted[0].id, version }));
      if (!asked) return false;
      if (asked.trusted) return true;
      // Compared here, because equal definitions differ once they are encrypted.
      for (const other of trusted) if ((await versionOf(db, other))?.definition === asked.definition) return true;
      return false;
    },

    list: (tenant, { after, limit }) =>
      db.all(
        `SELECT tenant, name, version, latest_run_id AS latestRunId, updated_at AS updatedAt FROM tasks
         WHERE tenant = ? AND name > ? ORDER BY name LIMIT ?`,
        [tenant, after, limit],
      ),
  };
}
