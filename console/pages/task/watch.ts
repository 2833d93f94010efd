import type { Run, Task } from "../../../proto/messages.ts";
import { useCall } from "../../api/queries.ts";
import type { Wire } from "../../api/wire.ts";

export interface Watched {
  task: Wire<Task> | undefined;
  /** Undefined while it is being read; null until the task has run. */
  run: Wire<Run> | null | undefined;
  error: Error | null;
}

/** A task as it now is, with the run that `runId` names, or else its latest. */
export function useWatched(name: string, runId: number): Watched {
  const { data: task, error } = useCall("getTask", { name }, { everyMs: 1000 });
  const latest = task?.latest_run ?? null;
  const isOlder = Boolean(task && runId && runId !== latest?.run_id);
  const older = useCall("getStatus", { name, run_id: runId }, { enabled: isOlder });
  return { task, run: isOlder ? older.data : latest, error: error ?? (isOlder ? older.error : null) };
}
