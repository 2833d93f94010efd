// One process's access to the queue of one run. Each claim and each settle is a single transaction on the run.
import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import { sourceOf } from "../../engine/archive/replay-policy.ts";
import type {
  Claim,
  ClaimRequest,
  CounterDelta,
  Frontier,
  FrontierOptions,
  Lease,
  SettleBatch,
  Stamps,
  StoredCookie,
} from "../../engine/ports/frontier.ts";
import { HEARTBEAT_MS } from "../../engine/ports/processes.ts";
import { isWorkable } from "../../engine/ports/run.ts";
import { stampsOf } from "../../engine/recrawl/stamps.ts";
import { prepareBase } from "../changes/catch-up.ts";
import { haltOn } from "../coordination/halts.ts";
import { livingProcesses } from "../coordination/processes.ts";
import type { RequestRow } from "../ledger/request-row.ts";
import { changeRun } from "../runs/change-run.ts";
import { type RunLocker, saveRun } from "../runs/lifecycle.ts";
import { nextWork, NO_WORK, restOf } from "../runs/rests.ts";
import { countsOf, isSmall } from "../runs/run-row.ts";
import { restWithinRuntime, spendRuntime } from "../runs/runtime.ts";
import { hasRunSlot } from "../tenancy/run-queue.ts";
import { calmedSince } from "../transaction/budgets.ts";
import type { RunTransaction } from "../transaction/run-transaction.ts";
import { claim } from "./claim/claim.ts";
import { rebook } from "./claim/rebook.ts";
import { grantTabs } from "./hosts/holders.ts";
import { RobotsCache } from "./hosts/robots.ts";
import { freeLeasesOfDead, freeLostLeases } from "./recover.ts";
import { storeCookies } from "./settle/cookies.ts";
import { KnownKeys } from "./settle/known-keys.ts";
import { settle } from "./settle/settle.ts";
import { RecentBodies } from "./settle/traps.ts";
import { ClaimLead, mayShareTransactions, type SmallRuns } from "./small-runs.ts";

const LINKING_PAGES_CHARS = 4 * 1024 * 1024;
/** With room for the cache's own entry. */
const sizeOfUrl = (url: string): number => url.length + 100;
/** Another run's settle may commit this long after it read the clock. */
const CALM_OVERLAP_MS = 1000;

/** What this process has received from the run so far. It advances only when a claim's answer has arrived. */
interface ClaimCursor {
  lease: number;
  origin: number;
  cookie: number;
  at: number;
  deadCheckedAt: number;
}

export class SqlFrontier implements Frontier {
  readonly #locker: RunLocker;
  readonly #smallRuns: SmallRuns;
  readonly #options: FrontierOptions & Required<Pick<FrontierOptions, "capMs">>;
  readonly #id = randomUUID();
  readonly #known = new KnownKeys();
  readonly #bodies = new RecentBodies();
  readonly #robots = new RobotsCache();
  readonly #linkingPages = new LRUCache<number, string>({ maxSize: LINKING_PAGES_CHARS, sizeCalculation: sizeOfUrl });
  /** The rows of the requests that this process has leased. */
  readonly #leasedRows = new Map<number, RequestRow>();
  /** The latest bookings of the leases that have been given a new slot. */
  readonly #rebooked = new Map<number, Lease["booking"]>();
  #cursor: ClaimCursor = { lease: 0, origin: 0, cookie: 0, at: 0, deadCheckedAt: 0 };
  /** Whether a claim may have committed leases whose answer never reached this process. */
  #mayHaveLostLeases = true;
  readonly #lead = new ClaimLead();
  /** Whether its next transaction may be shared with other runs. */
  #mayShare: boolean;
  #stamps: Stamps | undefined;
  /** Whether `prepareBase` has been done. A base written by an older release may not have computed its holding. */
  #hasBase: boolean;

  constructor(locker: RunLocker, smallRuns: SmallRuns, options: FrontierOptions) {
    this.#locker = locker;
    this.#smallRuns = smallRuns;
    this.#mayShare = options.run?.isSmall ?? false;
    this.#hasBase = options.run?.baseId === null;
    this.#options = { ...options, capMs: options.capMs ?? (() => 0) };
  }

