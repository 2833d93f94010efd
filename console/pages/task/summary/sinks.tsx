import { Badge, Button, Group, Stack } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { IconCircleCheck } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import type { Refusal, Run, SinkStatus } from "../../../../proto/messages.ts";
import { useChange, usePaged } from "../../../api/queries.ts";
import type { Wire } from "../../../api/wire.ts";
import { type Column, DataTable } from "../../../parts/data-table.tsx";
import { Dialog } from "../../../parts/dialog.tsx";
import { Empty } from "../../../parts/empty.tsx";
import { Section } from "../../../parts/section.tsx";
import { When } from "../../../parts/when.tsx";
import { useMay } from "../../../session/identity.ts";
import { useCommonText } from "../../../text/common.ts";
import { useFormat } from "../../../text/format.ts";
import { defineText } from "../../../text/language.ts";
import { useWords } from "../words.ts";

const useText = defineText({
  sinks: ["Sinks", "数据去向"],
  delivered: ["Delivered", "已送达"],
  lag: ["Lag", "积压"],
  refused: ["Refused", "被拒收"],
  last: ["Last delivery", "最近送达"],
  earlier: [(count: number) => `Earlier runs go first: ${count}`, (count: number) => `需先送完之前的 ${count} 次运行`],
  refusals: [(sink: string) => `Refused by ${sink}`, (sink: string) => `${sink} 拒收的数据`],
  run: ["Run", "运行"],
  none: ["Nothing is refused now", "目前没有被拒收的数据"],
  resend: ["Send them again", "重新发送"],
  resent: [(count: string) => `To be sent again: ${count}`, (count: string) => `将重新发送 ${count} 条`],
});

const useStates = defineText({
  delivering: ["Delivering", "发送中"],
  down: ["Down", "不可用"],
  done: ["Done", "已完成"],
  waiting: ["Waiting", "等待中"],
  withheld: ["Withheld", "未发送"],
  missing: ["Missing", "已不在任务中"],
  dropped: ["Dropped", "已放弃"],
});

const useNotes = defineText({
  waiting: [
    "It is sent no more until the run has passed its checks or is accepted",
    "运行通过检查或被接受之前不再发送",
  ],
  withheld: ["The run did not pass, so the rest is never sent", "运行未通过，其余数据不会发送"],
  missing: [
    "The task no longer has it. Put it back within 7 days to send the rest",
    "任务中已没有它。7 天内加回即可发送其余数据",
  ],
});

const COLORS: Record<string, string> = {
  delivering: "indigo",
  down: "red",
  missing: "red",
  waiting: "yellow",
  done: "green",
};

export function Sinks({ run }: { run: Run }): ReactNode {
  const [text, words, common, format] = [useText(), useWords(), useCommonText(), useFormat()];
  const states: Record<string, string> = useStates();
  const notes: Record<string, string> = useNotes();
  const [opened, setOpened] = useState<string | null>(null);
  if (!run.sinks.length) return null;
  const refused = ({ name, set_aside: count }: SinkStatus): ReactNode =>
    count > 0 ? (
      <Button size="compact-xs" variant="light" color="red" title={text.refusals(name)} onClick={() => setOpened(name)}>
        {format.count(count)}
      </Button>
    ) : (
      "0"
    );
  const note = ({ state, last_error: error, earlier_runs: earlier }: SinkStatus): string =>
    notes[state] ?? (error || (earlier ? text.earlier(earlier) : ""));
  const columns: Column<SinkStatus>[] = [
    { title: common.name, cell: ({ name, type, take }) => <span title={`${type}, ${take}`}>{name}</span> },
    {
      title: words.state,
      width: 110,
      cell: ({ state }) => <Badge color={COLORS[state] ?? "gray"}>{states[state] ?? state}</Badge>,
    },
    { title: words.detail, cell: (sink) => <span title={note(sink)}>{note(sink)}</span> },
    { title: text.delivered, width: 92, right: true, cell: ({ delivered }) => format.count(delivered) },
    { title: text.lag, width: 92, right: true, cell: ({ lag }) => format.count(lag) },
    { title: text.refused, width: 92, right: true, cell: refused },
    { title: text.last, width: 130, cell: ({ delivered_at: at }) => <When at={at} /> },
  ];
  return (
    <Section title={text.sinks}>
      <DataTable label={text.sinks} columns={columns} list={{ rows: run.sinks }} empty={null} maxHeight={290} />
      {opened !== null && <Refusals name={run.name} sink={opened} onClose={() => setOpened(null)} />}
    </Section>
  );
}

function Refusals({ name, sink, onClose }: { name: string; sink: string; onClose: () => void }): ReactNode {
  const [text, words, format] = [useText(), useWords(), useFormat()];
  const list = usePaged("listRefusals", { name, sink }, ({ refusals }) => refusals);
  const [mayChange, resend] = [useMay()("operator"), useChange("resend")];
  const onSuccess = ({ queued }: { queued: number }): void => {
    notifications.show({ message: text.resent(format.count(queued)) });
    onClose();
  };
  const excerpt = ({ item, id }: Wire<Refusal>): ReactNode => {
    const json = item ? JSON.stringify(item).slice(0, 1000) : id;
    return <span title={json}>{json}</span>;
  };
  const columns: Column<Wire<Refusal>>[] = [
    { title: words.why, cell: ({ reason }) => <span title={reason}>{reason}</span> },
    { title: words.items, cell: excerpt },
    { title: text.run, width: 70, cell: ({ run_id: id }) => `#${id}` },
    { title: words.time, width: 130, cell: ({ at }) => <When at={at} /> },
  ];
  const empty = <Empty icon={IconCircleCheck} title={text.none} />;
  return (
    <Dialog title={text.refusals(sink)} size="60rem" onClose={onClose}>
      <Stack gap="sm">
        <DataTable label={text.refusals(sink)} columns={columns} list={list} empty={empty} maxHeight={400} />
        {mayChange && (
          <Group justify="end">
            <Button loading={resend.isPending} onClick={() => resend.mutate({ name, sink }, { onSuccess })}>
              {text.resend}
            </Button>
          </Group>
        )}
      </Stack>
    </Dialog>
  );
}
