import type { SubmitTaskResponse } from "../../proto/messages.ts";
import { scheduleText } from "./schedule-lines.ts";

/** What became of a task that was submitted or rolled back. */
export function savedLines({
  name,
  version,
  started,
  run,
  applied,
  deferred,
  schedule,
  notes,
}: SubmitTaskResponse): string[] {
  const outcome = run
    ? `run ${run.run_id} ${started ? "has started" : `was under way already (${run.status})`}`
    : schedule
      ? scheduleText(schedule)
      : "not started";
  return [
    `${name}: saved as version ${version}; ${outcome}`,
    ...(run && schedule ? [`  ${scheduleText(schedule)}`] : []),
    ...(applied.length ? [`  in effect now: ${applied.join(", ")}`] : []),
    ...(deferred.length ? [`  from the next run: ${deferred.join(", ")}`] : []),
    // An older server sends none.
    ...(notes ?? []).map((note) => `  note: ${note}`),
  ];
}
