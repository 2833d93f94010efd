import { NativeSelect, Textarea } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import type { ReactNode } from "react";
import { useChange } from "../../../api/queries.ts";
import { FormDialog } from "../../../parts/form-dialog.tsx";
import { useFormat } from "../../../text/format.ts";
import { defineText } from "../../../text/language.ts";
import { useTask } from "../context.ts";
import { useWords } from "../words.ts";

const useText = defineText({
  urls: ["URLs, one a line", "URL，每行一个"],
  hint: [
    "They join this run as seeds. A range such as {1..50} stands for many.",
    "它们将作为种子加入本次运行。可用 {1..50} 这样的范围表示多个。",
  ],
  anyRule: ["The first that fits", "第一条匹配的规则"],
  add: ["Add", "添加"],
  added: [(count: string) => `Added to the queue: ${count}`, (count: string) => `已将 ${count} 个请求加入队列`],
  noneNew: [
    "Nothing was queued: the run knows these URLs, or has skipped them.",
    "没有新增请求：这些 URL 已在本次运行中，或已被跳过。",
  ],
});

export function AddUrls({ name, title, onClose }: { name: string; title: string; onClose: () => void }): ReactNode {
  const [text, words, format, { task }] = [useText(), useWords(), useFormat(), useTask()];
  const change = useChange("addRequests", { inPlace: true });
  const rules = Object.keys((task.definition as { rules?: object }).rules ?? {});
  const onSuccess = ({ added }: { added: number }): void => {
    notifications.show({ message: added ? text.added(format.count(added)) : text.noneNew });
    onClose();
  };
  const onSubmit = (field: (name: string) => string): void => {
    const urls = field("urls")
      .split("\n")
      .flatMap((line) => line.trim() || []);
    change.mutate({ name, urls, rule: field("rule") }, { onSuccess });
  };
  return (
    <FormDialog title={title} action={text.add} size="lg" change={change} onSubmit={onSubmit} onClose={onClose}>
      <Textarea
        name="urls"
        label={text.urls}
        description={text.hint}
        rows={7}
        spellCheck={false}
        required
        data-autofocus
      />
      {rules.length > 1 && (
        <NativeSelect name="rule" label={words.rule} data={[{ value: "", label: text.anyRule }, ...rules]} />
      )}
    </FormDialog>
  );
}
