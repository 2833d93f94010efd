// A budget is the pace and the connection permits of one host or domain, shared by all runs that crawl it.
import { type Budget, newBudget } from "../../engine/politeness/budget.ts";
import { StoreError } from "../../engine/ports/errors.ts";
import { allIn, type Sql, type Table } from "../sql/database.ts";
import { aheadOfClock, MIN_STEP_MS, rewind, type StoreClock } from "./clock.ts";

interface BudgetRow {
  host: string;
  /** When the host last asked for a pause. Workers look for recent values, and return the requests they had booked. */
  calmed_at: number;
  /** A Budget, as JSON. */
  state: string;
}

const BUDGETS: Table<BudgetRow> = { name: "budgets", key: ["host"], fixed: [], mutable: ["calmed_at", "state"] };
/** SQLite rewrites the index of a column that is set, even to the value that it had. */
const BUDGET_STATES: Table<BudgetRow> = { ...BUDGETS, mutable: ["state"] };
const NEW_BUDGETS: Table<BudgetRow> = { ...BUDGETS, fixed: BUDGETS.mutable, mutable: [] };
/** No transaction that read the clock before a step still waits for a lock this long after it. */
const MOVED_FOR_MS = 15_000;

function newRows(hosts: string[]): BudgetRow[] {
  const state = JSON.stringify(newBudget());
  return hosts.map((host) => ({ host, calmed_at: 0, state }));
}

/** The shared budgets that one transaction has locked. They are changed in place. */
export class Budgets {
  readonly #sql: Sql;
  readonly #locked = new Map<string, { row: BudgetRow; budget: Budget; calmedAt: number }>();
  readonly #shared: boolean;
  readonly #now: number;
  #clock: StoreClock | null = null;
  #clockSteps = 0;

  /** A run that sends nothing has budgets of its own, which last for the transaction. */
  constructor(sql: Sql, { shared, now }: { shared: boolean; now: number }) {
    this.#now = now;
    this.#shared = shared;
    this.#sql = sql;
  }

  /** Names the clock that `now` has just been read from, so that the budgets follow its jumps. */
  follow(clock: StoreClock): void {
    this.#clock = clock;
    this.#clockSteps = clock.steps;
  }

  /** Called after the run is locked. Sorted and all at once where it can be, so that two runs seldom deadlock. */
  async lock(hosts: Iterable<string>): Promise<void> {
    const names = [...new Set(hosts)].filter((name) => !this.#locked.has(name)).sort();
    if (!this.#shared) return this.#adopt(newRows(names));
    this.#sql.group?.reserve(names);
    await this.#select(names);
    const missing = names.filter((name) => !this.#locked.has(name));
    await this.#sql.upsert(NEW_BUDGETS, newRows(missing));
    await this.#select(missing);
    await this.#followClock(names);
  }

  /** Used instead of `lock` by a reader that writes nothing back. */
  async peek(hosts: string[]): Promise<void> {
    this.#adopt(newRows(hosts));
    if (this.#shared) this.#adopt(await allIn(this.#sql, "SELECT * FROM budgets WHERE host IN (?)", [], hosts));
  }

  of(host: string): Budget {
    return this.#entry(host).budget;
  }

  all(): Budget[] {
    return [...this.#locked.values()].map(({ budget }) => budget);
  }

  calm(host: string, now: number): void {
    this.#entry(host).calmedAt = now;
  }

  async flush(): Promise<void> {
    const now = this.#now;
    if (!this.#shared) return;
    const [changed, calmed]: [BudgetRow[], BudgetRow[]] = [[], []];
    for (const entry of this.#locked.values()) {
      const row = { host: entry.row.host, calmed_at: entry.calmedAt, state: JSON.stringify(entry.budget) };
      if (row.calmed_at === entry.row.calmed_at && row.state === entry.row.state) continue;
      if (now - (entry.budget.seenAt ?? 0) >= MIN_STEP_MS)
        row.state = JSON.stringify(Object.assign(entry.budget, { seenAt: now }));
      (row.calmed_at === entry.row.calmed_at ? changed : calmed).push(row);
      entry.row = row;
    }
    await this.#sql.update(BUDGETS, calmed);
    await this.#sql.update(BUDGET_STATES, changed);
  }

  async #followClock(names: string[]): Promise<void> {
    const entries = names.map((name) => this.#entry(name));
    const stepSince = (seenAt: number | undefined, now: number): number =>
      this.#clock ? this.#clock.stepSince(seenAt, now) : aheadOfClock(seenAt, now);
    const isInDoubt = ({ budget: { seenAt, movedAt } }: { budget: Budget }): boolean =>
      movedAt !== undefined || (seenAt ?? 0) > this.#now || stepSince(seenAt, this.#now) !== 0;
    if (!entries.some(isInDoubt)) return;
    // Another run may have written them while this one waited for their locks, even by another clock.
    const now = await (this.#clock ? this.#clock.read(this.#sql) : this.#sql.now());
    if (this.#clock && this.#clock.steps !== this.#clockSteps)
      throw new StoreError("the store's clock was set during a transaction", { transient: true });
    for (const entry of entries) {
      const { budget } = entry;
      if (Math.abs(now - (budget.movedAt ?? now)) > MOVED_FOR_MS) budget.movedAt = undefined;
      const stepMs = stepSince(budget.seenAt, now);
      if (!stepMs) continue;
      rewindBudget(budget, stepMs);
      budget.seenAt = now;
      if (this.#sql.dialect.hasOwnClock) budget.movedAt = now;
      if (stepMs > 0) entry.calmedAt = Math.max(0, entry.calmedAt - stepMs);
    }
  }

  #entry(host: string): { budget: Budget; calmedAt: number } {
    const entry = this.#locked.get(host);
    if (!entry) throw new Error(`the budget of ${host} was not locked`);
    return entry;
  }

  async #select(names: string[]): Promise<void> {
    // A group's queries are joined only if they ask for no order.
    const order = this.#sql.group ? "" : "ORDER BY host";
    const text = `SELECT * FROM budgets WHERE host IN (?) ${order} ${this.#sql.dialect.forUpdate}`;
    this.#adopt(await allIn<BudgetRow>(this.#sql, text, [], names));
  }

  #adopt(rows: BudgetRow[]): void {
    for (const row of rows) {
      this.#locked.set(row.host, { row, budget: JSON.parse(row.state) as Budget, calmedAt: row.calmed_at });
    }
  }
}

export function calmedSince(sql: Sql, since: number): Promise<{ host: string; at: number }[]> {
  const text = `SELECT host, calmed_at AS at FROM budgets ${sql.dialect.useIndex("budgets_by_calm")} WHERE calmed_at >= ?`;
  return sql.all(text, [since]);
}

function rewindBudget(budget: Budget, stepMs: number): void {
  for (const restraint of [budget, ...(budget.parts ?? [])])
    rewind(restraint, ["lastSlotAt", "pausedUntil", "slowedAt"], stepMs);
  for (const part of budget.parts ?? []) rewind(part, ["sharedUntil"], stepMs);
  for (const holder of budget.holders) rewind(holder, ["expiresAt"], stepMs);
  for (const user of budget.users ?? []) rewind(user, ["lastSlotAt", "lineEndsAt"], stepMs);
  for (const previewer of budget.previewers ?? []) {
    rewind(previewer, ["lastSlotAt"], stepMs);
    previewer.fullAt = previewer.fullAt.map((at) => at - stepMs);
  }
}
