// When a crawl next calls the store, and how long it trusts the last claim. A transaction costs much the same for one
// request as for many, and holds up the run's other workers, so a crawl puts it off while it has work to do.
import type { Claim } from "../ports/frontier.ts";
import { GONE_AFTER_MS, HEARTBEAT_MS } from "../ports/processes.ts";
import type { Rest } from "../ports/rests.ts";

/** No request is started when the last claim is older than this. */
const STALE_MS = 1000;
/** After so long without a claim, the store may have taken this process for dead and given its leases to others. */
const DOUBT_MS = GONE_AFTER_MS - HEARTBEAT_MS;

/** The longest time between two claims, which is how a crawl hears of pauses and of hosts that want a rest. */
export const POLL_MS = 400;
const SETTLE_DELAY_MS = { least: 8, most: 100, perLease: 1 / 6 };
const SMALL_RESERVE = 64;
/** A crawl with this few leases would only make small batches, so it waits longer between calls. */
const FEW = { leased: 128, awayMs: 300 };

/** How many leases a crawl may hold: those in flight, and a reserve that replaces them without waiting for a claim. */
export function maxLeases(capacity: number): number {
  return capacity + Math.max(capacity, Math.min(3 * capacity, SMALL_RESERVE));
}

/** How long to wait for more outcomes before the batch is committed. `unfinished` leases have no outcome yet. */
export function settleDelayMs(work: { leased: number; unfinished: number; inFlight: number }): number {
  const reserve = work.unfinished - work.inFlight;
  if (reserve >= Math.max(4, work.inFlight / 4)) return awayMs(work.leased);
  return Math.min(Math.max(work.leased * SETTLE_DELAY_MS.perLease, SETTLE_DELAY_MS.least), SETTLE_DELAY_MS.most);
}

function awayMs(leased: number): number {
  return leased <= FEW.leased ? FEW.awayMs : SETTLE_DELAY_MS.most;
}

/** `jitter`, in [0, 1), gives every process that shares a budget the same chance at its next slots. */
export function claimDelayMs(
  { grants, idleMs }: Claim,
  { leased, capacity }: { leased: number; capacity: number },
  jitter: number,
): number {
  const leases = grants.flatMap((grant) => grant.leases);
  const paced = leases.some((lease) => lease.delayMs !== null);
  const full = leased >= maxLeases(capacity);
  const leastMs = paced ? 20 : full ? awayMs(leased) : leases.length ? 20 : Math.max(idleMs, 20);
  return Math.min(leastMs + 60 * jitter, POLL_MS);
}

/** Runs that crowd one budget take their turns from a line once they have had this many claims in a row for nothing. */
const CROWDED_AFTER = 10;

/** Whether a crawl takes the rest, or goes on claiming. `emptyClaims` is how many in a row have offered it one. */
export function isWorthResting({ forMs, line }: Rest, emptyClaims: number): boolean {
  return forMs >= POLL_MS || (line !== null && emptyClaims >= CROWDED_AFTER);
}

/** How far a crawl can trust what its claims have told it. */
export class ClaimFreshness {
  #askedAt = 0;
  #heardAt = Number.NEGATIVE_INFINITY;
  #wasLate = false;

  get isFresh(): boolean {
    return performance.now() - this.#heardAt < STALE_MS;
  }

  claiming(): void {
    this.#askedAt = performance.now();
  }

  /** Called when a claim returns. Says which leases the store may have given to others in the meantime. */
  staleness({ madeAt = 0 }: Claim): { earlierClaims: boolean; thisClaim: boolean } {
    const now = performance.now();
    // The time for which a claim has waited its turn does not count, since it had no leases then.
    const late = now - Math.max(this.#askedAt, madeAt) > DOUBT_MS;
    // Two late claims in a row mean a slow store and not a stall, and the crawl must go on with a slow store.
    const thisClaim = late && !this.#wasLate;
    this.#wasLate = late;
    return { earlierClaims: now - this.#heardAt > DOUBT_MS, thisClaim };
  }

  claimed(): void {
    this.#heardAt = performance.now();
  }
}
