// Invariant: each read gives the unfinished runs as they are, and fetches only the rows that have changed. A run whose
// row has not changed is the same object as before.
import { isFinished, type Run, type RunStatus, UNFINISHED } from "../../engine/ports/run.ts";
import { allIn, type Sql } from "../sql/database.ts";
import { roughNow } from "../sql/rough-now.ts";
import { runOf, type RunRow } from "./run-row.ts";

/**
 * A transaction commits a while after the time that it wrote into `changed_at`. Each read looks back for the usual lag,
 * and at an interval for a long one, since thousands of rows may have changed in that time.
 */
const COMMIT_LAG = { usualMs: 500, longMs: 5000, longEveryMs: 1000 };
/** How often every run's `changed_at` is compared. That finds what a slower transaction wrote. */
const COMPARE_ALL_MS = 10_000;
/** Every row is read whole at an interval of this much for each. That finds what a node of the first release wrote. */
const READ_ALL_MS_EACH = 50;

interface Total {
  status: RunStatus;
  total: number;
}

type Change = Pick<RunRow, "id" | "changed_at"> & { status: null };

export class UnfinishedRuns {
  readonly #sql: Sql;
  readonly #known = new Map<number, { row: RunRow; run: Run }>();
  /** How many of them have each status. */
  readonly #counts = new Map<RunStatus, number>();
  /** The `changed_at` of the rows that had changed lately at the last reads, finished or not. */
  #recent = new Map<number, number>();
  /** Null when it must be made again. */
  #list: Run[] | null = null;
  #storeReadAt = 0;
  #readAllAt = Number.NEGATIVE_INFINITY;
  #comparedAt = 0;
  #lookedBack = { at: Number.NEGATIVE_INFINITY, storeAt: 0 };
  #reading: Promise<unknown> = Promise.resolve();
  #next: Promise<Run[]> | null = null;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  /** The oldest first. Calls that come during one read share the next. */
  read(): Promise<readonly Run[]> {
    if (this.#next) return this.#next;
    const next = this.#reading.then(() => {
      this.#next = null;
      return this.#refresh();
    });
    this.#reading = next.catch(() => {});
    return (this.#next = next);
  }

  async #refresh(): Promise<Run[]> {
    const now = await roughNow(this.#sql);
    const readAllMs = Math.max(COMPARE_ALL_MS, this.#known.size * READ_ALL_MS_EACH);
    if (performance.now() - this.#readAllAt >= readAllMs) await this.#readAll(now);
    else {
      const totals = await this.#readChanged(now);
      if (performance.now() - this.#comparedAt >= COMPARE_ALL_MS || !this.#agreesWith(totals)) await this.#compareAll();
    }
    this.#storeReadAt = now;
    return (this.#list ??= Array.from(this.#known.values(), ({ run }) => run).sort((a, b) => a.id - b.id));
  }

  #select<Row>(columns: string): Promise<Row[]> {
    const from = `FROM runs ${this.#sql.dialect.useIndex("runs_by_status")}`;
    return this.#sql.all<Row>(`SELECT ${columns} ${from} WHERE status IN (?)`, [[...UNFINISHED]]);
  }

  async #readAll(now: number): Promise<void> {
    this.#replace([...this.#known.keys()], await this.#select<RunRow>("*"));
    this.#readAllAt = this.#comparedAt = performance.now();
    this.#lookedBack = { at: this.#readAllAt, storeAt: now };
  }

  /** Returns how many runs the store has of each unfinished status. */
  async #readChanged(now: number): Promise<Total[]> {
    const at = performance.now();
    const isLong = at - this.#lookedBack.at >= COMMIT_LAG.longEveryMs;
    const since = isLong
      ? Math.min(now, this.#lookedBack.storeAt) - COMMIT_LAG.longMs
      : Math.min(now, this.#storeReadAt) - COMMIT_LAG.usualMs;
    const { dialect } = this.#sql;
    // One statement, since an idle process does little else than ask this.
    const found = await this.#sql.all<Total | Change>(
      `SELECT status, COUNT(*) AS total, 0 AS id, 0 AS changed_at FROM runs ${dialect.useIndex("runs_by_status")}
       WHERE status IN (?) GROUP BY status
       UNION ALL SELECT NULL, 0, id, changed_at FROM runs ${dialect.useIndex("runs_by_change")} WHERE changed_at > ?`,
      [[...UNFINISHED], since],
    );
    const rows = found.filter((row) => row.status === null);
    await this.#readIds(rows.filter((row) => this.#recent.get(row.id) !== row.changed_at).map(({ id }) => id));
    if (isLong) [this.#recent, this.#lookedBack] = [new Map(), { at, storeAt: now }];
    for (const { id, changed_at } of rows) this.#recent.set(id, changed_at);
    return found.filter((row) => row.status !== null);
  }

  /** A run that has been deleted leaves no changed row, but shows in the counts. */
  #agreesWith(rows: Total[]): boolean {
    const total = rows.reduce((sum, row) => sum + row.total, 0);
    return total === this.#known.size && rows.every((row) => row.total === this.#counts.get(row.status));
  }

  async #compareAll(): Promise<void> {
    const rows = await this.#select<Pick<RunRow, "id" | "status" | "changed_at">>("id, status, changed_at");
    const differing = new Set(this.#known.keys());
    for (const { id, status, changed_at } of rows) {
      const known = this.#known.get(id)?.row;
      if (known?.status === status && known.changed_at === changed_at) differing.delete(id);
      else differing.add(id);
    }
    await this.#readIds([...differing]);
    this.#comparedAt = performance.now();
  }

  async #readIds(ids: number[]): Promise<void> {
    this.#replace(ids, await allIn<RunRow>(this.#sql, "SELECT * FROM runs WHERE id IN (?)", [], ids));
  }

  /** Takes in the rows, and forgets those of `ids` that have ended or have no row. */
  #replace(ids: number[], rows: RunRow[]): void {
    const gone = new Set(ids);
    for (const row of rows) {
      if (isFinished(row.status)) continue;
      gone.delete(row.id);
      const before = this.#known.get(row.id)?.row;
      if (before) before.changed_at = row.changed_at;
      if (before && isSame(before, row)) continue;
      this.#known.set(row.id, { row, run: runOf(row) });
      if (before) this.#count(before.status, -1);
      this.#count(row.status, 1);
    }
    for (const id of gone) {
      const before = this.#known.get(id)?.row;
      if (before) this.#count(before.status, -1);
      this.#known.delete(id);
    }
  }

  #count(status: RunStatus, change: number): void {
    this.#counts.set(status, (this.#counts.get(status) ?? 0) + change);
    this.#list = null;
  }
}

function isSame(a: RunRow, b: RunRow): boolean {
  return a.status === b.status && a.seeded === b.seeded && a.revision === b.revision && a.progress === b.progress;
}
