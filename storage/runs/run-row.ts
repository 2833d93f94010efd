// A run's row, and the shape of the JSON in its `progress` column. Its keys are stored, so they cannot be renamed.
import type { MendOutcome } from "../../engine/ports/proposals.ts";
import type { Downtime } from "../../engine/politeness/outage.ts";
import { StateError } from "../../engine/ports/errors.ts";
import type { IntakeState } from "../../engine/ports/intakes.ts";
import { type Counts, type Fill, type Run, type RunStatus, totalOf } from "../../engine/ports/run.ts";
import type { AccountState } from "../../engine/request/accounts.ts";
import { firstRows, type Sql } from "../sql/database.ts";

export interface RunRow {
  id: number;
  tenant: string;
  task_id: number;
  task: string;
  version: number;
  is_local: number;
  trusted: number;
  status: RunStatus;
  seeded: number;
  /** Counts the changes to the run's definition. */
  revision: number;
  /** A Progress, as JSON. */
  progress: string;
  created_at: number;
  finished_at: number | null;
  turn: number;
  /** Rises with every write of the row, and is no earlier than the store's time at that write. */
  changed_at: number;
}

/** The counters of a run. They change only under the lock on its row, so they are exact. */
export interface Progress {
  /** Requests by `state`, or by `state:reason` once closed with one. Internal requests are left out. */
  tally: Record<string, number>;
  fills: Fill[];
  /** Pages started, towards `max_pages`. */
  reserved: number;
  discovery?: Run["discovery"];
  itemBytes: number;
  /** The run's size towards its tenant's quota, and how much of that has been added to the tenant's row. */
  storedBytes: number;
  postedBytes: number;
  /** Pages started that have not yet been added to the tenant's row. */
  unposted: DayCount;
  heldTo: Run["heldTo"];
  /** The state of the task's `limits`. */
  fullAt: number[];
  /**
   * For a task with a login: the number of logins, the logins since a page was last read, and the latest one's request.
   * `renewAt` is set where its token has a known lifetime.
   */
  session: {
    open: boolean;
    number: number;
    fruitless: number;
    requestId: number;
    renewAt?: number;
    accounts?: AccountState;
  };
  /** When a worker last said that it has no proxy. */
  lackedProxyAt: number;
  network?: NetworkHealth;
  /** The store's time at its last transaction, to the second. It shows when the clock has been set back. */
  seenAt?: number;
  /** The run's base: the task's last successful run when this one began. Changes and checks compare with it. */
  baseId?: number;
  /** How many of its items are in the index by key. */
  indexed?: number;
  /** How many page hashes it has stored to detect traps. */
  footprints?: number;
  duplicates?: Run["duplicates"];
  /** Sitemaps started, where there is a `max_pages`. */
  sitemaps?: number;
  holding?: Holding;
  matching?: Matching;
  /** Only a standing run has these. */
  intakes?: IntakeState[];
  lastUnreadable?: number;
  /** On a re-extraction: the run whose archive it reads. */
  archiveRunId?: number;
  /** On a re-extraction: whether the task's earlier archives answer what that one lacks. */
  readsEarlierArchives?: boolean;
  /** On a re-extraction: whether the site may have had pages that no link in the archive leads to. */
  partial?: boolean;
  /** The length of its log of dead letters, which only a run with a sink for them keeps. */
  deadLetters?: number;
  /**
   * Towards `max_runtime`: how long it has worked, and until when that is counted. `at` is null while it may not work.
   * `rests` says, for each process that has it at rest, how long after `at` that rest ends.
   */
  worked?: { ms: number; at: number | null; over?: boolean; rests?: Record<string, number> };
  /** How often its hosts were made due again, which ends a rest. */
  wakes?: number;
  retry?: Run["retry"];
  failure?: Run["failure"];
  failedChecks?: Run["failedChecks"];
  /** What the search for mended rules came to, once it has failed its checks. */
  mending?: MendOutcome;
  accepted?: boolean;
  /** What later runs' checks compare with, where that is not `fills`. */
  usualFills?: Run["fills"];
  /** The part of `fills` that pages in doubt gave. */
  fillsInDoubt?: Run["fills"];
  /** Set while it has no request left, and only the program that watches it keeps it from ending. */
  heldOpen?: boolean;
  /** Whether any page has ended in doubt, having gone empty since the base. */
  doubted?: boolean;
  /** Only if the task has notifications: whether the run has started, and how many of its notices are unsent. */
  notices?: { started: boolean; open: number };
  /** The last number given out, of each kind. */
  last: {
    request: number;
    item: number;
    host: number;
    lease: number;
    event: number;
    origin: number;
    cookie: number;
    response: number;
  };
}