  async claim(ask: ClaimRequest): Promise<Claim> {
    if (!this.#hasBase) await prepareBase(this.#locker, this.#options.runId);
    this.#hasBase = true;
    const mayHaveLostLeases = this.#mayHaveLostLeases;
    this.#mayHaveLostLeases = true;
    let [clockReadAt, lead] = [0, this.#lead];
    const { answer, cursor, rows } = await this.#transaction((tx) => {
      clockReadAt = this.#locker.clock.localTimeOf(tx.now);
      lead = this.#leadIn(tx);
      return this.#claim(tx, ask, mayHaveLostLeases);
    });
    this.#mayHaveLostLeases = false;
    this.#cursor = cursor;
    for (const row of rows) this.#leasedRows.set(row.id, row);
    for (const { id, delayMs, booking } of answer.rebooked ?? []) if (delayMs !== null) this.#rebooked.set(id, booking);
    // On a shared host a slot is soon missed, and a group is slower to come back.
    if (answer.grants.some(({ shared }) => shared)) this.#mayShare = false;

    const tookMs = performance.now() - clockReadAt;
    const booked = [...answer.grants.flatMap((grant) => grant.leases), ...(answer.rebooked ?? [])];
    for (const request of booked) if (request.delayMs !== null) request.delayMs -= tookMs;
    if (booked.length) lead.note(tookMs);
    answer.madeAt = clockReadAt;
    return answer;
  }

  async settle(given: SettleBatch): Promise<void> {
    const batch = this.#withLatestBookings(given);
    const { found, cookiesStored } = await this.#transaction(async (tx) => {
      const anyDepth = tx.task.scope.maxDepth === null;
      const knows = (key: string, depth: number): boolean => {
        const known = this.#known.depthOf(key);
        return known !== undefined && (anyDepth || known <= depth);
      };
      const settled = await settle(tx, batch, {
        ...this.#options,
        stamps: this.#stampsFor(tx),
        knows,
        bodies: this.#bodies,
        held: this.#leasedRows,
      });
      return { ...settled, cookiesStored: await storeCookies(tx, batch.cookies, this.#id, settled.superseded) };
    });
    // Another process's cookies were kept instead of ours, so have the next claim send them again.
    if (!cookiesStored) this.#cursor = { ...this.#cursor, cookie: 0 };
    for (const { lease } of batch.outcomes) {
      this.#leasedRows.delete(lease.id);
      this.#rebooked.delete(lease.id);
    }
    for (const { link, depth } of found) this.#known.set(link.key, depth);
  }

