import type { JsonObject } from "../../spider/json.ts";
import type { Link } from "../../spider/request.ts";
import type { Task } from "../../spider/task/task.ts";
import type { HostList, HostQuery } from "./ledger.ts";
import type { Rest } from "./rests.ts";
import type { Run, RunChange, RunEvent } from "./run.ts";
import type { ReadOptions, TaskRef } from "./tasks.ts";
import type { Cursor } from "./cursor.ts";
import type { Wait } from "./reasons.ts";

export interface StartOptions {
  local: boolean;
  once?: NewMark;
  /** Makes the run a re-extraction of this run's archive. */
  archiveRunId?: number;
  /** Which retry of a failed run it is. */
  retry?: number;
  /** For its first event. */
  why?: string;
  /** All the task's seeds. The run is then created with them, unless its tenant has no room. */
  seeds?: Link[] | null;
  /** Gives the run of an untrusted version what no version may hold. */
  lend?: (definition: JsonObject) => JsonObject;
}

export interface SurveyOptions {
  /** The runs that ended after `since` (by default now) or this long before it are included, up to a thousand. */
  endedWithinMs: number;
  since?: number;
  /** So many of the last to end are included, however long ago. */
  lastEnded: number;
}

export interface RunSurvey {
  /** By the store's clock. */
  at: number;
  runs: Run[];
}

/** The states in which a request has ended without giving its page. */
export type LostState = "dead" | "skipped";

/** A program that follows the runs that it works on. It sees only the transactions of the store that it was given to. */
export interface RunWatcher {
  states: LostState[];
  /** Called after a commit, with the requests that have come to one of `states`. */
  onLost(runId: number, ids: number[]): void;
  /** Asked of a run with no request left, inside the transaction that would end it. Every later one asks again. */
  mayEnd(run: Run): boolean;
}

export interface Runs {
  /**
   * Starts a run of the latest version. While the task has a run that is neither over nor cancelled, that one is the answer.
   * With `once`, a mark of that name is set in the same transaction, and a repeat returns the same run.
   */
  start(ref: TaskRef, options: StartOptions): Promise<{ run: Run; created: boolean }>;
  get(runId: number): Promise<Run | null>;
  latest(ref: TaskRef): Promise<Run | null>;
  /** A task's runs, the newest first, from below the id `after`; 0 starts at the newest. */
  list(ref: TaskRef, page: Cursor): Promise<Run[]>;
  /**
   * Of all tenants, the oldest first. It reads only the runs that have changed since the last call. The others are the
   * same objects again, and so is the list if none has changed. So the caller must change neither.
   */
  unfinished(): Promise<readonly Run[]>;
  /** Which of a worker's rests have ended early, by the ids of their runs. It takes a few statements for any number. */
  endedRests(rests: ReadonlyMap<number, Rest>, workerId: string): Promise<number[]>;
  /** A tenant's unfinished runs, and those that ended lately. Its cost does not grow with the older ones. */
  survey(tenant: string, options: SurveyOptions): Promise<RunSurvey>;
  /** The version that the run started with, and whatever `revise` has changed since. */
  definition(runId: number, options?: ReadOptions): Promise<JsonObject>;
  /** Workers take the new politeness settings with their next claim. */
  revise(runId: number, definition: JsonObject): Promise<void>;
  /** Points the SQL views of each task at its run. */
  publishViews(publications: { run: Run; task: Task }[]): Promise<void>;
  /** The latest runs of the server's tasks that have started, where the task has no view or one of an earlier run. */
  aheadOfViews(): Promise<Run[]>;
  /**
   * Adds requests at depth 0, unless known, and returns how many were queued. Their hosts join the scope.
   * Throws a QuotaError while the tenant has no room.
   */
  addSeeds(runId: number, seeds: Link[]): Promise<number>;
  /** Like `addSeeds`, but a request outside the run's scope is skipped. */
  addInScope(runId: number, links: Link[]): Promise<number>;
  /** `addSeeds` for a run's last few seeds, and the change "seeded". Calls that are made together share transactions. */
  finishSeeding(run: Run, seeds: Link[]): Promise<void>;
  /** The change "assign". Calls that are made together share transactions. */
  assign(run: Run): Promise<void>;
  /** A store has one watcher at most. */
  watch(watcher: RunWatcher): void;
  /** Throws a StateError where the change is impossible. */
  change(runId: number, change: RunChange, note?: string): Promise<Run>;
  /** Queues dead letters again, reopens the run if it had ended, and returns their number. */
  retry(runId: number, reason: string | null): Promise<number>;
  /** Lets a task's latest run stand although it failed its checks. Throws a StateError for any other run. */
  accept(runId: number): Promise<Run>;
  events(runId: number, page: Cursor): Promise<RunEvent[]>;
  waitingFor(run: Run): Promise<Wait | null>;
  /** How many requests of these runs more workers could take, by run. Its cost does not grow with the ledger. */
  claimable(runIds: number[], capMs: (host: string) => number): Promise<Map<number, number>>;
  /** Those at work first, then the others with open requests, then the rest. */
  hosts(runId: number, query: HostQuery): Promise<HostList>;
}

export interface NewMark {
  /** Of any length. */
  name: string;
  /** Null keeps it for ever. */
  keepMs: number | null;
}

/** Notes that something has been done, so that it is not done again. */
export interface Marks {
  get(tenant: string, name: string): Promise<string | null>;
  /** The values of those that are set, by name. */
  getMany(tenant: string, names: string[]): Promise<Map<string, string>>;
  /** A mark that is set keeps its first value. */
  set(tenant: string, mark: NewMark, value: string): Promise<void>;
  /** Sets a mark whatever value it had, for ever unless `keepMs` is given. */
  replace(tenant: string, name: string, value: string, keepMs?: number): Promise<void>;
  dropExpired(): Promise<void>;
}
