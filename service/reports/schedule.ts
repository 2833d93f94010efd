// Reports on a task's schedule and its next run.
import type { Outlook } from "../../engine/ports/duties.ts";
import { NO_COUNTS, type Run } from "../../engine/ports/run.ts";
import type { Store } from "../../engine/ports/store.ts";
import type { SavedTask } from "../../engine/ports/tasks.ts";
import type { Schedule } from "../../proto/messages.ts";
import { withoutPasswords } from "../../spider/url.ts";
import { type RunReport, reportRun, timeOf } from "./runs.ts";

export interface OutlookReport {
  /** The next tick, or a failed run's retry if that comes first. Empty if no run will start by itself. */
  next_run_at: string;
  schedule: Schedule | null;
}

const BLANK_RUN: Omit<Run, "tenant" | "task" | "version" | "trusted"> = {
  id: 0,
  status: "PENDING",
  local: false,
  seeded: false,
  turn: 0,
  tag: "",
  isSmall: true,
  heldTo: {},
  baseId: null,
  createdAt: 0,
  finishedAt: null,
  retry: 0,
  failure: "",
  failedChecks: [],
  accepted: false,
  held: {},
  counts: NO_COUNTS,
  fills: [],
  intakes: [],
  archiveRunId: null,
  archiveEntries: 0,
};

export function reportOutlook(outlook: Outlook): OutlookReport {
  const times = [outlook.tickAt, outlook.retryAt].filter((at) => at !== null);
  return { next_run_at: timeOf(times.length ? Math.min(...times) : null), schedule: reportSchedule(outlook) };
}

export function reportSchedule({ schedule, tickAt }: Outlook): Schedule | null {
  if (!schedule) return null;
  const { timetable, stopped, lastTick, ticks, revokedOwner } = schedule;
  return {
    state: stopped ? "STOPPED" : tickAt === null ? "ENDED" : "ON",
    cron: timetable.cron ?? "",
    timezone: timetable.timeZone,
    next_tick_at: timeOf(tickAt),
    last_tick_at: timeOf(lastTick?.at ?? null),
    last_outcome: lastTick?.outcome ?? "",
    last_cause: withoutPasswords(lastTick?.cause ?? ""),
    ticks_started: ticks.started,
    ticks_skipped: ticks.skipped,
    ticks_failed: ticks.failed,
    revoked_key: revokedOwner?.replace(/^key:/, "") ?? "",
  };
}

/** The status of a task that has a schedule and no run yet: that of a run numbered 0, which has done nothing. */
export async function reportUnstarted(store: Store, { tenant, name, version, trusted }: SavedTask): Promise<RunReport> {
  const run = { ...BLANK_RUN, tenant, task: name, version, trusted };
  const wait = { reason: "schedule", host: "", seconds: 0, limit: 0 };
  return { ...(await reportRun(store, run)), waiting_for: "its schedule", wait, created_at: "" };
}
