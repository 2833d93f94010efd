import { Checkbox, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { FormDialog } from "../../parts/form-dialog.tsx";
import { defineText } from "../../text/language.ts";

const useText = defineText({
  title: [(name: string) => `Save as another task, ${name}?`, (name: string) => `另存为任务 ${name}？`],
  body: [
    (old: string) =>
      `A task is known by its name, so this does not rename ${old}. That stays, with its runs and items, until you delete it.`,
    (old: string) => `任务以名称区分，因此这不会重命名 ${old}。该任务及其运行和数据仍会保留，直到你删除它。`,
  ],
  stop: [
    (old: string) => `Stop the schedule of ${old}, so that the two do not both run`,
    (old: string) => `停用 ${old} 的定时，以免两个任务都运行`,
  ],
  action: ["Save as another task", "另存为其他任务"],
});

export interface RenameProps {
  from: string;
  to: string;
  /** Whether the schedule of `from` is on. */
  isScheduled: boolean;
  onAgree: (stopsSchedule: boolean) => void;
  onClose: () => void;
}

/** Asks before a task's text is saved under another name. */
export function Rename({ from, to, isScheduled, onAgree, onClose }: RenameProps): ReactNode {
  const text = useText();
  return (
    <FormDialog
      title={text.title(to)}
      action={text.action}
      change={{ isPending: false, error: null }}
      onSubmit={(field) => onAgree(field("stop") !== "")}
      onClose={onClose}
    >
      <Text>{text.body(from)}</Text>
      {isScheduled && <Checkbox name="stop" label={text.stop(from)} defaultChecked />}
    </FormDialog>
  );
}
