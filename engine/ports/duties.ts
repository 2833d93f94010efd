// What is to be done for a task at a set time. Each duty is done in one transaction that also moves its time, so
// doing it again, as after a failover or a lost answer, does nothing.
import type { Timetable } from "../../spider/task/schedule/timetable.ts";
import type { Blobs } from "./blobs.ts";
import type { Run } from "./run.ts";
import type { StartOptions } from "./runs.ts";
import type { TaskRef } from "./tasks.ts";

/**
 * A schedule's tick, a failed run's retry, a look at a task's old runs, the removal of one that is pruned, the
 * search for mended rules after a run has failed its checks (see proposals.ts), the deletion of an idle task, and the
 * packing of a task's old runs.
 */
export type DutyKind = "tick" | "retry" | "prune" | "sweep" | "mend" | "expire" | "pack";

export interface Duty extends TaskRef {
  kind: DutyKind;
  /** The task's, or for `sweep` and `mend` the run's. */
  id: number;
  dueAt: number;
}

export type TickOutcome = "started" | "skipped" | "failed";

export interface Tick {
  at: number;
  outcome: TickOutcome;
  /** Why no run started. */
  cause: string;
}

export interface Schedule {
  timetable: Timetable;
  stopped: boolean;
  /** The owner whose revocation stopped it. */
  revokedOwner?: string;
  lastTick: Tick | null;
  ticks: Record<TickOutcome, number>;
}

/** What is to come for a task. */
export interface Outlook {
  /** Null until it has been started. */
  schedule: Schedule | null;
  tickAt: number | null;
  retryAt: number | null;
}

/** What the leader has found out about the version that a due run would have. */
export interface Clearance extends Pick<StartOptions, "lend" | "seeds"> {
  version: number;
  /** Why it cannot start. */
  obstacle: string | null;
}

export interface Duties {
  /** These two cost nothing for duties that are not due. */
  tenantsDue(kinds: DutyKind[]): Promise<string[]>;
  due(tenant: string, kinds: DutyKind[], limit: number): Promise<Duty[]>;

  outlook(ref: TaskRef): Promise<Outlook>;
  /**
   * Starts the latest version's schedule, which then follows later versions. One that is on keeps its next tick.
   * The actor `by` becomes its owner.
   */
  startSchedule(ref: TaskRef, by?: string): Promise<void>;
  /** Also drops a retry that is waiting. */
  stopSchedule(ref: TaskRef): Promise<void>;
  /**
   * Does a tick or a retry. Null if it has been done, or if the task has a newer version than was cleared. Calls that
   * are made together share transactions, and each fails alone.
   */
  startDue(duty: Duty, clearance: Clearance): Promise<(Tick & { run: Run | null }) | null>;

  /** Takes away the runs that the task no longer keeps, and returns their ids. Each leaves a sweep that is due. */
  prune(ref: TaskRef, stop: AbortSignal): Promise<number[]>;
  /** Deletes a pruned run's rows and blobs. If that fails or is cut short, the sweep stays. */
  sweep(runId: number, blobs: Blobs | null): Promise<void>;
  /** Packs the task's old runs, which then take less space and read the same. */
  pack(ref: TaskRef, stop: AbortSignal): Promise<void>;
  /** Whether the task has been idle for its `expires_after`. Either way its `expire` duty moves on to the next look. */
  hasExpired(ref: TaskRef): Promise<boolean>;
  /** The pruned runs of a task that are not swept yet. */
  unswept(ref: TaskRef): Promise<number[]>;
}
