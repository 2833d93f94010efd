// Invariant: booked starts on a host are at least the shared interval apart, and each run's at least its own.
import type { Politeness } from "../../spider/task/task.ts";
import type { LastSlots } from "../ports/frontier.ts";
import type { HostWaitReason } from "../ports/reasons.ts";
import type { DomainBucket, DomainBudget } from "./domain.ts";
import { crawlDelayOf, findPart, type Part, type Parted, shareMs } from "./parts.ts";
import { byTenant, type Holder } from "./permits.ts";

/** Headroom counts the starts of this much time ahead. */
const HEADROOM_WINDOW_MS = 10_000;

/** One host's state, shared by every run and process. Times are on the store's clock. */
export interface Budget extends Parted, DomainBudget {
  holders: Holder[];
  previewers?: Previewer[];
  /** When it was last written. */
  seenAt?: number;
  /** Set for a short while after its times were moved to follow a step of the clock. */
  movedAt?: number;
}

/** The pacing state of a tenant's previews on this host. A run keeps the same in its own rows. */
export interface Previewer {
  tenant: string;
  lastSlotAt: number;
  crawlDelayMs: number;
  /** A digest of the task's `limits` whose buckets these are. */
  limits: string;
  fullAt: number[];
}

export function newBudget(): Budget {
  return { lastSlotAt: 0, pausedUntil: 0, slowMs: 0, slowedAt: 0, holders: [] };
}

/** How far ahead a claim books. Short, so that a change of pace is felt soon and a crash wastes few slots. */
export const HORIZON_MS = 250;
/** How long after its slot a request may start. A lane spaces only its own starts, so a shared host allows less. */
export const MAX_LATE_MS = { alone: 200, shared: 40 };
/** A run slower than its neighbours books less far ahead than they do, so that it leaves no hole they could fill. */
const SLOW_HORIZON_MS = 100;

export interface Pace {
  ownMs: number;
  sharedMs: number;
  sharedBy: HostWaitReason;
  /** Between two of the tenant's starts on this host, where that differs from the others'. */
  partMs: number;
  partBy: HostWaitReason;
  /** Between two of its bookings on average, so that other tenants get their share. */
  shareMs: number;
  /** Between two of its starts on whatever hosts. */
  tenantMs: number;
  /** Whether a faster run is at work on the host. */
  outpaced: boolean;
}

export function paceOf(
  budget: Budget,
  politeness: Politeness,
  capMs: number,
  owner: { tenant: string; intervalMs: number },
): Pace {
  const tenants = byTenant(budget.holders);
  const ownDelayMs = crawlDelayOf(tenants.get(owner.tenant) ?? []);
  tenants.delete(owner.tenant);
  const rivals = [...tenants.values()];
  const ownMs = politeness.intervalMs;
  const fastestMs = Math.min(ownMs, ...budget.holders.map((holder) => holder.intervalMs));
  const [sharedBy, sharedMs] = latest([
    ["rate_limit", fastestMs],
    ["operator_cap", capMs],
    // A tenant chooses the agent and the proxy that its robots.txt is read with, so its delay binds no other.
    ["crawl_delay", Math.min(ownDelayMs, ...rivals.map(crawlDelayOf))],
    ["slowed", budget.slowMs],
  ]);
  const [partBy, partMs] = latest([
    ["crawl_delay", ownDelayMs > sharedMs ? ownDelayMs : 0],
    ["slowed", findPart(budget, owner.tenant)?.slowMs ?? 0],
  ]);
  const tenantMs = owner.intervalMs;
  const outpaced = sharedMs < Math.max(ownMs, partMs, rivals.length ? tenantMs : 0);
  return { ownMs, sharedMs, sharedBy, partMs, partBy, shareMs: shareMs(rivals, sharedMs), tenantMs, outpaced };
}

/** The buckets that one start draws on. Booking changes them in place. */
export interface Buckets {
  budget: Budget;
  part: Part | undefined;
  tenant: { lastSlotAt: number };
  /** The run's last start on this host, plus its random pause. */
  own: { lastSlotAt: number };
  /** For each of the task's `limits`, the time at which its bucket is full again. */
  fullAt: number[];
  domain?: DomainBucket;
}

export interface Slot {
  at: number;
  /** The earliest time at which a claim may book it. */
  bookableAt: number;
  /** The same, should other runs fill the slots before it. */
  dueAt: number;
  heldBy: HostWaitReason;
  /** Whether booking it now would give up earlier slots that a faster run could use. */
  leavesHole: boolean;
}

