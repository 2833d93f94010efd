// Invariant: a host's `due_at` is never later than the first moment at which a claim could get a request from it,
// and null when only a settle can change that. Claims go by this index alone, so a backlog costs them nothing.
// Hosts that wait for their domain's budget are the exception: they come due one after another.
import type { TrapScores } from "../../engine/crawl/trap-scores.ts";
import { type Breaker, CLOSED } from "../../engine/politeness/breaker.ts";
import { HORIZON_MS } from "../../engine/politeness/budget.ts";
import type { Downtime } from "../../engine/politeness/outage.ts";
import type { HostWaitReason } from "../../engine/ports/reasons.ts";
import { allIn, firstRows, type Sql, type Table } from "../sql/database.ts";

export interface RunHostRow {
  run_id: number;
  id: number;
  host: string;
  due_at: number | null;
  /** A HostState, as JSON. */
  state: string;
}

export const RUN_HOSTS: Table<RunHostRow> = {
  name: "run_hosts",
  key: ["run_id", "id"],
  fixed: ["host"],
  mutable: ["due_at", "state"],
};

export interface HostState {
  /** Its open requests by state, and how many of the queued ones are for a robots.txt. */
  queued: number;
  waiting: number;
  leased: number;
  robotsQueued: number;
  /** No waiting request is due before this. */
  retryAt: number;
  /** What the budget said at the last claim: no slot can be booked before this, and why. */
  notBefore: number;
  heldBy: HostWaitReason | null;
  /** Its queued requests are all new pages, and the tenant has none left until then. */
  spentUntil?: number;
  /** When a claim last left it with no free permit. */
  filledAt?: number;
  lastSlotAt: number;
  breaker: Breaker;
  health?: HostHealth;
  /** Requests that it has answered without pushing back. */
  served: number;
  robots: { asked: boolean; fetchedAt: number | null; hasRules: boolean; crawlDelayMs: number };
  secure: boolean;
  traps?: TrapScores;
  /** How it has answered POSTs: itself, or at least once by a redirect. */
  postAnswers?: "direct" | "redirect";
  /** It gets one request at a time, until a POST and its redirects are through. */
  serial?: true;
  /** The request that made the last POST, if no other request was leased then. */
  lastPostId?: number;
}

/** What a run knows of one host's outages. */
export interface HostHealth {
  /** The highest lease token that it has answered. */
  answeredLease?: number;
  /** The last page that it served to a GET, which health checks ask for. */
  lastPage?: string;
  inBase?: "pages" | "answers" | "nothing";
  downtime?: Downtime;
  down?: boolean;
  givenUp?: boolean;
  outages?: number;
  /** The health check under way. It is needless once a later lease is answered: by this host if `own`, else by any. */
  check?: { after: number; own: boolean };
}

/** One host, as one run sees it. */
export interface RunHost {
  id: number;
  name: string;
  state: HostState;
}

/** Whether the host's requests must wait for its robots.txt. */
export function isGated(state: HostState, respectRobots: boolean): boolean {
  return respectRobots && state.robots.fetchedAt === null;
}

function dueAt(state: HostState, respectRobots: boolean): number | null {
  const { restUntil } = state.breaker;
  if ((restUntil !== null || state.serial) && state.leased > 0) return null;
  const blocked = isGated(state, respectRobots) && state.robots.asked;
  const ready = blocked ? state.robotsQueued : state.queued;
  if (ready === 0 && state.waiting === 0) return null;
  const never = Number.POSITIVE_INFINITY;
  const workAt = Math.min(ready > 0 ? (state.spentUntil ?? 0) : never, state.waiting > 0 ? state.retryAt : never);
  return Math.max(workAt, restUntil ?? 0, state.notBefore);
}

/** The hosts that one transaction has read. They are changed in place, and written back where they differ. */
export class RunHosts {
  readonly #sql: Sql;
  readonly #runId: number;
  readonly #byId = new Map<number, RunHost>();
  readonly #byName = new Map<string, RunHost>();
  /** Those of them that are not in `#byName` have no row. */
  readonly #soughtNames = new Set<string>();
  readonly #stored = new Map<number, RunHostRow>();

  constructor(sql: Sql, runId: number) {
    this.#sql = sql;
    this.#runId = runId;
  }

