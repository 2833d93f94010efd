// Small transactions that are asked for together share one. That saves their commits, and on MySQL most statements.
// Invariant: each takes effect as it would alone. If one throws, the group is rolled back and each is done by itself.
import { setImmediate } from "node:timers/promises";
import { StoreError } from "../../engine/ports/errors.ts";
import type { Database, Sql } from "../sql/database.ts";
import { readQuota } from "../tenancy/account.ts";
import { LEFT_OUT, SharedTransaction } from "./shared-transaction.ts";

export interface GroupLimits {
  size: number;
  /** How many groups a tenant may have under way. */
  atOnce: number;
}

/** A leader's transactions are serial. One this large holds its locks for some tens of milliseconds. */
export const LEADERS_GROUPS: GroupLimits = { size: 100, atOnce: 1 };

interface Member {
  /** The task or run that it changes. */
  id: number;
  work: (sql: Sql) => Promise<unknown>;
  resolve: (result: unknown) => void;
  reject: (error: unknown) => void;
}

interface Line {
  waiting: Member[];
  /** How many loops take groups from it. */
  servers: number;
}

export class TransactionGroups {
  readonly #db: Database;
  readonly #limits: GroupLimits;
  readonly #lines = new Map<string, Line>();

  constructor(db: Database, limits: GroupLimits) {
    this.#db = db;
    this.#limits = db.dialect.isEmbedded ? { ...limits, atOnce: 1 } : limits;
  }

  /** Members run side by side, so `work` may change only what belongs to `id`, and budgets and the tenant's row. */
  transaction<T>({ tenant, id }: { tenant: string; id: number }, work: (sql: Sql) => Promise<T>): Promise<T> {
    return new Promise<unknown>((resolve, reject) => {
      const line = this.#lines.get(tenant) ?? { waiting: [], servers: 0 };
      this.#lines.set(tenant, line);
      line.waiting.push({ id, work, resolve, reject });
      if (line.servers < this.#limits.atOnce) void this.#serve(tenant, line);
    }) as Promise<T>;
  }

  async #serve(tenant: string, line: Line): Promise<void> {
    line.servers += 1;
    while (line.waiting.length) {
      await setImmediate();
      const group = takeGroup(line.waiting, this.#limits.size);
      for (const { work, resolve, reject } of group.length > 1 ? await this.#together(tenant, group) : group)
        await this.#db.transaction(work).then(resolve, reject);
    }
    line.servers -= 1;
    if (!line.servers) this.#lines.delete(tenant);
  }

  /** Returns the members that have to go one by one. */
  async #together(tenant: string, group: Member[]): Promise<Member[]> {
    try {
      // Under this quota nearly every transaction changes the tenant's row.
      if ((await readQuota(this.#db, tenant)).storedBytes !== null) return group;
      // Every group locks its rows in the same order.
      const members = group.toSorted((a, b) => a.id - b.id);
      const works = members.map(({ work }) => work);
      const results = await this.#db.transaction((sql) => new SharedTransaction(sql).run(works));
      for (const [index, { resolve }] of members.entries()) if (results[index] !== LEFT_OUT) resolve(results[index]);
      return members.filter((_, index) => results[index] === LEFT_OUT);
    } catch (error) {
      if (!(error instanceof StoreError && error.transient)) return group;
      // It may have been committed, which only each caller can allow for.
      for (const { reject } of group) reject(error);
      return [];
    }
  }
}

/** A second member with the same id waits for the next group. */
function takeGroup(line: Member[], size: number): Member[] {
  const ids = new Set<number>();
  for (const { id } of line) {
    if (ids.size === size || ids.has(id)) break;
    ids.add(id);
  }
  return line.splice(0, ids.size);
}
