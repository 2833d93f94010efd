// Joins like statements of callers that work side by side: their inserts into one, their queries into one UNION. A
// database server and its driver spend about a third as much on a row of such a statement as on a statement of its own.
// Invariant: each caller's statements run in the order in which it gave them. Different callers' have no order.
import { isDeepStrictEqual } from "node:util";
import type { Param, Sql, Table } from "./database.ts";

type RowWrite = "insert" | "update" | "upsert";

interface Answered {
  resolve: (answer: never) => void;
  reject: (error: unknown) => void;
}

type Query = Answered & { kind: "query"; key: string; paramSets: Param[][] };

/** Statements of one kind and key can be joined. */
type Statement =
  | Query
  | (Answered & { kind: "now"; key: null })
  | { kind: RowWrite; key: Table<object>; rows: object[] }
  | { kind: "alone"; key: object; send: () => Promise<unknown> | undefined };

/** The column that says whose row it is. */
const CALLER = "_caller";

export class MergedStatements {
  readonly #sql: Sql;
  /** The unsent statements of each caller that has any. */
  readonly #queues = new Set<Statement[]>();
  #isSending = false;
  /** A write that nobody waited for has failed, so nothing more is sent. */
  #failure: { error: unknown } | null = null;

  /** Unless `sql` is a transaction, only reads may be given. */
  constructor(sql: Sql) {
    this.#sql = sql;
  }

