import type { Budget } from "../../engine/politeness/budget.ts";
import type { Holder } from "../../engine/politeness/permits.ts";
import { forgetOldSlowdown } from "../../engine/politeness/slowdown.ts";
import type { RunHost } from "./run-hosts.ts";
import type { RunTransaction } from "./run-transaction.ts";

/** How long a run's pace counts on a host after its last visit, beyond its own interval. */
const LINGER_MS = 2000;
/** Beyond the request timeout. Only permits whose grant got lost on its way ever reach this. */
const PERMIT_MS = 30_000;

/** Tells, among these holders, those that have not lapsed and whose process lives. */
export async function livingHolders(
  tx: RunTransaction,
  processId: string,
  holders: Holder[],
): Promise<(holder: Holder) => boolean> {
  const shared = holders.some((holder) => holder.processId !== processId);
  const rows = shared ? await tx.sql.all<{ id: string }>("SELECT id FROM processes") : [];
  const alive = new Set([processId, ...rows.map(({ id }) => id)]);
  return (holder) => holder.expiresAt > tx.now && alive.has(holder.processId);
}

/** Drops, from the locked budgets, the holders that have lapsed or whose process has died. */
export async function dropStaleHolders(tx: RunTransaction, processId: string): Promise<void> {
  const budgets = tx.budgets.all();
  const isLiving = await livingHolders(
    tx,
    processId,
    budgets.flatMap(({ holders }) => holders),
  );
  for (const budget of budgets) {
    budget.holders = budget.holders.filter(isLiving);
    forgetOldSlowdown(budget, tx.now);
  }
}

/** This process's entry on a host, with the run's present settings. */
export function holderOn(tx: RunTransaction, host: RunHost, processId: string): Holder {
  const { hostConcurrency, intervalMs, respectRobotsTxt } = tx.task.politeness;
  const settings = {
    limit: hostConcurrency,
    intervalMs,
    crawlDelayMs: respectRobotsTxt ? host.state.robots.crawlDelayMs : 0,
  };
  const budget = tx.budgets.of(host.name);
  const known = findHolder(tx, budget, processId);
  if (known) return Object.assign(known, settings);
  const holder = { processId, runId: tx.row.id, tenant: tx.row.tenant, held: 0, demand: 0, expiresAt: 0, ...settings };
  budget.holders.push(holder);
  return holder;
}

export function findHolder(tx: RunTransaction, budget: Budget, processId: string): Holder | undefined {
  return budget.holders.find((holder) => holder.processId === processId && holder.runId === tx.row.id);
}

export function hold(tx: RunTransaction, holder: Holder, held: number, demand: number): void {
  const forMs = held > 0 ? tx.task.fetching.timeoutMs + PERMIT_MS : LINGER_MS + (demand > 0 ? 0 : holder.intervalMs);
  Object.assign(holder, { held, demand, expiresAt: tx.now + forMs });
}
