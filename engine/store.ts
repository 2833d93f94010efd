import type { JsonObject } from "../spider/json.ts";
import type { Link } from "../spider/request.ts";
import type { Frontier, FrontierOptions } from "./frontier.ts";
import type { RequestRecord, RequestState, StoredItem, Trace } from "./ledger.ts";
import type { Run, RunChange, RunEvent } from "./run.ts";
import type { Wait } from "./wait.ts";

export const DEFAULT_TENANT = "default";

export interface TaskRef {
  tenant: string;
  name: string;
}

export interface SavedTask extends TaskRef {
  version: number;
  definition: JsonObject;
  latestRunId: number | null;
  updatedAt: number;
}

/** Everything that must last. Any number of processes may use one store at once. */
export interface Store {
  tasks: Tasks;
  runs: Runs;
  ledger: Ledger;
  processes: Processes;
  /** A process has one frontier on a run at a time. */
  frontier(options: FrontierOptions): Frontier;
  close(): Promise<void>;
}

export interface Tasks {
  /** Saving the latest definition again makes no new version. */
  save(ref: TaskRef, definition: JsonObject): Promise<SavedTask>;
  get(ref: TaskRef): Promise<SavedTask | null>;
  /** In the order of their names. */
  list(tenant: string, page: { after: string; limit: number }): Promise<SavedTask[]>;
}

export interface Runs {
  /** Starts a run of the latest version. While the task has an unfinished run, that one is the answer. */
  start(ref: TaskRef, options: { local: boolean }): Promise<{ run: Run; created: boolean }>;
  get(runId: number): Promise<Run | null>;
  latest(ref: TaskRef): Promise<Run | null>;
  /** The version that the run started with, and whatever `revise` has changed since. */
  definition(runId: number): Promise<JsonObject>;
  /** Workers take the new politeness settings with their next claim. */
  revise(runId: number, definition: JsonObject): Promise<void>;
  /** Adds requests at depth 0, unless known, and answers with how many were queued. Their hosts join the scope. */
  addSeeds(runId: number, seeds: Link[]): Promise<number>;
  /** Throws a StateError where the change is impossible. */
  change(runId: number, change: RunChange, note?: string): Promise<Run>;
  /** Queues dead letters again, reopens the run if it had ended, and answers with their number. */
  retry(runId: number, reason: string | null): Promise<number>;
  events(runId: number, page: Cursor): Promise<RunEvent[]>;
  waitingFor(run: Run): Promise<Wait | null>;
}

export interface Cursor {
  after: number;
  limit: number;
}

export interface Ledger {
  /** In the order of the log. A page of large items is shorter than `limit`; only the end gives an empty one. */
  items(runId: number, page: Cursor): Promise<StoredItem[]>;
  /** In the order in which they were found. */
  requests(runId: number, filter: { state?: RequestState; reason?: string }, page: Cursor): Promise<RequestRecord[]>;
  /** Every request for a normalised URL, whatever its rule, method and body. */
  trace(runId: number, url: string): Promise<Trace[]>;
}

/** A process's leases and permits live as long as its heartbeat. */
export interface Processes {
  /** Registers the process, or renews it. */
  beat(process: { id: string; name: string }): Promise<void>;
  /** Forgets the processes that have been silent for too long. */
  reap(): Promise<void>;
  /** Forgets processes that are known to be gone, without waiting for their silence. */
  forget(which: { id: string } | { name: string }): Promise<void>;
}

export const HEARTBEAT_MS = 1000;
export const DEAD_AFTER_MS = 5000;

/** The process name under which a local run is crawled. */
export function localProcessName({ tenant, name }: TaskRef): string {
  return `run/${tenant}/${name}`;
}

/** The store cannot do its work. When `transient`, the same call may be repeated. */
export class StoreError extends Error {
  override name = "StoreError";
  readonly transient: boolean;

  constructor(message: string, options: { transient: boolean; cause?: unknown }) {
    super(message, options);
    this.transient = options.transient;
  }
}

/** What was asked is impossible in the present state of the run or task. */
export class StateError extends Error {
  override name = "StateError";
}
