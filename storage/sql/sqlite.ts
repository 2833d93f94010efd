// Invariant: one connection, on which one transaction or lone statement runs at a time.
import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from "@photostructure/sqlite";
import { StoreError } from "../../engine/store.ts";
import { columnsOf, type Database, type Dialect, type Param, type Sql, type Table, type Value } from "./database.ts";

const quoted = (value: string): string => `'${value.replaceAll("'", "''")}'`;

const DIALECT: Dialect = {
  forUpdate: "",
  useIndex: (name) => `INDEXED BY ${name}`,
  types: {
    serial: "INTEGER PRIMARY KEY AUTOINCREMENT",
    int: "INTEGER",
    real: "REAL",
    name: () => "TEXT",
    text: "TEXT",
    hash: "BLOB",
    blob: "BLOB",
  },
  tableOptions: (clustered) => (clustered ? "WITHOUT ROWID" : ""),
  findColumn: "SELECT 1 FROM pragma_table_info(?) WHERE name = ?",
  async createIndex(sql, { name, table, columns, unique }) {
    await sql.run(`CREATE ${unique ? "UNIQUE " : ""}INDEX IF NOT EXISTS ${name} ON ${table} (${columns})`);
  },
  views: {
    namesInUse: "SELECT name FROM sqlite_master",
    identifier: (name) => `"${name.replaceAll('"', '""')}"`,
    text: quoted,
    // The SQLite that reads the view may be too old for escapes in a path.
    member: (column, key) =>
      /["\\]/.test(key)
        ? `(SELECT value FROM json_each(${column}) WHERE key = ${quoted(key)})`
        : `json_extract(${column}, ${quoted(`$."${key}"`)})`,
    replace: (identifier, select) => [`DROP VIEW IF EXISTS ${identifier}`, `CREATE VIEW ${identifier} AS ${select}`],
  },
};

const [BUSY, IO_ERROR, FULL] = [5, 10, 13];

function codeOf(error: unknown): number {
  return ((error as { errcode?: number }).errcode ?? 0) & 0xff;
}

export function isBusy(error: unknown): boolean {
  return codeOf(error) === BUSY;
}

function explain(error: unknown, path: string): StoreError {
  const code = codeOf(error);
  const cause = (error as Error).message;
  const hint = code === FULL || code === IO_ERROR ? "; is the disk full? Nothing is lost: make room and run again" : "";
  return new StoreError(`cannot use ${path}: ${cause}${hint}`, { transient: isBusy(error), cause: error });
}

class Connection implements Sql {
  readonly dialect = DIALECT;
  readonly #db: DatabaseSyncInstance;
  readonly #path: string;
  readonly #statements = new Map<string, StatementSyncInstance>();

  constructor(db: DatabaseSyncInstance, path: string) {
    this.#db = db;
    this.#path = path;
  }

  async all<Row>(text: string, params: Param[] = []): Promise<Row[]> {
    return this.#bound(text, params, rowsOf<Row>);
  }

  async allEach<Row>(text: string, paramSets: Param[][]): Promise<Row[]> {
    return paramSets.flatMap((params) => this.#bound(text, params, rowsOf<Row>));
  }

  async run(text: string, params: Param[] = []): Promise<{ changes: number; insertId: number }> {
    const { changes, lastInsertRowid } = this.#bound(text, params, (statement, values) => statement.run(...values));
    return { changes: Number(changes), insertId: Number(lastInsertRowid) };
  }

  async insert<Row>(table: Table<Row>, rows: Row[]): Promise<void> {
    if (rows.length) this.#forEach(insertText(table), columnsOf(table), rows);
  }

  async update<Row>(table: Table<Row>, rows: Row[]): Promise<void> {
    if (!rows.length) return;
    const equal = (columns: string[]): string[] => columns.map((column) => `${column} = ?`);
    const text = `UPDATE ${table.name} SET ${equal(table.mutable).join(", ")} WHERE ${equal(table.key).join(" AND ")}`;
    this.#forEach(text, [...table.mutable, ...table.key], rows);
  }

  async upsert<Row>(table: Table<Row>, rows: Row[]): Promise<void> {
    if (!rows.length) return;
    const changes = table.mutable.map((column) => `${column} = excluded.${column}`).join(", ");
    const text = `${insertText(table)} ON CONFLICT DO ${changes ? `UPDATE SET ${changes}` : "NOTHING"}`;
    this.#forEach(text, columnsOf(table), rows);
  }

  async now(): Promise<number> {
    return Date.now();
  }

  #forEach<Row>(text: string, columns: (keyof Row)[], rows: Row[]): void {
    const values: Value[] = columns.map(() => null);
    this.#with(text, (statement) => {
      for (const row of rows) {
        for (let index = 0; index < columns.length; index++) values[index] = row[columns[index]!] as Value;
        statement.run(...values);
      }
    });
  }

  /** Lists are padded to round lengths, so that a few prepared statements serve every length. */
  #bound<T>(text: string, params: Param[], use: (statement: StatementSyncInstance, values: Value[]) => T): T {
    if (!params.some(Array.isArray)) return this.#with(text, (statement) => use(statement, params as Value[]));
    const groups = params.map((param) => (Array.isArray(param) ? padded(param) : [param]));
    let index = 0;
    const expanded = text.replaceAll("?", () => `?${",?".repeat((groups[index++]?.length ?? 1) - 1)}`);
    return this.#with(expanded, (statement) => use(statement, ([] as Value[]).concat(...groups)));
  }

  #with<T>(text: string, use: (statement: StatementSyncInstance) => T): T {
    try {
      let statement = this.#statements.get(text);
      // SQLite plans a statement again whenever a bare parameter in its LIMIT is bound.
      if (!statement) this.#statements.set(text, (statement = this.#db.prepare(text.replace(/LIMIT \?/, "LIMIT +?"))));
      return use(statement);
    } catch (error) {
      throw explain(error, this.#path);
    }
  }
}