  /** The statements of one more caller. `flush` resolves once they are all sent, and throws if a write has failed. */
  open(): Sql & { flush(): Promise<void> } {
    const sql = this.#sql;
    const queue: Statement[] = [];
    const ask = <T>(statement: (answered: Answered) => Statement): Promise<T> =>
      new Promise((resolve, reject) => this.#add(queue, statement({ resolve, reject })));
    const alone = <T>(call: () => Promise<T>): Promise<T> =>
      new Promise((resolve, reject) => {
        const send = (): undefined => void (this.#failure ? reject(this.#failure.error) : call().then(resolve, reject));
        this.#add(queue, { kind: "alone", key: send, send });
      });
    const query = <Row>(key: string, paramSets: Param[][]): Promise<Row[]> =>
      ask((answered) => ({ kind: "query", key, paramSets, ...answered }));
    const write =
      (kind: RowWrite) =>
      async <Row>(table: Table<Row>, rows: Row[]): Promise<void> => {
        // Copies, since the caller goes on before they are sent.
        const copies = rows.map((row) => ({ ...(row as object) }));
        if (rows.length) this.#add(queue, { kind, key: table as Table<object>, rows: copies });
      };
    return {
      dialect: sql.dialect,
      vault: sql.vault,
      // A UNION keeps no order.
      all: (text, params = []) =>
        text.includes("ORDER BY") || !taggedOf(text) ? alone(() => sql.all(text, params)) : query(text, [params]),
      allEach: async (text, paramSets) => {
        if (!paramSets.length) return [];
        return taggedOf(text) ? query(text, paramSets) : alone(() => sql.allEach(text, paramSets));
      },
      now: () => ask((answered) => ({ kind: "now", key: null, ...answered })),
      run: (text, params) => alone(() => sql.run(text, params)),
      execute: async (text, params) => {
        const send = (): Promise<void> | undefined => (this.#failure ? undefined : sql.execute(text, params));
        this.#add(queue, { kind: "alone", key: send, send });
      },
      insert: write("insert"),
      update: write("update"),
      upsert: write("upsert"),
      flush: () => alone(async () => {}),
    };
  }

  #add(queue: Statement[], statement: Statement): void {
    queue.push(statement);
    this.#queues.add(queue);
    if (this.#isSending) return;
    this.#isSending = true;
    // A tick that a microtask asks for comes after all microtasks, when every caller has gone as far as it can.
    queueMicrotask(() => process.nextTick(() => void this.#sendAll()));
  }

  async #sendAll(): Promise<void> {
    while (this.#queues.size) {
      const sending = this.#send(this.#takeLikeHeads());
      // Writes are awaited, as a large one is queued in parts. Reads are not, so that they share the round trip.
      if (sending) await sending.catch((error: unknown) => (this.#failure ??= { error }));
    }
    this.#isSending = false;
  }

  /** Takes the statement that most callers have next, from each of them. */
  #takeLikeHeads(): Statement[] {
    const kinds: Statement[][][] = [];
    for (const queue of this.#queues) {
      const { kind, key } = queue[0]!;
      const like = kinds.find(([first]) => first![0]!.kind === kind && first![0]!.key === key);
      if (like) like.push(queue);
      else kinds.push([queue]);
    }
    const queues = kinds.reduce((most, like) => (like.length > most.length ? like : most));
    const heads = queues.map((queue) => queue.shift()!);
    for (const queue of queues) if (!queue.length) this.#queues.delete(queue);
    return heads;
  }

  /** Returns a promise for a write that no caller waits for. */
  #send(like: Statement[]): Promise<unknown> | undefined {
    const first = like[0]!;
    if (first.kind === "alone") return first.send();
    if (first.kind !== "query" && first.kind !== "now") {
      const rows = (like as (typeof first)[]).flatMap((statement) => statement.rows);
      return this.#failure ? undefined : this.#sql[first.kind](first.key, rows);
    }
    const callers = like as Answered[];
    this.#answersTo(like).then(
      (answers) => callers.forEach(({ resolve }, index) => resolve(answers[index] as never)),
      (error: unknown) => callers.forEach(({ reject }) => reject(error)),
    );
    return undefined;
  }

  async #answersTo(like: Statement[]): Promise<unknown[]> {
    if (this.#failure) throw this.#failure.error;
    if (like[0]!.kind === "now") return Array<number>(like.length).fill(await this.#sql.now());
    return answerQueries(this.#sql, like as Query[]);
  }
}

async function answerQueries(sql: Sql, queries: Query[]): Promise<object[][]> {
  const { key: text, paramSets } = queries[0]!;
  if (queries.every((query) => isDeepStrictEqual(query.paramSets, paramSets))) {
    const rows = await (paramSets.length > 1
      ? sql.allEach<object>(text, paramSets)
      : sql.all<object>(text, paramSets[0]));
    return queries.map((_, index) => (index ? rows.map((row) => ({ ...row })) : rows));
  }
  const tagged = taggedOf(text)!;
  const all = queries.flatMap((query, index) => query.paramSets.map((params) => params.toSpliced(tagged.at, 0, index)));
  const answers = queries.map((): object[] => []);
  for (const row of await sql.allEach<{ [CALLER]?: number }>(tagged.text, all)) {
    answers[row[CALLER]!]!.push(row);
    delete row[CALLER];
  }
  return answers;
}

/** A query with CALLER as its last column. `at` is the place of that column's parameter. */
interface Tagged {
  text: string;
  at: number;
}

const taggedQueries = new Map<string, Tagged | null>();
const MAX_TAGGED_QUERIES = 1000;

/** Null unless the text is one plain SELECT. */
function taggedOf(text: string): Tagged | null {
  const known = taggedQueries.get(text);
  if (known !== undefined) return known;
  let tagged: Tagged | null = null;
  let [depth, at] = [0, 0];
  const isPlain = text.startsWith("SELECT ") && !text.includes("UNION");
  for (const { 0: token, index } of isPlain ? text.matchAll(/[()?]|\sFROM\s/g) : []) {
    if (token === "?") at += 1;
    else if (token.length === 1) depth += token === "(" ? 1 : -1;
    else if (depth === 0) tagged ??= { text: `${text.slice(0, index)}, ? AS ${CALLER}${text.slice(index)}`, at };
  }
  if (taggedQueries.size < MAX_TAGGED_QUERIES) taggedQueries.set(text, tagged);
  return tagged;
}

/** The same database, where like queries that are asked for together are sent as one. */
export function withMergedReads(sql: Sql): Sql {
  if (sql.dialect.isEmbedded) return sql;
  const merged = new MergedStatements(sql);
  return { ...sql, all: (text, params) => merged.open().all(text, params) };
}
