import { useMeter } from "../engine/read/cpu-clock.ts";
import { TenantQueue } from "../engine/crawl/tenant-queue.ts";
import { Ceilings } from "./ceilings.ts";

interface Sharer {
  tenant: string;
  /** 1 to 10. */
  priority: number;
  inHand: number;
}

/** The sums over some runs that their shares follow from. */
export class Totals {
  /** The sum of each tenant's priorities. */
  readonly weights = new Map<string, number>();
  inHand = 0;

  constructor(runs: Iterable<Sharer>) {
    for (const run of runs) this.count(run, 1);
  }

  count({ tenant, priority, inHand }: Sharer, step: 1 | -1): void {
    const weight = (this.weights.get(tenant) ?? 0) + step * priority;
    if (weight > 0) this.weights.set(tenant, weight);
    else this.weights.delete(tenant);
    this.inHand += step * inHand;
  }
}

/**
 * How many requests `me`, one of the runs, may have claimed at once. Tenants share the total equally, and a tenant's runs by
 * priority. A run may borrow what the others leave unused; when they want it back they take it at once, and the
 * borrower gets no more until it is within its share again.
 */
export function shareOf(me: Sharer, { weights, inHand }: Totals, total: number): number {
  const own = (total * me.priority) / (weights.get(me.tenant) ?? me.priority) / Math.max(1, weights.size);
  return Math.max(1, Math.floor(own), total - Math.max(0, inHand - me.inHand));
}

const LOOK_MS = 100;
/** Of more runs than this, the requests in hand are counted only at an interval, and not for each claim. */
const MANY = { runs: 32, countEveryMs: 10 };
/** A third of the store's connections. */
const TRANSACTIONS_PER_TENANT = 4;

export interface RunShare extends Sharer {
  runId: number;
  /** Its work on the main thread so far, in pages. */
  effort: number;
}

/** Shares a worker among its runs: its requests, its main thread and its connections to the store. */
export class Fairness {
  readonly #maxRequests: number;
  readonly #ceilings: Ceilings;
  readonly #turns = new TenantQueue();
  readonly #use = useMeter(performance);
  /** Each run with its effort at the last sample. */
  readonly #members = new Map<RunShare, number>();
  #totals = new Totals([]);
  /** The same for each tenant by itself. */
  readonly #tenants = new Map<string, Totals>();
  #countedAt = 0;
  #lookedAt = 0;

  constructor(maxRequests: number) {
    this.#maxRequests = maxRequests;
    this.#ceilings = new Ceilings(maxRequests);
  }

  get inHand(): number {
    return [...this.#members.keys()].reduce((sum, { inHand }) => sum + inHand, 0);
  }

  /** Returns a function that removes the run again. */
  add(member: RunShare): () => void {
    this.#members.set(member, member.effort);
    this.#count(member, 1);
    return () => {
      if (this.#members.delete(member)) this.#count(member, -1);
    };
  }

  capacityOf(me: RunShare): number {
    this.#recount();
    const share = shareOf(me, this.#totals, this.#maxRequests);
    if (!this.#shared) return share;
    this.#look();
    const ceiling = this.#ceilings.of(me.tenant);
    return Math.min(share, shareOf(me, this.#tenants.get(me.tenant) ?? new Totals([me]), ceiling));
  }

  /**
   * Limits a tenant's concurrent store calls, so that its many runs cannot take every connection from another tenant.
   */
  inTurn<T>({ tenant, runId }: RunShare, call: () => Promise<T>): Promise<T> {
    return this.#shared ? this.#turns.take(`${runId % TRANSACTIONS_PER_TENANT} ${tenant}`, call) : call();
  }

  get #shared(): boolean {
    return this.#tenants.size > 1;
  }

  #count(member: RunShare, step: 1 | -1): void {
    const own = this.#tenants.get(member.tenant) ?? new Totals([]);
    for (const totals of [this.#totals, own]) totals.count(member, step);
    if (own.weights.size) this.#tenants.set(member.tenant, own);
    else this.#tenants.delete(member.tenant);
  }

  #recount(): void {
    const now = performance.now();
    if (this.#members.size > MANY.runs && now - this.#countedAt < MANY.countEveryMs) return;
    this.#countedAt = now;
    this.#totals = new Totals([]);
    this.#tenants.clear();
    for (const member of this.#members.keys()) this.#count(member, 1);
  }

  #look(): void {
    const now = performance.now();
    if (now - this.#lookedAt < LOOK_MS) return;
    this.#lookedAt = now;
    const loads = [...this.#members].map(([member, before]) => {
      const { tenant, inHand, effort } = member;
      this.#members.set(member, effort);
      return { tenant, inHand, effort: effort - before };
    });
    this.#ceilings.look(loads, this.#use());
  }
}