/** The driver makes an array in half the time of an object, and its objects are slow to use. */
function rowsOf<Row>(statement: StatementSyncInstance, values: Value[]): Row[] {
  const tuples = statement.all(...values) as unknown as Value[][];
  if (!tuples.length) return [];
  let shape = shapes.get(statement);
  if (!shape) {
    const names = statement.columns().map(({ name }) => name);
    shapes.set(statement, (shape = { names, blank: Object.fromEntries(names.map((name) => [name, null])) }));
  }
  const { names, blank } = shape;
  return tuples.map((tuple) => {
    const row: Record<string, unknown> = { ...blank };
    for (let index = 0; index < names.length; index++) row[names[index]!] = tuple[index];
    return row as Row;
  });
}

const shapes = new WeakMap<StatementSyncInstance, { names: string[]; blank: object }>();

function insertText<Row>(table: Table<Row>): string {
  const columns = columnsOf(table);
  return `INSERT INTO ${table.name} (${columns.join(", ")}) VALUES (${columns.map(() => "?").join(", ")})`;
}

function padded(list: Value[]): Value[] {
  const step = Math.min(2 ** Math.ceil(Math.log2(list.length)), 32);
  const whole = list.slice();
  while (whole.length % step > 0) whole.push(list[0] ?? null);
  return whole;
}

/** Switching to WAL does not wait for other processes by itself, and two may be creating the file at once. */
async function connect(path: string): Promise<DatabaseSyncInstance> {
  for (let attempt = 1; ; attempt += 1) {
    let db: DatabaseSyncInstance | undefined;
    try {
      db = new DatabaseSync(path, { timeout: 10_000, returnArrays: true });
      // In WAL mode NORMAL survives any crash of the process. A power cut may undo the last commits, each as a whole.
      db.exec(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32768; PRAGMA wal_autocheckpoint = 8192",
      );
      return db;
    } catch (cause) {
      db?.close();
      const error = explain(cause, path);
      if (!error.transient || attempt === 20) throw error;
      await new Promise((resolve) => setTimeout(resolve, 50 * Math.random()));
    }
  }
}

export async function openSqlite(path: string): Promise<Database> {
  const db = await connect(path);
  const sql = new Connection(db, path);
  let last: Promise<unknown> = Promise.resolve();

  function inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  }

  function transaction<T>(work: (sql: Sql) => Promise<T>): Promise<T> {
    return inTurn(async () => {
      await sql.run("BEGIN IMMEDIATE");
      try {
        const result = await work(sql);
        await sql.run("COMMIT");
        return result;
      } finally {
        if (db.isTransaction) await sql.run("ROLLBACK");
      }
    });
  }

  return {
    dialect: DIALECT,
    all: (text, params) => inTurn(() => sql.all(text, params)),
    allEach: (text, paramSets) => inTurn(() => sql.allEach(text, paramSets)),
    run: (text, params) => inTurn(() => sql.run(text, params)),
    insert: (table, rows) => transaction(() => sql.insert(table, rows)),
    update: (table, rows) => transaction(() => sql.update(table, rows)),
    upsert: (table, rows) => transaction(() => sql.upsert(table, rows)),
    now: () => sql.now(),
    transaction,
    changeSchema: transaction,
    close: () => inTurn(async () => db.close()),
  };
}
