import type { Dialect, ViewDialect } from "./database.ts";
import { literal } from "./mysql-text.ts";

/** The server keeps a view's definition as text without emoji, so all but plain ASCII goes in as bytes. */
function viewText(value: string): string {
  return /^[\w $."-]*$/.test(value) ? literal(value) : `CONVERT(${literal(Buffer.from(value))} USING utf8mb4)`;
}

export function identifier(name: string): string {
  return `\`${name.replaceAll("`", "``")}\``;
}

/** `collation` compares bytes and counts trailing spaces. */
export function mysqlDialect(collation: string): Dialect {
  return {
    forUpdate: "FOR UPDATE",
    useIndex: (name) => `FORCE INDEX (${name})`,
    types: {
      serial: "BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY",
      int: "BIGINT",
      real: "DOUBLE",
      name: (maxLength) => `VARCHAR(${maxLength})`,
      text: "LONGTEXT",
      hash: "BINARY(16)",
      blob: "LONGBLOB",
    },
    tableOptions: () => `ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4 COLLATE=${collation}`,
    findColumn:
      "SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = ? AND column_name = ?",
    async createIndex(sql, { name, table, columns, unique }) {
      const found = await sql.all(
        "SELECT 1 FROM information_schema.statistics WHERE table_schema = DATABASE() AND table_name = ? AND index_name = ?",
        [table, name],
      );
      if (!found.length) await sql.run(`CREATE ${unique ? "UNIQUE " : ""}INDEX ${name} ON ${table} (${columns})`);
    },
    views: viewDialect(collation),
  };
}

function extract(json: string, key: string): string {
  if (!key.startsWith("-")) return `JSON_EXTRACT(${json}, ${viewText(`$.${JSON.stringify(key)}`)})`;
  // MariaDB finds no key that begins with a hyphen, so it is first given a name that no field may have.
  const [before, after] = [key, `_${key}`].map((name) => viewText(`${JSON.stringify(name)}:`));
  return extract(`REPLACE(${json}, ${before}, ${after})`, `_${key}`);
}

function viewDialect(collation: string): ViewDialect {
  return {
    namesInUse: "SELECT table_name AS name FROM information_schema.tables WHERE table_schema = DATABASE()",
    identifier,
    text: (value) => `${viewText(value)} COLLATE ${collation}`,
    member(column, key, numeric) {
      const json = extract(column, key);
      return numeric
        ? `IF(JSON_TYPE(${json}) IN ('INTEGER', 'UNSIGNED INTEGER', 'DOUBLE', 'DECIMAL'), CAST(${json} AS DOUBLE), NULL)`
        : `IF(JSON_TYPE(${json}) = 'NULL', NULL, JSON_UNQUOTE(${json}))`;
    },
    replace: (name, select) => [`CREATE OR REPLACE VIEW ${name} AS ${select}`],
  };
}
