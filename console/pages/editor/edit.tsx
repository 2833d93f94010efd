import { type ReactNode, useMemo } from "react";
import type { JsonObject } from "../../../spider/json.ts";
import { useDraft } from "../../editor/draft.ts";
import { writeTask } from "../../toml/write.ts";
import { useTask } from "../task/context.ts";
import { draftName } from "./saving.ts";
import { TaskEditor } from "./task-editor.tsx";

export default function EditTask(): ReactNode {
  const { task } = useTask();
  const text = useMemo(() => writeTask(task.definition as JsonObject), [task.definition]);
  return <TaskEditor draft={useDraft(draftName(task.name), { text, version: task.version })} task={task} />;
}
