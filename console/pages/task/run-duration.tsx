import { useInterval } from "@mantine/hooks";
import { type ReactNode, useState } from "react";
import type { Run } from "../../../proto/messages.ts";
import { useFormat } from "../../text/format.ts";

/** From its start to its end or to now, pauses included. */
export function RunDuration({ run }: { run: Pick<Run, "created_at" | "finished_at"> }): ReactNode {
  const format = useFormat();
  const [nowMs, setNowMs] = useState(Date.now);
  useInterval(() => run.finished_at || setNowMs(Date.now()), 1000, { autoInvoke: true });
  const startMs = Date.parse(run.created_at);
  if (run.finished_at) return format.duration(Date.parse(run.finished_at) - startMs);
  return format.duration(1000 * Math.max(0, Math.round((nowMs - startMs) / 1000)));
}
