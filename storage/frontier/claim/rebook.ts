// Gives new slots to requests that missed theirs while they connected. They keep their lease and their connection or tab,
// so even a request that is always slow to get ready is sent in a slot of its own.
import { book, HORIZON_MS, lastSlots, nextSlot, unbook } from "../../../engine/politeness/budget.ts";
import type { LateRequest, Rebooking } from "../../../engine/ports/frontier.ts";
import type { RunTransaction } from "../../transaction/run-transaction.ts";
import { dropStaleHolders, holderOn, paceOn } from "../hosts/holders.ts";
import type { ClaimContext } from "./offer.ts";

/** The furthest slot that is worth holding a connection for. It is nearer where a faster run would lose the slots before it. */
const MAX_WAIT_MS = { usual: 5000, leavingHole: 2 * HORIZON_MS };

type Context = Pick<ClaimContext, "processId" | "alive" | "capMs" | "leadMs">;

export async function rebook(tx: RunTransaction, late: LateRequest[], context: Context): Promise<Rebooking[]> {
  const hosts = late.map(({ host }) => host);
  await Promise.all([tx.hosts.loadNames(hosts), tx.budgets.lock(hosts)]);
  await dropStaleHolders(tx, context.processId, context.alive);
  return late.map((request) => ({ ...request, ...newSlot(tx, request, context) }));
}

function newSlot(
  tx: RunTransaction,
  { host, booking }: LateRequest,
  { processId, capMs, leadMs }: Context,
): Pick<Rebooking, "delayMs" | "booking"> {
  const own = tx.hosts.find(host)!.state;
  const budget = tx.budgets.of(host);
  holderOn(tx, { name: host, crawlDelayMs: own.robots.crawlDelayMs }, processId);
  const { part, pace } = paceOn(tx, budget, capMs(host));
  // The first booking has paid the task's `limits`, the tenant and the domain.
  const buckets = { budget, part, own, fullAt: [], tenant: { lastSlotAt: 0 } };
  const politeness = { ...tx.task.politeness, limits: [] };
  if (booking) unbook(buckets, booking);
  const slot = nextSlot(buckets, pace, politeness);
  const earliest = tx.now + leadMs;
  if (slot.at > earliest + (slot.leavesHole ? MAX_WAIT_MS.leavingHole : MAX_WAIT_MS.usual)) return { delayMs: null };
  const [before, at] = [lastSlots(buckets), Math.max(slot.at, earliest)];
  book(buckets, pace, politeness, at, Math.random());
  return { delayMs: at - tx.now, booking: booking && { before, after: lastSlots(buckets) } };
}
