// A new table's name is a single word, so that no view, which is named <task>_<rule>, can have it.
import type { Dialect, Sql } from "../database.ts";

/** Each step does nothing where it has been done before. */
export interface Builder {
  sql: Sql;
  types: Dialect["types"];
  table: (title: string, clustered: boolean, columns: string) => Promise<unknown>;
  /** For a table of an earlier migration. Older code leaves it out, so it needs a default or must allow NULL. */
  column: (on: string, title: string, type: string) => Promise<void>;
  index: (title: string, on: string, columns: string, unique?: boolean) => Promise<void>;
}

export function builderOn(sql: Sql): Builder {
  return {
    sql,
    types: sql.dialect.types,
    table: (title, clustered, columns) =>
      sql.run(`CREATE TABLE IF NOT EXISTS ${title} (${columns}) ${sql.dialect.tableOptions(clustered)}`),
    async column(on, title, type) {
      const found = await sql.all(sql.dialect.findColumn, [on, title]);
      if (!found.length) await sql.run(`ALTER TABLE ${on} ADD COLUMN ${title} ${type}`);
    },
    index: (title, on, columns, unique = false) =>
      sql.dialect.createIndex(sql, { name: title, table: on, columns, unique }),
  };
}