/** The progress of computing what a run holds back: the base's pages and items that it may have missed. */
export interface Holding {
  /** The `endingOf` the run for which this was computed. A run that is retried ends again. */
  ending: string;
  phase: "clear" | "doubts" | "own" | "inherited" | "index" | "spread" | "moved" | "moved_held" | "done";
  /** The last row that the phase has dealt with. */
  after: number;
  /** Whether it is unknown which pages the pages in doubt led to. Every page that was not reached is then held. */
  blind: boolean;
  pages: number;
  items: number;
  sizeBytes: number;
  /** The held items whose keys the run lacks, by why they are held. */
  reasons?: Record<string, number>;
  /** The rules whose items may have moved to a page in doubt. */
  movable?: string[];
  /** Whether such a page has failed, and not only gone empty. */
  listFailed?: boolean;
  /** How many of the base's items are removed, if they were gone through. */
  removed?: number;
}

/** The progress of matching items whose keys have changed. Runs begun in format 1 have none, and are not matched. */
export interface Matching {
  /** The items of the log that have been matched. */
  items: number;
  /** The base's items, its own and then its held ones, that have been looked through for orphans. */
  listed: number;
  /** What is left to do once the run has succeeded: the last signature that was merged, then the last held item. */
  end?: { ending: string; merged: string | null; carried: number };
}

/** What a run knows of all its hosts together. */
export interface NetworkHealth {
  answeredLease: number;
  /** The ids of a few hosts that have answered, and can be asked whether the network works. */
  witnesses: number[];
  outages: number;
  /** Since the last answer: the first host to fail, whether others have, and whether any is known or found down. */
  silence?: { firstId: number; several: boolean; known: boolean; confirmed: boolean };
  /** Set while all hosts are down. */
  downtime?: Downtime;
}

/** Pages started on one UTC day, which is counted from 1970. */
export interface DayCount {
  day: number;
  pages: number;
}

export function newProgress(): Progress {
  const last = { request: 0, item: 0, host: 0, lease: 0, event: 0, origin: 0, cookie: 0, response: 0 };
  const session = { open: false, number: 0, fruitless: 0, requestId: 0 };
  const usage = { storedBytes: 0, postedBytes: 0, unposted: { day: 0, pages: 0 }, heldTo: {} };
  return { tally: {}, fills: [], reserved: 0, itemBytes: 0, ...usage, fullAt: [], session, lackedProxyAt: 0, last };
}

export function countsOf({ tally, last }: Progress): Counts {
  const [failed, skipped] = [byReason(tally, "dead:"), byReason(tally, "skipped:")];
  return {
    pagesDone: doneCount(tally),
    pagesUnchanged: tally["done:unchanged"] ?? 0,
    pagesFailed: totalOf(failed),
    pagesQueued: openCount(tally),
    pagesSkipped: totalOf(skipped),
    pagesRedirected: tally.redirected ?? 0,
    items: last.item,
    failed,
    skipped,
  };
}

/** The commonest first. */
function byReason(tally: Progress["tally"], prefix: string): Record<string, number> {
  const counts: [string, number][] = [];
  for (const key in tally)
    if (key.startsWith(prefix) && tally[key]! > 0) counts.push([key.slice(prefix.length), tally[key]!]);
  return counts.length ? Object.fromEntries(counts.sort((a, b) => b[1] - a[1])) : {};
}

function doneCount(tally: Progress["tally"]): number {
  return (tally.done ?? 0) + (tally["done:unchanged"] ?? 0);
}

