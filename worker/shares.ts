export interface Sharer {
  tenant: string;
  /** 1 to 10. */
  priority: number;
  inHand: number;
}

/**
 * How many requests `me`, one of `runs`, may have in hand. Tenants share the total equally, and a tenant's runs by
 * priority. A run may borrow what the others leave unused; when they want it back they take it at once, and the
 * borrower gets no more until it is within its share again.
 */
export function shareOf(me: Sharer, runs: Sharer[], total: number): number {
  const tenants = new Set(runs.map(({ tenant }) => tenant)).size;
  const weights = runs.reduce((sum, run) => sum + (run.tenant === me.tenant ? run.priority : 0), 0);
  const usedByOthers = runs.reduce((sum, run) => sum + (run === me ? 0 : run.inHand), 0);
  return Math.max(1, Math.floor((total * me.priority) / weights / tenants), total - usedByOthers);
}
