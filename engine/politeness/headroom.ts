// How many more starts a budget has room for. It is what more workers could add, so a budget that is in full use has none.
import type { Politeness } from "../../spider/task/task.ts";
import { type Buckets, nextSlot, nextTokenAt, type Pace } from "./budget.ts";
import type { Holder } from "./permits.ts";

/** Starts are counted this far ahead. */
const WINDOW_MS = 10_000;

/** For one limit, whose next start may be at `nextAt`. */
export function headroom(nextAt: number, intervalMs: number, now: number): number {
  return nextAt > now ? 0 : Math.ceil(WINDOW_MS / intervalMs);
}

export function headroomOnHost(buckets: Buckets, pace: Pace, politeness: Politeness, now: number): number {
  const intervalMs = Math.max(pace.ownMs + politeness.waitTimeMs / 2, pace.sharedMs, pace.partMs, pace.shareMs);
  return headroom(nextSlot(buckets, pace, politeness).at, intervalMs, now);
}

export function headroomOfLimits(fullAt: number[], politeness: Politeness, now: number): number {
  const nextAt = nextTokenAt(fullAt, politeness);
  return Math.min(...politeness.limits.map(({ intervalMs }) => headroom(nextAt, intervalMs, now)));
}

/** Whether one more process would find no permit for the run, whose own `limit` this is. */
export function allTaken(holders: Holder[], runId: number, limit: number): boolean {
  const heldBy = (some: Holder[]): number => some.reduce((sum, { held }) => sum + held, 0);
  const hostLimit = Math.max(limit, ...holders.filter(({ demand }) => demand > 0).map((holder) => holder.limit));
  return heldBy(holders) >= hostLimit || heldBy(holders.filter((holder) => holder.runId === runId)) >= limit;
}