/** Whether any page was read, even if it was empty, or was skipped as already stored. */
export function hasPages({ tally }: Progress): boolean {
  return doneCount(tally) > 0 || Boolean(tally["skipped:already_stored"] || tally["dead:empty_page"]);
}

export function openCount({ queued = 0, waiting = 0, leased = 0 }: Progress["tally"]): number {
  return queued + waiting + leased;
}

/** Before it has started this many pages, a run has not shown that one worker is too few for it. */
const SMALL_RUN_PAGES = 16;

export function isSmall({ reserved }: Progress): boolean {
  return reserved < SMALL_RUN_PAGES;
}

export function runOf(row: RunRow, progress = JSON.parse(row.progress) as Progress): Run {
  return {
    id: row.id,
    tenant: row.tenant,
    task: row.task,
    version: row.version,
    status: row.status,
    local: row.is_local === 1,
    trusted: row.trusted === 1,
    seeded: row.seeded === 1,
    turn: row.turn,
    tag: tagOf(row, progress),
    isSmall: isSmall(progress),
    heldTo: progress.heldTo,
    archiveRunId: progress.archiveRunId ?? null,
    archiveEntries: progress.last.response,
    createdAt: row.created_at,
    finishedAt: row.finished_at,
    retry: progress.retry ?? 0,
    failure: progress.failure ?? "",
    failedChecks: progress.failedChecks ?? [],
    accepted: progress.accepted ?? false,
    held: (progress.holding?.phase === "done" && progress.holding.reasons) || {},
    counts: countsOf(progress),
    fills: progress.fills,
    baseId: progress.baseId ?? null,
    ...(progress.discovery && { discovery: progress.discovery }),
    ...(progress.duplicates && { duplicates: progress.duplicates }),
    ...(progress.intakes && { intakes: progress.intakes }),
  };
}

/** A change of status adds an event, and so shows in `last`. */
export function tagOf({ revision }: RunRow, { last, tally, wakes = 0 }: Progress): string {
  const { queued = 0, waiting = 0, leased = 0 } = tally;
  return [revision, wakes, last.event, last.request, last.lease, queued, waiting, leased].join();
}

export async function getRun(sql: Sql, runId: number | null, lock = ""): Promise<Run | null> {
  if (runId === null) return null;
  const [row] = await sql.all<RunRow>(`SELECT * FROM runs WHERE id = ? ${lock}`, [runId]);
  return row ? runOf(row) : null;
}

/** Whether the run has reached its end, and failed only its checks. */
export function isAcceptable(status: Run["status"], { failedChecks, tally }: Progress): boolean {
  return status === "FAILED" && Boolean(failedChecks?.length) && openCount(tally) === 0;
}

export interface LoadedRun {
  row: RunRow;
  progress: Progress;
}

export async function findRun(sql: Sql, runId: number): Promise<LoadedRun | null> {
  const [row] = await sql.all<RunRow>("SELECT * FROM runs WHERE id = ?", [runId]);
  return row ? { row, progress: JSON.parse(row.progress) as Progress } : null;
}

/** The last successful run before this one, or null if there was none. Throws a StateError if it has been pruned. */
export async function baseOf(sql: Sql, { row, progress: { baseId } }: LoadedRun): Promise<LoadedRun | null> {
  if (!baseId) return null;
  const base = await findRun(sql, baseId);
  if (!base) throw new StateError(`cannot tell the changes of run ${row.id}: run ${baseId} before it has been pruned`);
  return base;
}

export function endingOf({ row, progress }: LoadedRun): string {
  return `${row.finished_at}/${progress.last.lease}`;
}

export async function lastSuccess(sql: Sql, taskId: number): Promise<number | undefined> {
  const text = `SELECT id FROM runs ${sql.dialect.useIndex("runs_by_task")}
    WHERE task_id = ? AND status = 'SUCCEEDED' ORDER BY id DESC LIMIT 1`;
  return (await firstRows<{ id: number }>(sql, text, [taskId], (a, b) => b.id - a.id))[0]?.id;
}
