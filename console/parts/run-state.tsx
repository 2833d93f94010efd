import { Badge } from "@mantine/core";
import type { ReactNode } from "react";
import { defineText } from "../text/language.ts";

const useText = defineText({
  PENDING: ["Starting", "准备中"],
  SCHEDULING: ["Waiting", "等待调度"],
  RUNNING: ["Running", "运行中"],
  PAUSED: ["Paused", "已暂停"],
  CANCELLING: ["Cancelling", "取消中"],
  SUCCEEDED: ["Succeeded", "已成功"],
  FAILED: ["Failed", "已失败"],
  CANCELLED: ["Cancelled", "已取消"],
});

const COLORS: Record<string, string> = { RUNNING: "indigo", PAUSED: "yellow", SUCCEEDED: "green", FAILED: "red" };

export function isOver(status: string): boolean {
  return ["SUCCEEDED", "FAILED", "CANCELLED"].includes(status);
}

export function RunState({ status }: { status: string }): ReactNode {
  const text: Record<string, string> = useText();
  return (
    <Badge color={COLORS[status] ?? "gray"} flex="none">
      {text[status] ?? status}
    </Badge>
  );
}