export function nextSlot(buckets: Buckets, pace: Pace, politeness: Politeness): Slot {
  const { budget, part, tenant, own, fullAt, domain } = buckets;
  const sharedAt = pace.sharedMs > 0 ? budget.lastSlotAt + pace.sharedMs : 0;
  const ownAt = own.lastSlotAt + pace.ownMs;
  const [heldBy, at] = latest([
    [pace.sharedBy, sharedAt],
    ["rate_limit", ownAt],
    ["task_limits", nextTokenAt(fullAt, politeness)],
    [pace.partBy, part && pace.partMs > 0 ? part.lastSlotAt + pace.partMs : 0],
    ["quota_rate", pace.tenantMs > 0 ? tenant.lastSlotAt + pace.tenantMs : 0],
    ["retry_after", Math.max(budget.pausedUntil, part?.pausedUntil ?? 0)],
    ["domain_rate_limit", domain?.nextSlotAt ?? 0],
  ]);
  const leavesHole = pace.outpaced && pace.sharedMs > 0 && at > sharedAt;
  // A slower run may look one slot further than its neighbours, or they would always be there first.
  const reachedAt = at - HORIZON_MS - (pace.outpaced ? Math.min(pace.sharedMs, HORIZON_MS) : 0);
  // A tenant's share puts off its booking and not its start, so that it leaves no hole either.
  const dueAt = Math.max(reachedAt, part && pace.shareMs > 0 ? part.sharedUntil : 0);
  return { at, heldBy, dueAt, leavesHole, bookableAt: leavesHole ? Math.max(at - SLOW_HORIZON_MS, dueAt) : dueAt };
}

export function nextTokenAt(fullAt: number[], { limits }: Politeness): number {
  return Math.max(0, ...limits.map(({ intervalMs, burst }, index) => (fullAt[index] ?? 0) - (burst - 1) * intervalMs));
}

/** `jitter` is in [0, 1). */
export function book(buckets: Buckets, pace: Pace, politeness: Politeness, at: number, jitter: number): void {
  buckets.budget.lastSlotAt = pace.sharedMs > 0 ? at : Math.max(at, buckets.budget.lastSlotAt);
  const { part, tenant } = buckets;
  if (part) part.lastSlotAt = at;
  if (part) part.sharedUntil = Math.max(part.sharedUntil, at - 2 * HORIZON_MS) + pace.shareMs;
  if (pace.tenantMs > 0) tenant.lastSlotAt = at;
  buckets.domain?.book(at);
  buckets.own.lastSlotAt = at + politeness.waitTimeMs * jitter;
  for (const [index, { intervalMs }] of politeness.limits.entries()) {
    buckets.fullAt[index] = Math.max(buckets.fullAt[index] ?? 0, at) + intervalMs;
  }
}

type HostBuckets = Pick<Buckets, keyof LastSlots>;

export function lastSlots({ own, part, budget }: HostBuckets): LastSlots {
  return { own: own.lastSlotAt, part: part?.lastSlotAt, budget: budget.lastSlotAt };
}

/** Takes back a booking that was not used, from each bucket in which nothing has been booked since. */
export function unbook(buckets: HostBuckets, { before, after }: { before: LastSlots; after: LastSlots }): void {
  for (const name of ["own", "part", "budget"] as const) {
    const bucket = buckets[name];
    if (bucket && bucket.lastSlotAt === after[name]) bucket.lastSlotAt = before[name] ?? bucket.lastSlotAt;
  }
}

/** Puts back an unused token of each of the task's limits, less what has flowed in while it was held. */
export function refund(fullAt: number[], { limits }: Politeness, heldMs: number): void {
  for (const [index, { intervalMs }] of limits.entries()) {
    fullAt[index] = (fullAt[index] ?? 0) - Math.max(0, intervalMs - heldMs);
  }
}

/** Whether start times matter at all. */
export function isPaced(pace: Pace, politeness: Politeness): boolean {
  return (
    Math.max(pace.ownMs, pace.sharedMs, pace.partMs, pace.tenantMs, politeness.waitTimeMs) > 0 ||
    politeness.limits.length > 0
  );
}

/** The first of the entries with the greatest value. */
function latest(entries: [HostWaitReason, number][]): [HostWaitReason, number] {
  return entries.reduce((best, entry) => (entry[1] > best[1] ? entry : best));
}

/** How many more starts one limit has room for, which is what more workers could add. Its next start is at `nextAt`. */
export function headroom(nextAt: number, intervalMs: number, now: number): number {
  return nextAt > now ? 0 : Math.ceil(HEADROOM_WINDOW_MS / intervalMs);
}

export function headroomOnHost(buckets: Buckets, pace: Pace, politeness: Politeness, now: number): number {
  const intervalMs = Math.max(pace.ownMs + politeness.waitTimeMs / 2, pace.sharedMs, pace.partMs, pace.shareMs);
  return headroom(nextSlot(buckets, pace, politeness).at, intervalMs, now);
}

export function headroomOfLimits(fullAt: number[], politeness: Politeness, now: number): number {
  const nextAt = nextTokenAt(fullAt, politeness);
  return Math.min(...politeness.limits.map(({ intervalMs }) => headroom(nextAt, intervalMs, now)));
}
