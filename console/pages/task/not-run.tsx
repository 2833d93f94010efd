import { Paper } from "@mantine/core";
import { IconPlayerPlay } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Empty } from "../../parts/empty.tsx";
import { useMay } from "../../session/identity.ts";
import { useFormat } from "../../text/format.ts";
import { defineText } from "../../text/language.ts";
import { useTask } from "./context.ts";

const useText = defineText({
  title: ["This task has not run yet", "此任务还没有运行过"],
  start: ["Press Start, and its first run shows here.", "点击“启动”，首次运行就会显示在这里。"],
  wait: ["Its first run shows here once an operator starts it.", "操作员启动后，首次运行就会显示在这里。"],
  due: [
    (at: string) => `Its schedule starts the first run at ${at}.`,
    (at: string) => `首次运行将按定时计划于 ${at} 启动。`,
  ],
});

/** What a tab shows in the place of a run. */
export function NotRun(): ReactNode {
  const [text, format, { task }] = [useText(), useFormat(), useTask()];
  const byHand = useMay()("operator") ? text.start : text.wait;
  const hint = task.next_run_at ? text.due(format.time(task.next_run_at)) : byHand;
  return (
    <Paper>
      <Empty icon={IconPlayerPlay} title={text.title} hint={hint} />
    </Paper>
  );
}
