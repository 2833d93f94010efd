// A new table's name is a single word, so that no view, which is named <task>_<rule>, can have it.
import type { Dialect, Sql } from "../database.ts";

export interface Builder {
  sql: Sql;
  types: Dialect["types"];
  table: (title: string, clustered: boolean, columns: string) => Promise<unknown>;
  index: (title: string, on: string, columns: string, unique?: boolean) => Promise<void>;
}

export function builderOn(sql: Sql): Builder {
  return {
    sql,
    types: sql.dialect.types,
    table: (title, clustered, columns) =>
      sql.run(`CREATE TABLE IF NOT EXISTS ${title} (${columns}) ${sql.dialect.tableOptions(clustered)}`),
    index: (title, on, columns, unique = false) =>
      sql.dialect.createIndex(sql, { name: title, table: on, columns, unique }),
  };
}
