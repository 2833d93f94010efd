import type { Counts, RunStatus } from "../run.ts";

/** That a run has ended, and how. It is stored in the transaction that ends the run, and stays until it is closed. */
export interface Notice {
  runId: number;
  /** Of the run's event. A run that is retried ends again. */
  seq: number;
  tenant: string;
  task: string;
  status: RunStatus;
  at: number;
  counts: Counts;
  local: boolean;
  trusted: boolean;
}

export interface Notices {
  /** Those of `spinneret run`, or those of the cluster. */
  open(which: { local: boolean }): Promise<Notice[]>;
  /** Forgets the notice, and adds `outcome` to the run's events. A repeat does nothing. */
  close(notice: Notice, outcome: string): Promise<void>;
}

/** What a task's owner is told. */
export interface Report {
  /** The same on every attempt, so that a receiver can drop repeats. */
  id: string;
  type: string;
  timestamp: string;
  text: string;
  tenant: string;
  task: string;
  run_id: number;
  status: RunStatus;
  counts: Record<string, number>;
}

/** `detail` is shown to the task's owner. */
export interface Attempt {
  delivered: boolean;
  transient: boolean;
  detail: string;
}

/** One way to reach a task's owner. */
export interface Channel {
  name: string;
  send(report: Report, signal: AbortSignal): Promise<Attempt>;
}

export function reportOf({ runId, seq, tenant, task, status, at, counts }: Notice): Report {
  const { pagesDone, pagesFailed, pagesSkipped, items } = counts;
  const word = status.toLowerCase();
  // Slack reads these three as markup, with which a name could call a whole channel.
  const name = task.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return {
    id: `evt_${at}_${runId}_${seq}`,
    type: `run.${word}`,
    timestamp: new Date(at).toISOString(),
    text: `Run ${runId} of "${name}": ${word}. Pages read: ${pagesDone}, failed: ${pagesFailed}. Items: ${items}.`,
    tenant,
    task,
    run_id: runId,
    status,
    counts: { pages_done: pagesDone, pages_failed: pagesFailed, pages_skipped: pagesSkipped, items },
  };
}
