import type { Snapshot, TaskSummary } from "../../../proto/messages.ts";

export const FILTERS = {
  all: () => true,
  unfinished: ({ latest_run: run }: TaskSummary) => run !== null && !run.finished_at,
  failed: ({ latest_run: run }: TaskSummary) => run?.status === "FAILED",
  scheduled: ({ next_run_at }: TaskSummary) => next_run_at !== "",
};
export type Filter = keyof typeof FILTERS;

/** The tasks that match, each with the latest run that either the list or the stream knows of. */
export function rowsOf(tasks: TaskSummary[], snapshot: Snapshot | null, words: string, filter: Filter): TaskSummary[] {
  const pushed = [...(snapshot?.ended ?? []), ...(snapshot?.runs ?? [])].sort((a, b) => a.run_id - b.run_id);
  const latest = new Map(pushed.map((run) => [run.name, run]));
  const wanted = words.toLowerCase().split(/\s+/);
  return tasks
    .filter(({ name }) => wanted.every((word) => name.toLowerCase().includes(word)))
    .map((task) => {
      const run = latest.get(task.name);
      return run && run.run_id >= (task.latest_run?.run_id ?? 0) ? { ...task, latest_run: run } : task;
    })
    .filter(FILTERS[filter]);
}
