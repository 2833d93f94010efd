import { Badge, Button } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { Intake, Run, Unreadable } from "../../../../proto/messages.ts";
import { usePaged } from "../../../api/queries.ts";
import { type Column, DataTable } from "../../../parts/data-table.tsx";
import { Dialog } from "../../../parts/dialog.tsx";
import { Section } from "../../../parts/section.tsx";
import { When } from "../../../parts/when.tsx";
import { useCommonText } from "../../../text/common.ts";
import { useFormat } from "../../../text/format.ts";
import { defineText } from "../../../text/language.ts";
import { useWords } from "../words.ts";

const useText = defineText({
  intakes: ["Intakes", "接入队列"],
  down: ["Down", "不可用"],
  taken: ["Messages", "消息数"],
  queued: ["Queued", "已入队"],
  setAside: ["Unreadable", "无法解析"],
  unreadable: ["Unreadable messages", "无法解析的消息"],
  message: ["Message", "消息"],
});

export function Intakes({ run }: { run: Run }): ReactNode {
  const [text, words, common, format] = [useText(), useWords(), useCommonText(), useFormat()];
  const [opened, setOpened] = useState(false);
  if (!run.intakes.length) return null;
  const trouble = ({ error }: Intake): ReactNode =>
    error && (
      <>
        <Badge color="red">{text.down}</Badge> <span title={error}>{error}</span>
      </>
    );
  const setAside = ({ set_aside: count }: Intake): ReactNode =>
    count > 0 ? (
      <Button size="compact-xs" variant="light" color="red" title={text.unreadable} onClick={() => setOpened(true)}>
        {format.count(count)}
      </Button>
    ) : (
      "0"
    );
  const columns: Column<Intake>[] = [
    { title: common.name, cell: ({ name }) => name },
    { title: words.detail, cell: trouble },
    { title: text.taken, width: 100, right: true, cell: ({ taken }) => format.count(taken) },
    { title: text.queued, width: 100, right: true, cell: ({ queued }) => format.count(queued) },
    { title: text.setAside, width: 100, right: true, cell: setAside },
  ];
  return (
    <Section title={text.intakes}>
      <DataTable label={text.intakes} columns={columns} list={{ rows: run.intakes }} empty={null} maxHeight={290} />
      {opened && <Messages run={run} onClose={() => setOpened(false)} />}
    </Section>
  );
}

function Messages({ run, onClose }: { run: Run; onClose: () => void }): ReactNode {
  const [text, words] = [useText(), useWords()];
  const list = usePaged("listUnreadable", { name: run.name, run_id: run.run_id }, ({ messages }) => messages);
  const columns: Column<Unreadable>[] = [
    { title: text.message, cell: ({ excerpt }) => <span title={excerpt}>{excerpt}</span> },
    { title: words.why, cell: ({ reason, detail }) => <span title={detail}>{`${reason}: ${detail}`}</span> },
    { title: text.intakes, width: 160, cell: ({ intake }) => intake },
    { title: words.time, width: 130, cell: ({ at }) => <When at={at} /> },
  ];
  return (
    <Dialog title={text.unreadable} size="60rem" onClose={onClose}>
      <DataTable label={text.unreadable} columns={columns} list={list} empty={null} maxHeight={400} />
    </Dialog>
  );
}
