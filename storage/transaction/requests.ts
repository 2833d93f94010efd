// Invariant: every change of a request's state goes through this class, which keeps the run's tally and its
// hosts' counts in step with the rows.
import type { RequestState } from "../../engine/ports/ledger.ts";
import { MissingKeyError } from "../../engine/ports/errors.ts";
import type { Link } from "../../spider/request.ts";
import { hostOf } from "../../spider/url.ts";
import {
  bytesOf,
  hopOf,
  isCounted,
  isOpen,
  keyOf,
  newRow,
  NOT_INTERNAL,
  REQUESTS,
  type RequestRow,
} from "../ledger/request-row.ts";
import { closedTurn, turnOf } from "../ledger/request-turn.ts";
import type { Progress } from "../runs/run-row.ts";
import { allIn, listsOf, type Param, type Sql } from "../sql/database.ts";
import { ROW_BYTES } from "../tenancy/account.ts";
import type { RunHost, RunHosts } from "./run-hosts.ts";
import { KINDS } from "../../engine/request/kinds.ts";

type ClosedState = "done" | "redirected" | "skipped" | "dead";
const MAX_DETAIL_LENGTH = 1000;

interface RequestsContext {
  sql: Sql;
  runId: number;
  progress: Progress;
  hosts: RunHosts;
  depthFirst: boolean;
  /** The states that the store's watcher wants to hear of. */
  watched: readonly RequestState[];
  now: number;
}

/** The requests that one transaction has read or made. */
export class Requests {
  /** The ids of those that have become dead letters, if the run keeps a log of them. */
  readonly died: number[] = [];
  /** The ids of those that have come to a watched state. */
  readonly lost: number[] = [];
  /** How many have been set to wait for another attempt. */
  retries = 0;
  readonly #context: RequestsContext;
  readonly #byId = new Map<number, RequestRow>();
  readonly #byKey = new Map<string, RequestRow>();
  /** Those of them that are not in `#byKey` have no row. */
  readonly #soughtKeys = new Set<string>();
  readonly #added = new Set<RequestRow>();
  readonly #changed = new Set<RequestRow>();
  /** Rows of which only the lease and `reserved` are to be written. */
  #leased: RequestRow[] = [];
  #token: number | undefined;

  constructor(context: RequestsContext) {
    this.#context = context;
  }

  byId(id: number): RequestRow | undefined {
    return this.#byId.get(id);
  }

  byKey(key: string): RequestRow | undefined {
    return this.#byKey.get(key);
  }

