import { Badge } from "@mantine/core";
import type { ReactNode } from "react";
import { defineText } from "../../../text/language.ts";

export const useStateText = defineText({
  queued: ["Queued", "排队中"],
  leased: ["In hand", "处理中"],
  waiting: ["To be retried", "等待重试"],
  done: ["Done", "已完成"],
  redirected: ["Redirected", "已重定向"],
  skipped: ["Skipped", "已跳过"],
  dead: ["Dead letter", "死信"],
});

const COLORS: Record<string, string> = { leased: "indigo", waiting: "yellow", done: "green", dead: "red" };

export function RequestState({ state }: { state: string }): ReactNode {
  const text: Record<string, string> = useStateText();
  return (
    <Badge color={COLORS[state] ?? "gray"} flex="none">
      {text[state] ?? state}
    </Badge>
  );
}
