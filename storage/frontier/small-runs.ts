// What the frontiers of a process's small runs have in common. Thousands of runs may start at one moment, and their
// first claims and settles then share transactions. A run that has grown, or whose claims take turns at its tenant's
// row, has transactions of its own.
import { isSmall } from "../runs/run-row.ts";
import type { Database } from "../sql/database.ts";
import { TransactionGroups } from "../transaction/groups.ts";
import type { RunTransaction } from "../transaction/run-transaction.ts";

/** A group must be back before its slots have passed, and one that waits for a lock must not stop the rest. */
const GROUPS = { size: 50, atOnce: 2 };
const MAX_LEAD_MS = 500;

/** How long claims take to come back. Slots are booked so far ahead, or they would have passed by then. */
export class ClaimLead {
  ms = 0;

  note(tookMs: number): void {
    this.ms = Math.min(0.7 * this.ms + 0.3 * tookMs, MAX_LEAD_MS);
  }
}

export class SmallRuns {
  readonly groups: TransactionGroups;
  /** Of the claims that share a transaction. */
  readonly lead = new ClaimLead();

  constructor(db: Database) {
    this.groups = new TransactionGroups(db, GROUPS);
  }
}

export function mayShareTransactions({ progress, account: { quota } }: RunTransaction): boolean {
  return isSmall(progress) && quota.intervalMs === 0 && quota.pagesPerDay === null && quota.storedBytes === null;
}
