import type { IntakeState } from "./intakes.ts";

export type RunStatus =
  "PENDING" | "SCHEDULING" | "RUNNING" | "PAUSED" | "CANCELLING" | "SUCCEEDED" | "FAILED" | "CANCELLED";

export const UNFINISHED: readonly RunStatus[] = ["PENDING", "SCHEDULING", "RUNNING", "PAUSED", "CANCELLING"];

/** Those in which a run has a place in its tenant's line. */
export const ACTIVE: readonly RunStatus[] = ["PENDING", "SCHEDULING", "RUNNING"];

/** The usual `failure` of a run. */
export const NO_PAGE = "no page could be read";

/** How the `failure` of a run begins that has failed its checks. */
export const FAILED_CHECKS = "it failed its checks";

export function isFinished(status: RunStatus): boolean {
  return !UNFINISHED.includes(status);
}

/** Whether a worker that has the run may fetch. It does not wait for the leader to call the run RUNNING again. */
export function isWorkable(status: RunStatus): boolean {
  return status === "RUNNING" || status === "SCHEDULING";
}

export interface Counts {
  pagesDone: number;
  /** Those of the done that answered 304. */
  pagesUnchanged: number;
  pagesFailed: number;
  /** Not settled yet: queued, waiting for a retry, or leased. */
  pagesQueued: number;
  pagesSkipped: number;
  pagesRedirected: number;
  items: number;
  /** Dead letters by reason. */
  failed: Record<string, number>;
  /** Skipped requests by reason. */
  skipped: Record<string, number>;
}

export const NO_COUNTS: Readonly<Counts> = {
  pagesDone: 0,
  pagesUnchanged: 0,
  pagesFailed: 0,
  pagesQueued: 0,
  pagesSkipped: 0,
  pagesRedirected: 0,
  items: 0,
  failed: {},
  skipped: {},
};

/** How often a source of a rule was tried in a run, and how often it found something. */
export interface Fill {
  rule: string;
  path: string;
  tried: number;
  found: number;
  /** The first numeral whose decimal mark had to be assumed. */
  assumed?: string;
}

/** A check that a run does not pass. */
export interface FailedCheck {
  check: "min_items" | "max_removed" | "max_failed" | "min_fill";
  /** What is wrong, with the figures. */
  message: string;
}

/** One execution of one version of a task. */
export interface Run {
  id: number;
  tenant: string;
  task: string;
  version: number;
  status: RunStatus;
  /** A local run belongs to the `run` command that started it; no master assigns it. */
  local: boolean;
  /** That of its version of the task. */
  trusted: boolean;
  /** False until all its seeds are in the ledger. */
  seeded: boolean;
  /** Its number in its tenant's line. The lower goes first, and of two equal ones the older run. */
  turn: number;
  /** Changes with everything that could give its workers something to do, apart from the passing of time. */
  tag: string;
  /** Whether it has started only a few pages so far. Such runs share transactions, and in a crowd have one worker each. */
  isSmall: boolean;
  /** The settings that its tenant's quota puts in the place of the task's own. */
  heldTo: { intervalMs?: number; hostConcurrency?: number };
  /** On a re-extraction: the run whose archive it reads. */
  archiveRunId: number | null;
  discovery?: Discovery;
  /** The entries in its own archive's index. */
  archiveEntries: number;
  createdAt: number;
  finishedAt: number | null;
  /** Which retry of a failed run it is, from 1; else 0. */
  retry: number;
  /** Why it has FAILED; else empty. */
  failure: string;
  /** The checks that fail as the run now stands. A run that ends with any has FAILED, until it is accepted. */
  failedChecks: FailedCheck[];
  /** Whether it has succeeded only because somebody let it stand. */
  accepted: boolean;
  /** Once it has ended: the base's items that it neither has nor calls removed, by why they are held back. */
  held: Record<string, number>;
  counts: Counts;
  fills: Fill[];
  /** The run that it is compared with: the task's last successful one when it began. */
  baseId: number | null;
  /** Only a standing run has this. */
  intakes?: IntakeState[];
  /** The pages that gave the same content as an earlier one, with the URL of the first. */
  duplicates?: { count: number; example: string };
}

export function heldCount({ held }: Pick<Run, "held">): number {
  return totalOf(held);
}

/** Adds up counts by reason, leaving out the reasons in `except`. */
export function totalOf(byReason: Record<string, number>, except: string[] = []): number {
  return Object.entries(byReason).reduce((total, [reason, count]) => total + (except.includes(reason) ? 0 : count), 0);
}

export interface RunEvent {
  seq: number;
  at: number;
  status: RunStatus;
  note: string;
}

/** What can be done to a run from outside. It succeeds or fails by itself, when its last request is settled. */
export type RunChange =
  "seeded" | "assign" | "unassign" | "pause" | "resume" | "cancel" | "abandon" | "fail" | "reopen";

/** The state machine: the status after a change, or null where it is impossible. A repeat changes nothing. */
export function nextStatus(status: RunStatus, change: RunChange, seeded: boolean): RunStatus | null {
  switch (change) {
    case "seeded":
      return status === "PENDING" ? "SCHEDULING" : status;
    case "assign":
      return status === "SCHEDULING" ? "RUNNING" : status;
    case "unassign":
      return status === "RUNNING" ? "SCHEDULING" : status;
    case "pause":
      return ACTIVE.includes(status) || status === "PAUSED" ? "PAUSED" : null;
    case "resume":
      if (status === "PAUSED") return seeded ? "RUNNING" : "PENDING";
      return ACTIVE.includes(status) ? status : null;
    case "cancel":
      if (status === "CANCELLED") return status;
      return isFinished(status) ? null : "CANCELLING";
    case "abandon":
      return isFinished(status) ? status : "CANCELLED";
    case "fail":
      return isFinished(status) ? status : "FAILED";
    case "reopen":
      if (status === "CANCELLING" || status === "CANCELLED") return null;
      return isFinished(status) ? "RUNNING" : status;
  }
}

/** What a run remembers of how its ledger has grown. */
export interface Discovery {
  /** How many pages were settled when a page last led to new ones, and how many since the time before. */
  lastFind?: { settled: number; gap: number };
  maxPages?: number;
}
