import type { LRUCache } from "lru-cache";
import type { Caps, HostGrant, LaneReport, Lease } from "../../../engine/ports/frontier.ts";
import {
  book,
  type Buckets,
  HORIZON_MS,
  isPaced,
  lastSlots,
  MAX_LATE_MS,
  nextSlot,
  type Pace,
} from "../../../engine/politeness/budget.ts";
import { domainLimit } from "../../../engine/politeness/domain.ts";
import { allowance, allTaken, type Holder } from "../../../engine/politeness/permits.ts";
import { historyOf, hopOf, linkOf, type RequestRow } from "../../ledger/request-row.ts";
import type { SkipContext } from "./already-stored.ts";
import { domainOn, setPermits, holderOn, paceOn } from "../hosts/holders.ts";
import { isGated, type RunHost } from "../../transaction/run-hosts.ts";
import type { RunTransaction } from "../../transaction/run-transaction.ts";

export interface ClaimContext extends SkipContext {
  processId: string;
  /** The processes that were alive as the claim began. */
  alive: ReadonlySet<string>;
  capMs: Caps;
  /** How long a claim takes to come back, so that no slot has passed when it does. */
  leadMs: number;
  /** The URLs of pages whose links this process has lately leased, by their ids. */
  linkingPages: LRUCache<number, string>;
}

/** What one host can give to one claim: connection permits, and start times (slots) in its budget. */
export class Offer {
  readonly host: RunHost;
  readonly leases: Lease[] = [];
  readonly probe: boolean;
  readonly gated: boolean;
  /** How many more requests it could take. */
  room: number;
  readonly #tx: RunTransaction;
  readonly #context: ClaimContext;
  readonly #lane: LaneReport | undefined;
  readonly #holder: Holder;
  readonly #permits: number;
  readonly #buckets: Buckets;
  readonly #pace: Pace;

  constructor(
    tx: RunTransaction,
    host: RunHost,
    context: ClaimContext,
    lane: LaneReport | undefined,
    max: number | "login",
  ) {
    const { politeness } = tx.task;
    const budget = tx.budgets.of(host.name);
    const { state } = host;
    this.#tx = tx;
    this.host = host;
    this.#context = context;
    this.#lane = lane;
    this.#holder = holderOn(tx, { name: host.name, crawlDelayMs: state.robots.crawlDelayMs }, context.processId);
    const { part, pace } = paceOn(tx, budget, context.capMs(host.name));
    const domain = domainOn(tx, domainLimit(host.name, politeness, context.capMs));
    this.#buckets = { budget, part, own: state, fullAt: tx.progress.fullAt, tenant: tx.account.state, domain };
    this.#pace = pace;
    // The last slot was booked by a process that took itself to be alone on the host, and so may use it later.
    const joins = this.#holder.expiresAt === 0 && budget.holders.length === 2;
    if (joins && pace.sharedMs > 0) budget.lastSlotAt += MAX_LATE_MS.alone - MAX_LATE_MS.shared;
    // A login has its own attempts, and ignores robots.txt because the user asked for it.
    this.probe = max !== "login" && state.breaker.restUntil !== null;
    this.gated = max !== "login" && isGated(state, politeness.respectRobotsTxt);

    const further = domain?.isContended(this.#intervalMs, tx.now) ? 0 : Math.floor(HORIZON_MS / this.#intervalMs);
    const slots = this.hasSlot() ? further + 1 : 0;
    const ready = this.gated ? state.robotsQueued : state.queued;
    const available = Math.max(
      0,
      Math.min(max === "login" ? 1 : max, slots, ready, this.probe || state.serial ? 1 - state.leased : ready),
    );
    this.#holder.demand = (lane?.load ?? 0) + available;
    this.#permits = allowance(budget.holders, this.#holder, tx.now);
    this.room = this.#permits > 0 ? Math.max(0, Math.min(available, this.#permits + (lane?.spare ?? 0))) : 0;
  }

  hasSlot(): boolean {
    return (
      nextSlot(this.#buckets, this.#pace, this.#tx.task.politeness).bookableAt <= this.#tx.now + this.#context.leadMs
    );
  }

  take(row: RequestRow, alone: boolean): void {
    const { now, task, progress, requests } = this.#tx;
    const slotAt = nextSlot(this.#buckets, this.#pace, task.politeness).at;
    const paced = isPaced(this.#pace, task.politeness) || this.#buckets.domain !== undefined;
    const at = Math.max(slotAt, paced ? now + this.#context.leadMs : now);
    const before = this.#intervalMs + task.politeness.waitTimeMs > HORIZON_MS && lastSlots(this.#buckets);
    book(this.#buckets, this.#pace, task.politeness, at, Math.random());
    const { repeats = 0, render = null } = historyOf(row);
    const token = requests.lease(row, this.#context.processId);
    this.room -= 1;
    this.leases.push({
      id: row.id,
      token,
      link: linkOf(row),
      hop: hopOf(row),
      host: this.host.name,
      depth: row.depth,
      repeats,
      render,
      session: progress.session.number,
      account: progress.session.accounts?.current,
      seed: row.parent_id === null,
      delayMs: paced || at > now ? at - now : null,
      bookedAt: now,
      ...(before && { booking: { before, after: lastSlots(this.#buckets) } }),
      probe: this.probe,
      alone,
    });
  }

  /** Records the permits and when the host is next due. Returns null if the process has no work on the host. */
  close(): HostGrant | null {
    const { now, task } = this.#tx;
    const { demand } = this.#holder;
    const { dueAt, bookableAt, heldBy } = nextSlot(this.#buckets, this.#pace, task.politeness);
    const denied = this.#permits === 0 && demand > 0;
    const waitsForDomain = heldBy === "domain_rate_limit" && bookableAt > now && this.host.state.queued > 0;
    const line = waitsForDomain ? this.#buckets.domain : undefined;
    // Never before now, so that hosts that are always due take turns.
    this.host.state.notBefore = Math.max(line?.joinLine(dueAt) ?? dueAt, now);
    this.host.state.heldBy = bookableAt > now ? heldBy : denied ? "host_concurrency" : null;
    const permits = Math.min(this.#permits, (this.#lane?.load ?? 0) + this.leases.length);
    // Taking permits away needs two claims: this one tells the process, and its next one confirms.
    const held = Math.max(permits, this.#lane?.permits ?? 0, this.#lane?.connections ?? 0);
    setPermits(this.#tx, this.#holder, held, held > 0 || denied ? demand : 0);
    const { holders } = this.#buckets.budget;
    if (allTaken(holders, this.#holder.runId, this.#holder.limit)) this.host.state.filledAt = now;
    const shared = holders.length > 1;
    return held > 0
      ? { host: this.host.name, permits, intervalMs: this.#intervalMs, shared, leases: this.leases }
      : null;
  }

  get #intervalMs(): number {
    return Math.max(this.#pace.ownMs, this.#pace.sharedMs, this.#pace.partMs);
  }
}