  byId(id: number): RunHost {
    const host = this.#byId.get(id);
    if (!host) throw new Error(`host ${id} of run ${this.#runId} was not loaded`);
    return host;
  }

  find(name: string): RunHost | undefined {
    return this.#byName.get(name);
  }

  create(id: number, name: string, secure: boolean, now: number): RunHost {
    const robots = { asked: false, fetchedAt: null, hasRules: false, crawlDelayMs: 0 };
    const counts = { queued: 0, waiting: 0, leased: 0, robotsQueued: 0, served: 0 };
    const times = { retryAt: 0, notBefore: now, lastSlotAt: 0 };
    return this.#keep({ id, name, state: { ...counts, ...times, heldBy: null, breaker: CLOSED, robots, secure } });
  }

  async loadIds(ids: Iterable<number>): Promise<void> {
    const missing = [...new Set(ids)].filter((id) => !this.#byId.has(id));
    if (!missing.length) return;
    this.#adopt(
      await allIn(this.#sql, "SELECT * FROM run_hosts WHERE run_id = ? AND id IN (?)", [this.#runId], missing),
    );
  }

  async loadNames(names: Iterable<string>): Promise<void> {
    const missing = [...new Set(names)].filter((name) => !this.#byName.has(name) && !this.#soughtNames.has(name));
    if (!missing.length) return;
    const text = `SELECT * FROM run_hosts ${this.#sql.dialect.useIndex("run_hosts_by_name")} WHERE run_id = ? AND host IN (?)`;
    this.#adopt(await allIn(this.#sql, text, [this.#runId], missing));
    for (const name of missing) this.#soughtNames.add(name);
  }

  /**
   * Returns the due hosts that are not in `skip`. If there are more than `limit`, a quarter are those that have been
   * due longest, so that none starves. The rest became due last, and so are likely to have a connection open.
   */
  async loadDue(now: number, limit: number, skip: Set<string>): Promise<RunHost[]> {
    const due = async (until: number, order: string, count: number): Promise<RunHostRow[]> => {
      const rows = await firstRows<RunHostRow>(
        this.#sql,
        `SELECT * FROM run_hosts ${this.#sql.dialect.useIndex("run_hosts_by_due")}
         WHERE run_id = ? AND due_at <= ? ORDER BY due_at ${order} LIMIT ?`,
        [this.#runId, until, count + skip.size],
        (a, b) => (order === "ASC" ? 1 : -1) * (a.due_at! - b.due_at!),
      );
      return rows.filter((row) => !skip.has(row.host)).slice(0, count);
    };
    const share = Math.ceil(limit / 4);
    const oldest = await due(now, "ASC", share);
    if (oldest.length < share || share === limit) return this.#adopt(oldest);
    const hosts = new Set(this.#adopt([...oldest, ...(await due(now - HORIZON_MS, "DESC", limit - share))]));
    return hosts.size === limit ? [...hosts] : this.#adopt(await due(now, "ASC", limit));
  }

  /** Whether it has all the run's `total` hosts, and only a settle can make one of them due. */
  areAllIdle(total: number, respectRobots: boolean): boolean {
    const hosts = [...this.#byId.values()];
    return hosts.length === total && hosts.every(({ state }) => dueAt(state, respectRobots) === null);
  }

  async flush(respectRobots: boolean): Promise<void> {
    const [added, changed]: [RunHostRow[], RunHostRow[]] = [[], []];
    for (const { id, name, state } of this.#byId.values()) {
      const row = {
        run_id: this.#runId,
        id,
        host: name,
        due_at: dueAt(state, respectRobots),
        state: JSON.stringify(state),
      };
      const stored = this.#stored.get(id);
      if (stored?.state === row.state && stored.due_at === row.due_at) continue;
      (stored ? changed : added).push(row);
      this.#stored.set(id, row);
    }
    await this.#sql.insert(RUN_HOSTS, added);
    await this.#sql.update(RUN_HOSTS, changed);
  }

  #adopt(rows: RunHostRow[]): RunHost[] {
    return rows.map((row) => {
      const known = this.#byId.get(row.id);
      if (known) return known;
      this.#stored.set(row.id, row);
      return this.#keep({ id: row.id, name: row.host, state: JSON.parse(row.state) as HostState });
    });
  }

  #keep(host: RunHost): RunHost {
    this.#byId.set(host.id, host);
    this.#byName.set(host.name, host);
    return host;
  }
}
