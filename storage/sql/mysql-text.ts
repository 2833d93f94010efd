// Builds the text of MySQL statements. mysql2's `escape` and `format` are not used: they write backslashes, whose
// meaning depends on sql_mode, write a fraction as a DECIMAL, and let NaN, an object or a missing parameter into the
// SQL. Here a literal means the same in every session, and those mistakes throw.
import { columnsOf, type Param, type Table, type Value } from "./database.ts";

/** The server's cost for a UNION grows faster than its length. */
const MAX_UNION_PARTS = 256;
/** So does its cost for an update by CASE. */
const MAX_CASES = 100;

export function literal(value: Value): string {
  if (value === null) return "NULL";
  if (typeof value === "string") {
    return value.includes("\\") ? `_utf8mb4 ${literal(Buffer.from(value))}` : `'${value.replaceAll("'", "''")}'`;
  }
  if (value instanceof Uint8Array)
    return `X'${Buffer.from(value.buffer, value.byteOffset, value.length).toString("hex")}'`;
  if (!Number.isFinite(value)) throw new TypeError(`MySQL cannot store this ${typeof value}`);
  // Without an exponent a fraction would be a DECIMAL.
  return Number.isSafeInteger(value) ? String(value) : value.toExponential();
}

/** A statement with no parameters stays as it is, so a name in it may hold a question mark. */
export function bind(text: string, params: Param[]): string {
  if (!params.length) return text;
  const [first = "", ...pieces] = text.split("?");
  if (pieces.length !== params.length) throw new TypeError(`${params.length} parameters do not fit: ${text}`);
  const values = params.map((param) => (Array.isArray(param) ? param.map(literal).join(",") : literal(param)));
  return first + values.map((value, index) => value + pieces[index]).join("");
}

/** Groups parts into chunks of at most `maxBytes`. A larger part gets a chunk of its own. */
function chunks(parts: string[], maxBytes: number, maxParts = Number.POSITIVE_INFINITY): string[][] {
  const all: string[][] = [];
  let usedBytes = 0;
  for (const part of parts) {
    const sizeBytes = Buffer.byteLength(part) + " UNION ALL SELECT ".length;
    const last = all.at(-1);
    const fits = last && last.length < maxParts && usedBytes + sizeBytes <= maxBytes;
    if (fits) last.push(part);
    else all.push([part]);
    usedBytes = sizeBytes + (fits ? usedBytes : 0);
  }
  return all;
}

function valuesOf<Row>(row: Row, columns: (keyof Row)[]): string {
  return columns.map((column) => literal(row[column] as Value)).join(",");
}

export function unions(text: string, paramSets: Param[][], maxBytes: number): string[] {
  const queries = paramSets.map((params) => `(${bind(text, params)})`);
  return chunks(queries, maxBytes).map((chunk) => chunk.join(" UNION ALL "));
}

export function inserts<Row>(table: Table<Row>, rows: Row[], maxBytes: number): string[] {
  const columns = columnsOf(table);
  const tuples = rows.map((row) => `(${valuesOf(row, columns)})`);
  const head = `INSERT INTO ${table.name} (${columns.join(", ")}) VALUES `;
  return chunks(tuples, maxBytes).map((chunk) => head + chunk.join(","));
}

export function upserts<Row>(table: Table<Row>, rows: Row[], maxBytes: number): string[] {
  // INSERT IGNORE would hide other errors too.
  const changes = table.mutable.length
    ? table.mutable.map((column) => `${column} = VALUES(${column})`)
    : table.key.map((column) => `${column} = ${column}`);
  return inserts(table, rows, maxBytes).map((insert) => `${insert} ON DUPLICATE KEY UPDATE ${changes.join(", ")}`);
}

/**
 * Uses a join, not an upsert, so that a deleted row stays deleted. The new values drive the join, so only their rows
 * are locked.
 */
export function updates<Row>(table: Table<Row>, rows: Row[], maxBytes: number, collation: string): string[] {
  if (rows.length === 1) return [updateOne(table, rows[0]!)];
  const byCase = table.key.length === 1 && rows.length > 1 && rows.length <= MAX_CASES && updateByCase(table, rows);
  if (byCase && Buffer.byteLength(byCase) <= maxBytes) return [byCase];
  const columns = [...table.key, ...table.mutable];
  const latest = new Map(rows.map((row) => [valuesOf(row, table.key), valuesOf(row, table.mutable)]));
  const selects = Array.from(latest, ([key, values]) => `${key},${values}`);
  const names = `SELECT ${columns.map((column) => `NULL AS ${column}`).join(", ")} FROM DUAL WHERE FALSE`;
  const matches = table.key.map((column) => {
    return `old.${column} = fresh.${column}${typeof rows[0]?.[column] === "string" ? ` COLLATE ${collation}` : ""}`;
  });
  const changes = table.mutable.map((column) => `old.${column} = fresh.${column}`);
  const tail = `STRAIGHT_JOIN ${table.name} old FORCE INDEX (PRIMARY) ON ${matches.join(" AND ")} SET ${changes.join(", ")}`;
  return chunks(selects, maxBytes, MAX_UNION_PARTS).map(
    (chunk) => `UPDATE (${[names, ...chunk].join(" UNION ALL SELECT ")}) fresh ${tail}`,
  );
}

/** Costs the server half as much as the join, whose temporary table goes to disk once a text is long. */
function updateByCase<Row>({ name, key, mutable }: Table<Row>, rows: Row[]): string {
  const latest = new Map(rows.map((row) => [valuesOf(row, key), row]));
  const changes = mutable.map((column) => {
    const cases = Array.from(latest, ([id, row]) => `WHEN ${id} THEN ${literal(row[column] as Value)}`);
    return `${column} = CASE ${key[0]} ${cases.join(" ")} END`;
  });
  return `UPDATE ${name} FORCE INDEX (PRIMARY) SET ${changes.join(", ")} WHERE ${key[0]} IN (${[...latest.keys()].join(",")})`;
}

/** The join's temporary table would cost the server more than the update. */
function updateOne<Row>({ name, key, mutable }: Table<Row>, row: Row): string {
  const equal = (column: keyof Row & string): string => `${column} = ${literal(row[column] as Value)}`;
  return `UPDATE ${name} SET ${mutable.map(equal).join(", ")} WHERE ${key.map(equal).join(" AND ")}`;
}