  /**
   * `held` has the rows as they were leased. Only depth and parent can change during a lease, so only those are read.
   */
  async loadIds(ids: number[], held: ReadonlyMap<number, RequestRow> = new Map()): Promise<void> {
    const { sql, runId } = this.#context;
    const where = "FROM requests WHERE run_id = ? AND id IN (?)";
    const paths = await allIn<Pick<RequestRow, "id" | "lease" | "depth" | "parent_id">>(
      sql,
      `SELECT id, lease, depth, parent_id ${where}`,
      [runId],
      ids.filter((id) => held.has(id)),
    );
    const rows: RequestRow[] = [];
    for (const { id, lease, depth, parent_id } of paths) {
      const row = held.get(id);
      if (row?.lease === lease) rows.push({ ...row, depth, parent_id });
    }
    await this.adopt(rows);
    await this.adopt(
      await allIn(
        sql,
        `SELECT * ${where}`,
        [runId],
        ids.filter((id) => !this.#byId.has(id)),
      ),
    );
  }

  async loadKeys(keys: Iterable<string>): Promise<void> {
    const { sql, runId } = this.#context;
    const missing = [...new Set(keys)].filter((key) => !this.#byKey.has(key) && !this.#soughtKeys.has(key));
    if (!missing.length) return;
    const text = `SELECT * FROM requests ${sql.dialect.useIndex("requests_by_key")} WHERE run_id = ? AND request_key IN (?)`;
    await this.adopt(await allIn(sql, text, [runId], bytesOf(missing)));
    for (const key of missing) this.#soughtKeys.add(key);
  }

  /** The start of a query on the index by state, host and turn. Its first parameter is the run's id. */
  get byTurn(): string {
    return `FROM requests ${this.#context.sql.dialect.useIndex("requests_by_turn")} WHERE run_id = ?`;
  }

  /**
   * Adds rows to the transaction and loads the hosts of the open ones. A row that is already here keeps its changes.
   */
  async adopt(rows: RequestRow[]): Promise<RequestRow[]> {
    await this.#context.hosts.loadIds(rows.filter((row) => row.host_id !== 0).map((row) => row.host_id));
    return rows.map((row) => this.#byId.get(row.id) ?? this.#keep(row, keyOf(row)));
  }

  /** A new row, which must be queued or closed next. */
  create(link: Link, parentId: number | null, depth: number): RequestRow {
    const { runId, progress, now } = this.#context;
    const row = newRow(link, { runId, id: ++progress.last.request, parentId, depth, now });
    progress.storedBytes += ROW_BYTES.request + row.url.length + (row.extras ? Buffer.byteLength(row.extras) : 0);
    this.#count(row, 1);
    this.#added.add(row);
    return this.#keep(row, link.key);
  }

  /** Its host must have been loaded by name, unless the row is open and stays on the same one. */
  queue(row: RequestRow, host = this.hostFor(hopOf(row)?.link.url ?? row.url)): void {
    const turn = turnOf(row, this.#context.depthFirst);
    const [reason, detail] = isOpen(row.state) ? [row.reason, row.detail] : [null, null];
    if (host.state.spentUntil && isCounted(row)) host.state.spentUntil = undefined;
    this.#change(row, { state: "queued", reason, detail, host_id: host.id, turn, owner: null, lease: null });
  }

  /** The leases of one transaction share a token, so that one statement can write them all. */
  lease(row: RequestRow, owner: string): number {
    if (row.lacksKey) throw new MissingKeyError(Boolean(this.#context.sql.vault));
    const token = (this.#token ??= ++this.#context.progress.last.lease);
    const untouched = !this.#added.has(row) && !this.#changed.has(row);
    this.#change(row, { state: "leased", owner, lease: token });
    // In a group, the updates of all its runs are one statement already.
    if (untouched && row.reserved === 1 && !this.#context.sql.group) {
      this.#changed.delete(row);
      this.#leased.push(row);
    }
    return token;
  }

  wait(row: RequestRow, dueAt: number, reason: string, detail: string): void {
    const { state } = this.#context.hosts.byId(row.host_id);
    if (row.kind !== "health") this.retries += 1;
    state.retryAt = state.waiting > 0 ? Math.min(state.retryAt, dueAt) : dueAt;
    this.#change(row, { state: "waiting", turn: dueAt, reason, detail: tidy(detail), owner: null, lease: null });
  }

  close(row: RequestRow, state: ClosedState, reason: string | null = null, detail: string | null = null): void {
    const turn = closedTurn(reason);
    if (state === "dead" && this.#context.progress.deadLetters !== undefined) this.died.push(row.id);
    if (this.#context.watched.includes(state) && !KINDS[row.kind].internal) this.lost.push(row.id);
    this.#change(row, { state, reason, detail: detail && tidy(detail), host_id: 0, turn, owner: null, lease: null });
  }

  /** Notes a change that is not one of state. */
  touch(row: RequestRow): void {
    if (!this.#added.has(row)) this.#changed.add(row);
  }

  /**
   * Closes, in one statement, the queued and waiting requests that fit `condition`, except internal ones. Rows that
   * were loaded before are stale afterwards, so call it last in a transaction.
   */
  async closeAll(
    condition: string,
    params: Param[],
    state: ClosedState,
    reason: string,
    detail: string | null,
  ): Promise<void> {
    const { sql, runId, progress, hosts, now } = this.#context;
    await this.flush();
    const where = `run_id = ? AND state IN ('queued', 'waiting') AND ${NOT_INTERNAL} AND ${condition}`;
    const table = `requests ${sql.dialect.useIndex("requests_by_turn")}`;
    const groups = await sql.all<{ state: "queued" | "waiting"; host_id: number; total: number }>(
      `SELECT state, host_id, COUNT(*) AS total FROM ${table} WHERE ${where} GROUP BY state, host_id`,
      [runId, ...params],
    );
    const isLogged = state === "dead" && progress.deadLetters !== undefined;
    const isWatched = this.#context.watched.includes(state);
    if (isLogged || isWatched) {
      const closing = await sql.all<{ id: number }>(`SELECT id FROM ${table} WHERE ${where}`, [runId, ...params]);
      for (const { id } of closing) {
        if (isLogged) this.died.push(id);
        if (isWatched) this.lost.push(id);
      }
    }
    await sql.run(
      `UPDATE ${table} SET state = ?, reason = ?, detail = ?, host_id = 0, turn = ?, updated_at = ? WHERE ${where}`,
      [state, reason, detail && tidy(detail), closedTurn(reason), now, runId, ...params],
    );
    await hosts.loadIds(groups.map((group) => group.host_id));
    for (const group of groups) {
      hosts.byId(group.host_id).state[group.state] -= group.total;
      addTo(progress.tally, group.state, null, -group.total);
      addTo(progress.tally, state, reason, group.total);
    }
  }

  hostFor(url: string): RunHost {
    const { hosts, progress, now } = this.#context;
    const name = hostOf(url);
    return hosts.find(name) ?? hosts.create(++progress.last.host, name, url.startsWith("https:"), now);
  }

  async flush(): Promise<void> {
    const { sql, runId, now } = this.#context;
    const leased = this.#leased.filter((row) => !this.#changed.has(row));
    for (const part of listsOf(leased)) {
      await sql.execute(
        `UPDATE requests SET state = 'leased', owner = ?, lease = ?, reserved = 1, updated_at = ?
         WHERE run_id = ? AND id IN (?)`,
        [part[0]!.owner, part[0]!.lease, now, runId, part.map(({ id }) => id)],
      );
    }
    await sql.insert(REQUESTS, [...this.#added]);
    await sql.update(REQUESTS, [...this.#changed]);
    this.#leased = [];
    this.#added.clear();
    this.#changed.clear();
  }

  #change(row: RequestRow, changes: Partial<RequestRow>): void {
    this.#count(row, -1);
    Object.assign(row, changes);
    row.updated_at = this.#context.now;
    this.#count(row, 1);
    this.touch(row);
  }

  #count({ kind, state, reason, host_id }: RequestRow, step: number): void {
    if (!KINDS[kind].internal) addTo(this.#context.progress.tally, state, reason, step);
    if (!isOpen(state)) return;
    const host = this.#context.hosts.byId(host_id);
    host.state[state] += step;
    if (kind === "robots" && state === "queued") host.state.robotsQueued += step;
  }

  #keep(row: RequestRow, key: string): RequestRow {
    this.#byId.set(row.id, row);
    this.#byKey.set(key, row);
    return row;
  }
}

function addTo(tally: Progress["tally"], state: RequestState, reason: string | null, step: number): void {
  const key = reason === null || isOpen(state) ? state : `${state}:${reason}`;
  tally[key] = (tally[key] ?? 0) + step;
}

/** Details quote text from sites and are printed on terminals, so control characters are removed. */
function tidy(detail: string): string {
  return Buffer.from(detail.slice(0, MAX_DETAIL_LENGTH).replace(/\p{Cc}+/gu, " ")).toString();
}
