import { useEffect } from "react";
import type { Run, Task } from "../../../proto/messages.ts";
import { runIn, useLive } from "../../api/live.ts";
import { useCall } from "../../api/queries.ts";
import type { Wire } from "../../api/wire.ts";
import { isOver } from "../../parts/run-state.tsx";

/** For what the stream does not tell of: a new version, a stopped schedule, a tick that started nothing. */
const TASK_MS = 20_000;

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
  const { data: stored, error, refetch } = useCall("getTask", { name }, { everyMs: TASK_MS });
  const known = stored?.latest_run ?? null;
  const pushed = known && runIn(snapshot, known.run_id);
  // Either may be the older one, as just after a pause. Then the task is believed, and read again.
  const agrees = pushed?.status === known?.status && pushed?.finished_at === known?.finished_at;
  const listed = [...(snapshot?.runs ?? []), ...(snapshot?.ended ?? [])];
  const hasNewer = listed.some((run) => run.name === name && run.run_id > (known?.run_id ?? 0));
  const isBehind = Boolean(stored && (hasNewer || (known && (pushed ? !agrees : isChanging(known)))));
  useEffect(() => {
    if (isBehind && snapshot) void refetch({ cancelRefetch: false });
  }, [isBehind, snapshot, refetch]);

  const latest = agrees ? pushed : known;
  const isOlder = Boolean(stored && runId && runId !== known?.run_id);
  const older = useCall("getStatus", { name, run_id: runId }, { enabled: isOlder, everyMs: TASK_MS });
  return {
    task: stored && { ...stored, latest_run: latest },
    run: isOlder ? older.data : latest,
    error: error ?? (isOlder ? older.error : null),
  };
}
