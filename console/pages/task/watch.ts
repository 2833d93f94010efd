import type { Run, Task } from "../../../proto/messages.ts";
import { runIn, useLive } from "../../api/live.ts";
import { useCall } from "../../api/queries.ts";
import type { Wire } from "../../api/wire.ts";
import { isOver } from "../../parts/run-state.tsx";

/** For what the stream does not tell of: a new version, a stopped schedule, a tick that started nothing. */
const TASK_MS = 20_000;
const UNLISTED_MS = 2000;

export interface Watched {
  task: Wire<Task> | undefined;
  /** Undefined while it is being read; null until the task has run. */
  run: Wire<Run> | null | undefined;
  error: Error | null;
}

function isChanging({ status, sinks }: Run): boolean {
  return !isOver(status) || sinks.some(({ state }) => state === "delivering" || state === "down");
}

/** A task as it now is, with the run that `runId` names, or else its latest. */
export function useWatched(name: string, runId: number): Watched {
  const { snapshot } = useLive();
  // The stream has this read again whenever a run starts, changes its state or ends.
  const { data: stored, error } = useCall("getTask", { name }, { everyMs: TASK_MS });
  const known = stored?.latest_run ?? null;
  const pushed = known && runIn(snapshot, known.run_id);
  const isOlder = Boolean(stored && runId && runId !== known?.run_id);
  const mustAsk = Boolean(known && !pushed && isChanging(known));
  const asked = useCall("getStatus", { name, run_id: known?.run_id }, { enabled: mustAsk, everyMs: UNLISTED_MS }).data;
  const older = useCall("getStatus", { name, run_id: runId }, { enabled: isOlder, everyMs: TASK_MS });

  // Just after a pause, the last snapshot is older than the task.
  const agrees = pushed?.status === known?.status && pushed?.finished_at === known?.finished_at;
  const latest = (mustAsk ? asked : agrees ? pushed : null) ?? known;
  return {
    task: stored && { ...stored, latest_run: latest },
    run: isOlder ? older.data : latest,
    error: error ?? (isOlder ? older.error : null),
  };
}
