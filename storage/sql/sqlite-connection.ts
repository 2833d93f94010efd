import type { DatabaseSyncInstance, StatementSyncInstance } from "@photostructure/sqlite";
import { columnsOf, type Param, type Sql, type Table, type Value } from "./database.ts";
import { DIALECT } from "./sqlite-dialect.ts";
import { explain } from "./sqlite-errors.ts";

export class SqliteConnection implements Sql {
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

  async execute(text: string, params: Param[]): Promise<void> {
    this.#bound(text, params, (statement, values) => statement.run(...values));
  }

  async insert<Row>(table: Table<Row>, rows: Row[]): Promise<void> {
    if (rows.length) this.#forEach(writesOf(table).insert, rows);
  }

  async update<Row>(table: Table<Row>, rows: Row[]): Promise<void> {
    if (rows.length) this.#forEach(writesOf(table).update, rows);
  }

  async upsert<Row>(table: Table<Row>, rows: Row[]): Promise<void> {
    if (rows.length) this.#forEach(writesOf(table).upsert, rows);
  }

  async now(): Promise<number> {
    return Date.now();
  }

  #forEach<Row>({ text, columns }: RowWrite<Row>, rows: Row[]): void {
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

/** A statement that writes one row, and the columns that are its parameters. */
interface RowWrite<Row> {
  text: string;
  columns: (keyof Row)[];
}

type RowWrites<Row> = Record<"insert" | "update" | "upsert", RowWrite<Row>>;

const knownWrites = new WeakMap<object, unknown>();

function writesOf<Row>(table: Table<Row>): RowWrites<Row> {
  const known = knownWrites.get(table);
  if (known) return known as RowWrites<Row>;
  const { name, key, mutable } = table;
  const columns = columnsOf(table);
  const equal = (some: string[]): string[] => some.map((column) => `${column} = ?`);
  const insert = `INSERT INTO ${name} (${columns.join(", ")}) VALUES (${columns.map(() => "?").join(", ")})`;
  const update = `UPDATE ${name} SET ${equal(mutable).join(", ")} WHERE ${equal(key).join(" AND ")}`;
  const changes = mutable.map((column) => `${column} = excluded.${column}`).join(", ");
  const writes = {
    insert: { text: insert, columns },
    update: { text: update, columns: [...mutable, ...key] },
    upsert: { text: `${insert} ON CONFLICT DO ${changes ? `UPDATE SET ${changes}` : "NOTHING"}`, columns },
  };
  knownWrites.set(table, writes);
  return writes;
}

function padded(list: Value[]): Value[] {
  const step = Math.min(2 ** Math.ceil(Math.log2(list.length)), 32);
  const whole = list.slice();
  while (whole.length % step > 0) whole.push(list[0] ?? null);
  return whole;
}
