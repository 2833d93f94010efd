// One transaction in which several members work side by side. Its locks do not keep them from each other.
// Invariant: a budget is used by one member only, and the tenant's row by one at a time.
import type { Group, Sql } from "../sql/database.ts";
import { MergedStatements } from "../sql/merged-statements.ts";

/** The result of a member that needs another's budget. It has changed nothing, and must be done afterwards. */
export const LEFT_OUT = Symbol("left out");

class BudgetTakenError extends Error {
  override name = "BudgetTakenError";
}

export class SharedTransaction {
  readonly #sql: Sql;
  readonly #merged: MergedStatements | null;
  readonly #budgets = new Map<string, Group>();
  /** The members that wait until they are the only one at work. */
  readonly #waiting: (() => void)[] = [];
  #working = 0;

  constructor(sql: Sql) {
    this.#sql = sql;
    this.#merged = sql.dialect.isEmbedded ? null : new MergedStatements(sql);
  }

  async run(works: ((sql: Sql) => Promise<unknown>)[]): Promise<unknown[]> {
    this.#working = works.length;
    const results = works.map((work) => this.#runMember(work));
    // No member may still be at work when the transaction is rolled back.
    await Promise.allSettled(results);
    return Promise.all(results);
  }

  async #runMember(work: (sql: Sql) => Promise<unknown>): Promise<unknown> {
    const own = this.#merged?.open();
    let hasWritten = false;
    let turn: Promise<void> | undefined;
    const group: Group = {
      reserve: (names) => {
        if (names.some((name) => (this.#budgets.get(name) ?? group) !== group)) throw new BudgetTakenError();
        for (const name of names) this.#budgets.set(name, group);
      },
      waitForOthers: () => (turn ??= new Promise((resolve) => this.#stepAside(resolve))),
    };
    try {
      return await work(memberSql(own ?? this.#sql, group, () => (hasWritten = true)));
    } catch (error) {
      if (error instanceof BudgetTakenError && !hasWritten) return LEFT_OUT;
      throw error;
    } finally {
      try {
        await own?.flush();
      } finally {
        this.#stepAside();
      }
    }
  }

  #stepAside(resume?: () => void): void {
    if (resume) this.#waiting.push(resume);
    this.#working -= 1;
    if (this.#working > 0 || !this.#waiting.length) return;
    this.#working = 1;
    this.#waiting.shift()!();
  }
}

function memberSql(sql: Sql, group: Group, onWrite: () => void): Sql {
  const writing = (count = 1): Sql => {
    if (count) onWrite();
    return sql;
  };
  return {
    dialect: sql.dialect,
    vault: sql.vault,
    group,
    all: (text, params) => sql.all(text, params),
    allEach: (text, paramSets) => sql.allEach(text, paramSets),
    now: () => sql.now(),
    run: (text, params) => writing().run(text, params),
    execute: (text, params) => writing().execute(text, params),
    insert: (table, rows) => writing(rows.length).insert(table, rows),
    update: (table, rows) => writing(rows.length).update(table, rows),
    upsert: (table, rows) => writing(rows.length).upsert(table, rows),
  };
}
