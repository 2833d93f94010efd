// Invariant: a tenant's usage is the state in its row, plus what its unfinished runs have not yet added ("posted") to
// it. A run posts what a quota limits in each transaction, and the rest when it ends. So a run with no such quota never
// locks the tenant's row, which is last in the order of locks.
import type { Holder } from "../../engine/politeness/permits.ts";
import { NO_QUOTA, type Quota } from "../../engine/ports/tenancy.ts";
import type { DayCount, Progress } from "../runs/run-row.ts";
import type { Sql } from "../sql/database.ts";

const DAY_MS = 86_400_000;
/** With room for a transaction that has waited for locks since it read the clock. */
const MAX_BOOKED_AHEAD_MS = 30_000;
/** What a row takes besides its text: its other columns and its entries in indexes. */
export const ROW_BYTES = { request: 200, item: 100 };

export interface TenantState extends DayCount {
  storedBytes: number;
  /** Its last booked start, on whatever host. */
  lastSlotAt: number;
  /** Who may have how many of its Chrome tabs. */
  tabs: Holder[];
}

/** A tenant's row as it was read with a run's, without a lock. Null where the tenant has no row. */
export interface TenantColumns {
  quota: string | null;
  tenant_state: string | null;
}

/** Selects a run with its TenantColumns. A FOR UPDATE does not reach into the subqueries. */
export const RUN_WITH_TENANT = `SELECT runs.*, (SELECT quota FROM tenants WHERE name = runs.tenant) AS quota,
  (SELECT state FROM tenants WHERE name = runs.tenant) AS tenant_state FROM runs`;

export function quotaOf(text: string | null): Quota {
  return { ...NO_QUOTA, ...(JSON.parse(text ?? "{}") as Partial<Quota>) };
}

export async function readQuota(sql: Sql, tenant: string): Promise<Quota> {
  const [row] = await sql.all<{ quota: string }>("SELECT quota FROM tenants WHERE name = ?", [tenant]);
  return quotaOf(row?.quota ?? null);
}

export function stateOf(text: string | null): TenantState {
  return { day: 0, pages: 0, storedBytes: 0, lastSlotAt: 0, tabs: [], ...(JSON.parse(text ?? "{}") as object) };
}

/** No start is booked far ahead, so one that seems to be dates from before the clock was set back. */
function stateAt(text: string | null, now: number): TenantState {
  const state = stateOf(text);
  if (state.lastSlotAt > now + MAX_BOOKED_AHEAD_MS) state.lastSlotAt = 0;
  return state;
}

export function dayOf(at: number): number {
  return Math.floor(at / DAY_MS);
}

export function pagesOn(day: number, count: DayCount): number {
  return count.day === day ? count.pages : 0;
}

export async function lockTenant(sql: Sql, name: string): Promise<{ quota: string | null; state: string | null }> {
  await sql.group?.waitForOthers();
  const text = `SELECT quota, state FROM tenants WHERE name = ? ${sql.dialect.forUpdate}`;
  return (await sql.all<{ quota: string; state: string }>(text, [name]))[0] ?? { quota: null, state: null };
}

export async function writeState(sql: Sql, name: string, state: string): Promise<void> {
  await sql.run("UPDATE tenants SET state = ? WHERE name = ?", [state, name]);
}

/** A tenant's quota and counters, as one transaction on one of its runs sees them. */
export class TenantAccount {
  readonly quota: Quota;
  /** May be slightly stale until `lock` is called, and may be changed only after that. */
  state: TenantState;
  /** To be taken off the last booked start, for slots that were not used. */
  refundMs = 0;
  readonly #sql: Sql;
  readonly #name: string;
  readonly #progress: Progress;
  readonly #now: number;
  /** The state as the database has it, once locked. */
  #stored: string | undefined;

  constructor(sql: Sql, row: TenantColumns & { tenant: string }, progress: Progress, now: number) {
    this.quota = quotaOf(row.quota);
    // A re-extraction starts no request.
    if (progress.archiveRunId) Object.assign(this.quota, { intervalMs: 0, pagesPerDay: null });
    this.state = stateAt(row.tenant_state, now);
    this.#sql = sql;
    this.#name = row.tenant;
    this.#progress = progress;
    this.#now = now;
  }

  get pagesLeft(): number {
    if (this.quota.pagesPerDay === null) return Number.POSITIVE_INFINITY;
    const started = pagesOn(this.#day, this.state) + pagesOn(this.#day, this.#progress.unposted);
    return Math.max(0, this.quota.pagesPerDay - started);
  }

  get nextDayAt(): number {
    return (this.#day + 1) * DAY_MS;
  }

  /** Negative past the quota. */
  get bytesLeft(): number {
    const { storedBytes, postedBytes } = this.#progress;
    return (this.quota.storedBytes ?? Number.POSITIVE_INFINITY) - (this.state.storedBytes + storedBytes - postedBytes);
  }

  get isFull(): boolean {
    return this.bytesLeft <= 0;
  }

  /** When its request rate allows the next start. */
  get nextSlotAt(): number {
    return this.quota.intervalMs > 0 ? this.state.lastSlotAt + this.quota.intervalMs : 0;
  }

  waitsForTabs(runId: number): boolean {
    return this.state.tabs.some((tab) => tab.runId === runId && tab.demand > tab.held && tab.expiresAt > this.#now);
  }

  countPage(): void {
    const day = this.#day;
    this.#progress.unposted = { day, pages: pagesOn(day, this.#progress.unposted) + 1 };
  }

  /** Locks the tenant's row. No host's budget may be locked afterwards. */
  async lock(): Promise<void> {
    if (this.#stored !== undefined) return;
    this.#stored = (await lockTenant(this.#sql, this.#name)).state ?? "{}";
    this.state = stateAt(this.#stored, this.#now);
  }

  async flush(runIsOver: boolean): Promise<void> {
    const progress = this.#progress;
    const sizeBytes = progress.storedBytes - progress.postedBytes;
    const owed = runIsOver ? sizeBytes + progress.unposted.pages : this.quota.storedBytes === null ? 0 : sizeBytes;
    if (owed > 0 || this.refundMs > 0) await this.lock();
    if (this.#stored === undefined) return;

    const [state, day] = [this.state, this.#day];
    Object.assign(state, { day, pages: pagesOn(day, state) + pagesOn(day, progress.unposted) });
    state.storedBytes += sizeBytes;
    state.lastSlotAt -= this.refundMs;
    this.refundMs = progress.unposted.pages = 0;
    progress.postedBytes = progress.storedBytes;
    const text = JSON.stringify(state);
    if (text !== this.#stored) await writeState(this.#sql, this.#name, text);
    this.#stored = text;
  }

  /** Another run may have begun the next day while this one waited for the lock. */
  get #day(): number {
    const day = dayOf(this.#now);
    return this.state.day === day + 1 ? day + 1 : day;
  }
}
