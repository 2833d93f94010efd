import { StoreError } from "../../engine/store.ts";
import type { Database, Sql } from "./database.ts";
import { MIGRATIONS, type Migration } from "./migrations.ts";

/** Brings the schema up to date. A newer schema is used as it is, unless it says that this code is too old for it. */
export async function migrate(db: Database, migrations: Migration[] = MIGRATIONS): Promise<void> {
  const { int } = db.dialect.types;
  await db.changeSchema(async (sql) => {
    await sql.run(
      `CREATE TABLE IF NOT EXISTS migrations (
         version ${int} NOT NULL PRIMARY KEY, oldest_code ${int} NOT NULL, applied_at ${int} NOT NULL
       ) ${sql.dialect.tableOptions(false)}`,
    );
    const { version, oldestCode } = await schemaOf(sql);
    if (oldestCode > migrations.length) {
      const needs = `its schema ${version} needs one that knows schema ${oldestCode}`;
      const message = `the store was written by a newer Spinneret: ${needs}, and this one knows ${migrations.length}. Upgrade Spinneret`;
      throw new StoreError(message, { transient: false });
    }
    for (const [index, migration] of migrations.entries()) {
      if (index < version) continue;
      await migration.apply(sql);
      await sql.run("INSERT INTO migrations VALUES (?, ?, ?)", [index + 1, migration.oldestCode, await sql.now()]);
    }
  });
}

async function schemaOf(sql: Sql): Promise<{ version: number; oldestCode: number }> {
  const [row] = await sql.all<{ version: number; oldest_code: number }>(
    "SELECT version, oldest_code FROM migrations ORDER BY version DESC LIMIT 1",
  );
  return { version: row?.version ?? 0, oldestCode: row?.oldest_code ?? 0 };
}
