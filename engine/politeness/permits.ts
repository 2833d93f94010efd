// Invariant: the `held` of a host's holders sum to at most the highest `limit` among them, and those of one run to
// at most its own. A holder never has more connections open than it holds.

/** One process at work on a host for one run. */
export interface Holder {
  processId: string;
  runId: number;
  held: number;
  /** How many connections it has work for. */
  demand: number;
  /** The run's `host_concurrency`, least interval and Crawl-delay. */
  limit: number;
  intervalMs: number;
  crawlDelayMs: number;
  expiresAt: number;
}

/** Permits that do not divide evenly pass on at this interval, so that nobody waits for ever. */
const TURN_MS = 3000;

/** How many connections `me`, one of `holders`, may use: its fair share, as far as the others have let go. */
export function allowance(holders: Holder[], me: Holder, now: number): number {
  const others = holders.filter((holder) => holder !== me);
  const hostLimit = Math.max(me.limit, ...others.filter((other) => other.demand > 0).map((other) => other.limit));
  const freeOnHost = hostLimit - heldBy(others);
  const freeInRun = me.limit - heldBy(others.filter((other) => other.runId === me.runId));
  return Math.max(0, Math.min(fairShare(holders, me, hostLimit, now), freeOnHost, freeInRun));
}

function heldBy(holders: Holder[]): number {
  return holders.reduce((sum, holder) => sum + holder.held, 0);
}

/** Deals the host's permits out one at a time, passing over holders that have enough and runs at their limit. */
function fairShare(holders: Holder[], me: Holder, hostLimit: number, now: number): number {
  const rivals = holders.filter((holder) => holder.demand > 0);
  if (rivals.length <= 1) return me.demand;
  const first = Math.floor(now / TURN_MS) % rivals.length;
  const dealtToRun = new Map<number, number>();
  let [share, left] = [0, hostLimit];
  for (let round = 0; round < Math.min(me.demand, hostLimit) && left > 0; round += 1) {
    for (const rival of [...rivals.slice(first), ...rivals.slice(0, first)]) {
      const dealt = dealtToRun.get(rival.runId) ?? 0;
      if (left === 0 || round >= rival.demand || dealt >= rival.limit) continue;
      dealtToRun.set(rival.runId, dealt + 1);
      left -= 1;
      if (rival === me) share += 1;
    }
  }
  return share;
}
