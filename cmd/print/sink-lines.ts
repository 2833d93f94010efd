import type { RunReport } from "../../master/reports.ts";
import type { SinkStatus } from "../../proto/messages.ts";
import { counted } from "./terminal.ts";

/** Removed items are not in the lag, so a run that is over has reached a sink only once that is done. */
export function undelivered({ sinks, finished_at: endedAt }: RunReport): SinkStatus[] {
  return sinks.filter(
    ({ state, lag, earlier_runs: earlier }) =>
      state === "down" || (state === "delivering" && (endedAt !== "" || lag + earlier > 0)),
  );
}

export function sinkLine(sink: SinkStatus): string {
  const parts = [
    `${sink.delivered} delivered`,
    `lag ${sink.lag}${sink.earlier_runs ? ` behind ${counted(sink.earlier_runs, "earlier run")}` : ""}`,
    ...(sink.set_aside ? [`${sink.set_aside} set aside`] : []),
  ];
  const trouble = sink.state === "dropped" ? "the task no longer has it" : sink.last_error;
  return `  sink ${sink.name}: ${sink.state}, ${parts.join(", ")}${trouble && `; ${trouble}`}`;
}
