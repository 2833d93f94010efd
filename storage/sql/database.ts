import type { Vault } from "../../engine/secrets/vault.ts";

export type Value = null | number | string | Uint8Array;
/** A list stands for the items of an `IN (?)`, and is never empty. */
export type Param = Value | Value[];

/** The columns of a table that is written in batches. */
export interface Table<Row> {
  name: string;
  key: (keyof Row & string)[];
  /** Written once. */
  fixed: (keyof Row & string)[];
  mutable: (keyof Row & string)[];
}

/**
 * Statements in the SQL that SQLite and MySQL share. In a transaction on MySQL, those that are asked for together share
 * a round trip. A write with no result goes with the statement after it, which then throws the write's error.
 */
export interface Sql {
  all<Row>(text: string, params?: Param[]): Promise<Row[]>;
  /** The rows of one query over several sets of parameters, in no promised order. */
  allEach<Row>(text: string, paramSets: Param[][]): Promise<Row[]>;
  run(text: string, params?: Param[]): Promise<{ changes: number; insertId: number }>;
  /** `run`, where the result is not needed. */
  execute(text: string, params: Param[]): Promise<void>;
  insert<Row>(table: Table<Row>, rows: Row[]): Promise<void>;
  /** Writes the mutable columns of rows that exist. */
  update<Row>(table: Table<Row>, rows: Row[]): Promise<void>;
  /** Inserts, or writes the mutable columns where the key exists. */
  upsert<Row>(table: Table<Row>, rows: Row[]): Promise<void>;
  /** The database's clock in milliseconds: the only one that budgets and heartbeats use. */
  now(): Promise<number>;
  readonly dialect: Dialect;
  /** What definitions and their credentials are encrypted with, where the store has a key. */
  readonly vault?: Vault | null;
  /** Set where other work shares this transaction, so that its locks do not keep that work out. */
  readonly group?: Group;
}

/** What takes the place of locks among those that share a transaction. */
export interface Group {
  /** Comes before these budgets are locked. Throws if another member uses one of them. */
  reserve(budgets: string[]): void;
  /** Resolves once no other member is at work, and none is until this one has ended. */
  waitForOthers(): Promise<void>;
}

export interface Database extends Sql {
  /** `work` may be called again after a deadlock, so it changes nothing outside the database. */
  transaction<T>(work: (sql: Sql) => Promise<T>): Promise<T>;
  /** Runs `work`, which changes the schema, while no other process does. */
  changeSchema(work: (sql: Sql) => Promise<void>): Promise<void>;
  /** Gives the space of deleted rows back to the file system, where the program owns the files. */
  shrink?: () => Promise<void>;
  close(): Promise<void>;
}

/** All that differs between the databases' SQL. */
export interface Dialect {
  /** Ends a SELECT that locks its rows. */
  forUpdate: string;
  /** Whether `now` reads another machine's clock. */
  hasOwnClock?: boolean;
  /** How far apart the server numbers consecutive rows, as it was when the database was opened. By default 1. */
  idStep?: number;
  /** Begins an INSERT that skips the rows whose keys exist. */
  insertNew: string;
  /** Whether the database works in this process, where each statement holds up all else. */
  isEmbedded: boolean;
  /** Follows a table's name, to make the query use an index whatever the statistics say. */
  useIndex(name: string): string;
  types: {
    /** A primary key that the database counts up and never reuses. */
    serial: string;
    int: string;
    real: string;
    /** Indexed text, compared byte by byte. */
    name: (maxLength: number) => string;
    text: string;
    hash: string;
    blob: string;
  };
  /** Ends a CREATE TABLE; `clustered` asks for the rows to be kept in the order of the primary key. */
  tableOptions(clustered: boolean): string;
  /** A query that takes the names of a table and a column, and has a row if there is such a column. */
  findColumn: string;
  createIndex(sql: Sql, index: { name: string; table: string; columns: string; unique?: boolean }): Promise<void>;
  /** The statements that erase replaced values from the files, where the program owns those. */
  eraseFreed?: string[];
  views: ViewDialect;
}

/** Views are named by users, so nothing here takes a name as SQL. */
export interface ViewDialect {
  /** A query for the `name` of everything that a view's name could clash with. */
  namesInUse: string;
  identifier(name: string): string;
  text(value: string): string;
  /** One member of the JSON object in `column`, with null as NULL. `numeric` is for databases whose columns have one type. */
  member(column: string, key: string, numeric: boolean): string;
  /** Whether the views of schema 1 lose deeply nested items here, and so are made again by the upgrade. */
  outdatedInSchema1?: boolean;
  /** The statements that make `identifier` a view of `select`, whether or not it is one already. */
  replace(identifier: string, select: string): string[];
}

const MAX_LIST = 512;

/** The rows of a query whose last parameter is a list of any length. */
export async function allIn<Row>(sql: Sql, text: string, params: Param[], list: Value[]): Promise<Row[]> {
  const parts = await Promise.all([...listsOf(list)].map((part) => sql.all<Row>(text, [...params, part])));
  return ([] as Row[]).concat(...parts);
}

/** The rows of a query with ORDER BY and LIMIT. A group can join such queries, and `order` then sorts their rows again. */
export async function firstRows<Row>(
  sql: Sql,
  text: string,
  params: Param[],
  order: (a: Row, b: Row) => number,
): Promise<Row[]> {
  return sql.group ? (await sql.allEach<Row>(text, [params])).sort(order) : sql.all(text, params);
}

/** The list in parts that fit an `IN (?)`. */
export function* listsOf<T>(list: T[]): Generator<T[]> {
  for (let start = 0; start < list.length; start += MAX_LIST) yield list.slice(start, start + MAX_LIST);
}

export function columnsOf<Row>(table: Table<Row>): (keyof Row & string)[] {
  return [...table.key, ...table.fixed, ...table.mutable];
}