  /** So that a request which is given back unsent frees the slot that it has now. */
  #withLatestBookings(batch: SettleBatch): SettleBatch {
    if (!this.#rebooked.size) return batch;
    const outcomes = batch.outcomes.map((outcome) => {
      const { lease } = outcome;
      return this.#rebooked.has(lease.id)
        ? { ...outcome, lease: { ...lease, booking: this.#rebooked.get(lease.id) } }
        : outcome;
    });
    return { ...batch, outcomes };
  }

  async #transaction<T>(work: (tx: RunTransaction) => Promise<T>): Promise<T> {
    const { onCommit } = this.#options;
    if (!onCommit) return this.#lock(work);
    const [result, delta] = await this.#lock((tx) => withCounterDelta(tx, work));
    onCommit(delta);
    return result;
  }

  #lock<T>(work: (tx: RunTransaction) => Promise<T>): Promise<T> {
    const { runId, run } = this.#options;
    if (!run || !this.#mayShare) return this.#locker.transaction(runId, work);
    return this.#locker.inGroup(this.#smallRuns.groups, run, async (tx) => {
      const result = await work(tx);
      this.#mayShare = mayShareTransactions(tx);
      return result;
    });
  }

  #leadIn({ sql }: RunTransaction): ClaimLead {
    return sql.group ? this.#smallRuns.lead : this.#lead;
  }

  async #claim(
    tx: RunTransaction,
    ask: ClaimRequest,
    mayHaveLostLeases: boolean,
  ): Promise<{ answer: Claim; cursor: ClaimCursor; rows: RequestRow[] }> {
    const { processId } = this.#options;
    const offline = !sourceOf(tx.task).contactsSites;
    const capMs = offline ? (): number => 0 : this.#options.capMs;
    const { respectRobotsTxt } = tx.task.politeness;
    const before = this.#cursor;
    const late = [...ask.lanes.values()].flatMap((lane) => lane.late ?? []);

    // 1. Free the leases of claims whose answer was lost, and those of dead processes.
    const hasLeased = tx.progress.last.lease > 0;
    const checksForDead = Math.abs(tx.now - before.deadCheckedAt) >= HEARTBEAT_MS / 2;
    if (mayHaveLostLeases && hasLeased) await freeLostLeases(tx, processId, before.lease, ask);
    // The next steps' reads share this round trip.
    const [halt, alive, calmed] = await Promise.all([
      haltOn(tx.sql, tx.row, this.#options.workerId),
      ask.max > 0 || late.length ? livingProcesses(tx.sql) : new Set<string>(),
      ask.idle || offline ? [] : calmedSince(tx.sql, before.at - CALM_OVERLAP_MS),
      checksForDead && hasLeased && freeLeasesOfDead(tx, processId),
    ]);
    await tx.hosts.flush(respectRobotsTxt);

    if (ask.lacksProxy && checksForDead) tx.progress.lackedProxyAt = tx.now;

    // 2. Check that the run and this process may work, and count the time towards `max_runtime`.
    const hasTurn =
      isWorkable(tx.row.status) &&
      halt !== "paused" &&
      !tx.account.isFull &&
      (await hasRunSlot(tx.sql, tx.row, tx.account.quota));
    // In a crowd the leader leaves this to the workers, which saves each run a transaction.
    if (hasTurn && before.at === 0 && this.#options.run) await changeRun(tx, "assign", "");
    if (await spendRuntime(tx, { mayWork: hasTurn, joins: before.at === 0, processId }))
      await changeRun(tx, "fail", `it reached its max_runtime of ${tx.task.definition.max_runtime as string}`);
    const mayWork = hasTurn && !halt && isWorkable(tx.row.status);
    // The permits of a process that was declared dead are not counted, so it gets none until its heartbeat is back.
    const mayBook = mayWork && alive.has(processId);
    const wanted = mayBook && ask.max > 0;

    // 3. Book again for the requests that are late, lease new ones, and grant Chrome tabs.
    const booker = { processId, alive, capMs, leadMs: this.#leadIn(tx).ms };
    const rebooked =
      mayBook && late.length ? await rebook(tx, late, booker) : late.map((one) => ({ ...one, delayMs: null }));
    const { refusal } = this.#options;
    const context = { stamps: this.#stampsFor(tx), refusal, knowsScope: before.origin === tx.progress.last.origin };
    const grants = wanted
      ? await claim(tx, ask, { ...booker, linkingPages: this.#linkingPages, ...context }, this.#robots)
      : [];
    const tabs = ask.tabs ? await grantTabs(tx, processId, ask.tabs) : null;

    // 4. If nothing was leased, the run may be over. Save now, so that the answer has its new status and due times.
    if (!grants.some(({ leases }) => leases.length > 0)) await saveRun(tx);

    // 5. If there is nothing to do, find out for how long.
    const next = mayWork && !grants.length ? await nextWork(tx) : NO_WORK;
    const rest = ask.mayRest && !grants.length ? await restOf(tx, { next, halt, hasTurn }) : null;
    if (rest) restWithinRuntime(tx, rest, processId);

    // 6. Answer, adding the seed origins and cookies that are new to this process.
    const answer: Claim = {
      status: tx.row.status,
      halted: halt !== null,
      grants,
      ...(late.length > 0 && { rebooked }),
      tabs,
      calmed,
      idleMs: grants.length ? 0 : next.inMs,
      isExhausted: isSmall(tx.progress) && tx.hosts.areAllIdle(tx.progress.last.host, respectRobotsTxt),
      ...(rest && { rest }),
      ...(await this.#news(tx)),
    };
    const { lease, origin, cookie } = tx.progress.last;
    const rows = grants.flatMap(({ leases }) => leases.map(({ id }) => tx.requests.byId(id)!));
    return {
      answer,
      rows,
      cursor: { lease, origin, cookie, at: tx.now, deadCheckedAt: checksForDead ? tx.now : before.deadCheckedAt },
    };
  }

  #stampsFor({ task }: RunTransaction): Stamps {
    return (this.#stamps ??= this.#options.stamps ?? stampsOf(task));
  }

  async #news({ sql, row, progress }: RunTransaction): Promise<Pick<Claim, "seedOrigins" | "cookies">> {
    const { origin, cookie } = this.#cursor;
    const newOrigins = "SELECT origin FROM seed_origins WHERE run_id = ? AND seq > ?";
    const origins =
      progress.last.origin > origin ? await sql.all<{ origin: string }>(newOrigins, [row.id, origin]) : [];
    const text = "SELECT id, cookie FROM cookies WHERE run_id = ? AND seq > ? AND writer <> ? ORDER BY seq";
    const cookies = progress.last.cookie > cookie ? await sql.all<StoredCookie>(text, [row.id, cookie, this.#id]) : [];
    return { seedOrigins: origins.map((seed) => seed.origin), cookies };
  }
}

/** Does the work, and also returns how much it added to the run's counters. */
async function withCounterDelta<T>(
  tx: RunTransaction,
  work: (tx: RunTransaction) => Promise<T>,
): Promise<[T, CounterDelta]> {
  const before = countsOf(tx.progress);
  const result = await work(tx);
  const after = countsOf(tx.progress);
  const deadLetters = Object.entries(after.failed)
    .map(([reason, count]) => ({ reason, count: count - (before.failed[reason] ?? 0) }))
    .filter(({ count }) => count > 0);
  return [result, { items: after.items - before.items, retries: tx.requests.retries, deadLetters }];
}
