import type { SubmitTaskResponse } from "../proto/messages.ts";

/** What became of a task that was submitted or rolled back. */
export function savedLines({ name, version, started, run, applied, deferred }: SubmitTaskResponse): string[] {
  const outcome = run
    ? `run ${run.run_id} ${started ? "has started" : `was under way already (${run.status})`}`
    : "not started";
  return [
    `${name}: saved as version ${version}; ${outcome}`,
    ...(applied.length ? [`  in effect now: ${applied.join(", ")}`] : []),
    ...(deferred.length ? [`  from the next run: ${deferred.join(", ")}`] : []),
  ];
}
