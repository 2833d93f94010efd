// When a run may rest, and what ends a rest early. Invariant: a run rests only while no process holds one of its
// requests. So the work that a worker finds, or leaves when it dies, follows a lease, and a lease changes the run's tag.
import { setImmediate } from "node:timers/promises";
import { HORIZON_MS, nextTokenAt } from "../../engine/politeness/budget.ts";
import { StoreError } from "../../engine/ports/errors.ts";
import { MAX_REST_MS, type Rest } from "../../engine/ports/rests.ts";
import { isFinished, isWorkable, type Run } from "../../engine/ports/run.ts";
import { haltOn } from "../coordination/halts.ts";
import { allIn, firstRows, type Sql } from "../sql/database.ts";
import { stateOf } from "../tenancy/account.ts";
import type { RunHostRow } from "../transaction/run-hosts.ts";
import type { RunTransaction } from "../transaction/run-transaction.ts";
import type { RunLocker } from "./lifecycle.ts";
import { tagOf } from "./run-row.ts";

const NEVER = Number.POSITIVE_INFINITY;
/** So that runs which have work again are not woken late while thousands follow the clock. */
const MOVES_PER_LOOK = 250;

export interface NextWork {
  /** How long until a claim can get something, as far as the store knows. */
  inMs: number;
  line: Rest["line"];
}

export const NO_WORK: NextWork = { inMs: NEVER, line: null };

/** For a run that may work, once its transaction has been saved. */
export async function nextWork(tx: RunTransaction): Promise<NextWork> {
  const { sql, row, now, account, progress } = tx;
  if (!isWorkable(row.status)) return NO_WORK;
  if (tx.isConcluding) return { inMs: 0, line: null };
  const accountMs = (progress.session.accounts?.waitsUntil ?? 0) - now;
  if (accountMs > 0) return { inMs: accountMs, line: null };
  const [first, second] = await firstRows<Pick<RunHostRow, "host"> & { due_at: number }>(
    sql,
    `SELECT host, due_at FROM run_hosts ${sql.dialect.useIndex("run_hosts_by_due")}
     WHERE run_id = ? AND due_at IS NOT NULL ORDER BY due_at LIMIT 2`,
    [row.id],
    (a, b) => a.due_at - b.due_at,
  );
  if (!first) return NO_WORK;
  const ownAt = Math.max(first.due_at, nextTokenAt(progress.fullAt, tx.task.politeness) - HORIZON_MS);
  const tenantAt = account.nextSlotAt - HORIZON_MS;
  const inMs = Math.max(0, ownAt - now, tenantAt - now);
  if (tenantAt >= ownAt) return { inMs, line: row.tenant };
  return { inMs, line: second ? null : `${row.tenant} ${first.host}` };
}

/** The rest that follows a claim which gave nothing, or null if the run must be asked again soon. */
export async function restOf(
  tx: RunTransaction,
  { next, halt, hasTurn }: { next: NextWork; halt: Rest["halt"]; hasTurn: boolean },
): Promise<Rest | null> {
  const { sql, row, progress, account } = tx;
  if (isFinished(row.status) || progress.tally.leased || tx.isConcluding) return null;
  // Nothing tells of a free place among the tenant's runs. The leader soon takes such a run from its workers.
  const waitsForPlace = !hasTurn && isWorkable(row.status) && halt !== "paused" && !account.isFull;
  if (waitsForPlace) return null;
  // The tally leaves out robots.txt, logins and health checks.
  if ((await sql.all(`SELECT id ${tx.requests.byTurn} AND state = 'leased' LIMIT 1`, [row.id])).length) return null;
  // Runs that began their rests together should not all end them together.
  const forMs = Math.min(next.inMs, (MAX_REST_MS * (1 + Math.random())) / 2);
  return {
    forMs,
    tag: tagOf(row, progress),
    halt,
    storedBytes: account.isFull ? account.state.storedBytes : null,
    line: forMs === next.inMs ? next.line : null,
  };
}

/**
 * Returns a function that reads the clock once for all the resting runs. Only if it has been set does each run get a
 * transaction, which moves its times. The rests go on, since they are timed by the worker's own clock.
 */
export function clockFollower(locker: RunLocker): (rests: ReadonlyMap<number, Rest>) => Promise<void> {
  let knownSteps = 0;
  let unmoved: number[] = [];
  return async (rests) => {
    await locker.clock.read(locker.db);
    if (locker.clock.steps !== knownSteps) [knownSteps, unmoved] = [locker.clock.steps, [...rests.keys()]];
    for (let moves = 0; moves < MOVES_PER_LOOK && unmoved.length; moves++) {
      const runId = unmoved.pop()!;
      try {
        await locker.transaction(runId, async () => {});
      } catch (error) {
        // Otherwise the run is gone or its task cannot be read, and it has no wait to keep.
        if (error instanceof StoreError && error.transient) return void unmoved.unshift(runId);
      }
      // The embedded store never yields by itself.
      await setImmediate();
    }
  };
}

/** The ids of the runs whose rests have ended early. `unfinished` was read after the rests began. */
export async function endedRests(
  sql: Sql,
  unfinished: readonly Run[],
  rests: ReadonlyMap<number, Rest>,
  workerId: string,
): Promise<number[]> {
  const halt = await haltOn(sql, { is_local: 0 }, workerId);
  const lasting: number[] = [];
  const full: { id: number; tenant: string; storedBytes: number }[] = [];
  for (const { id, tenant, tag } of unfinished) {
    const rest = rests.get(id);
    if (rest?.tag !== tag || rest.halt !== halt) continue;
    if (rest.storedBytes === null) lasting.push(id);
    else full.push({ id, tenant, storedBytes: rest.storedBytes });
  }
  const text = "SELECT name, state FROM tenants WHERE name IN (?)";
  const names = [...new Set(full.map(({ tenant }) => tenant))];
  const tenants = await allIn<{ name: string; state: string }>(sql, text, [], names);
  const stored = new Map(tenants.map(({ name, state }) => [name, stateOf(state).storedBytes]));
  for (const { id, tenant, storedBytes } of full) if ((stored.get(tenant) ?? 0) >= storedBytes) lasting.push(id);
  if (lasting.length === rests.size) return [];
  const ids = new Set(lasting);
  return [...rests.keys()].filter((id) => !ids.has(id));
}
