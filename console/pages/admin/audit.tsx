import { Badge, Button, Group, NativeSelect, Switch, Table, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { IconHistory } from "@tabler/icons-react";
import { type ChangeEventHandler, type ReactNode, useState } from "react";
import type { AuditEntry } from "../../../proto/messages.ts";
import { usePaged } from "../../api/queries.ts";
import { type Column, DataTable } from "../../parts/data-table.tsx";
import { Dialog } from "../../parts/dialog.tsx";
import { Empty } from "../../parts/empty.tsx";
import { Page } from "../../parts/page.tsx";
import { useMay } from "../../session/identity.ts";
import { usePlaceText } from "../../shell/navigation.tsx";
import { useFormat } from "../../text/format.ts";
import { defineText } from "../../text/language.ts";
import { Faint } from "../tasks/cells.tsx";
import { Named } from "./named.tsx";

const useText = defineText({
  hint: ["Every change that was asked for, the newest first.", "所有变更请求，最新的在前。"],
  all: ["All tenants", "所有租户"],
  time: ["Time", "时间"],
  tenant: ["Tenant", "租户"],
  actor: ["Who", "操作者"],
  action: ["Call", "调用"],
  target: ["On", "对象"],
  address: ["From", "来源地址"],
  outcome: ["Outcome", "结果"],
  detail: ["What changed", "变更内容"],
  cluster: ["The cluster", "集群"],
  any: ["Any", "全部"],
  failed: ["Refused or failed", "被拒绝或失败"],
  actorHint: ["A key's whole note or id", "密钥的完整备注或 ID"],
  targetHint: ["A whole name", "完整名称"],
  from: ["First day", "起始日期"],
  to: ["Last day", "截止日期"],
  clear: ["Clear the filters", "清除筛选"],
  noMatch: ["No entry matches these filters", "没有符合筛选条件的记录"],
  none: ["Nothing has been changed yet", "还没有任何变更"],
});

/** Filled in by the build. */
declare const ROUTES: Record<string, { verb: string }>;
/** The calls that can be in the log. */
const ACTIONS = Object.entries(ROUTES)
  .filter(([name, { verb }]) => verb !== "get" && name !== "checkTask")
  .map(([name]) => name[0]!.toUpperCase() + name.slice(1))
  .sort();
const NO_FILTER = { actor: "", action: "", target: "", outcome: "", from: "", to: "" };

/** The start of a day on the reader's own clock. */
function startOf(date: string, daysLater = 0): string {
  const at = new Date(`${date}T00:00`);
  at.setDate(at.getDate() + daysLater);
  return at.getFullYear() <= 9999 ? at.toISOString() : "";
}

export default function Audit(): ReactNode {
  const [text, places, format] = [useText(), usePlaceText(), useFormat()];
  const [all, setAll] = useState(false);
  const [opened, setOpened] = useState<AuditEntry | null>(null);
  const [typed, setTyped] = useState(NO_FILTER);
  const [{ from, to, actor, target, ...chosen }] = useDebouncedValue(typed, 250);
  const ask = {
    all,
    ...chosen,
    actor: actor.trim(),
    target: target.trim(),
    since: startOf(from),
    until: startOf(to, 1),
  };
  const list = usePaged("listAudit", ask, ({ entries }) => entries, { everyMs: 5000 });
  const filtered = Object.values(typed).some(Boolean);
  const bind = (
    name: keyof typeof NO_FILTER,
  ): { value: string; onChange: ChangeEventHandler<HTMLInputElement & HTMLSelectElement> } => ({
    value: typed[name],
    onChange: ({ target: { value } }) => setTyped({ ...typed, [name]: value }),
  });
  const columns: Column<AuditEntry>[] = [
    { title: text.time, width: 170, cell: ({ at }) => format.time(at) },
    ...(all
      ? [{ title: text.tenant, width: 110, cell: ({ tenant }: AuditEntry) => tenant || <Faint>{text.cluster}</Faint> }]
      : []),
    { title: text.actor, least: 130, cell: (entry) => <Named id={entry.actor} name={entry.actor_name} /> },
    { title: text.action, width: 120, cell: ({ action }) => action },
    { title: text.target, least: 110, cell: (entry) => <Named id={entry.target} name={entry.target_name} /> },
    { title: text.detail, least: 180, cell: ({ detail }) => <span title={detail}>{detail}</span> },
    { title: text.address, width: 100, cell: ({ address }) => address },
    {
      title: text.outcome,
      width: 100,
      cell: ({ outcome }) => <Badge color={outcome === "OK" ? "gray" : "red"}>{outcome}</Badge>,
    },
  ];
  const everyone = useMay()("cluster_admin") && (
    <Switch label={text.all} checked={all} onChange={(event) => setAll(event.target.checked)} />
  );
  const any = { value: "", label: text.any };
  return (
    <Page title={places.audit} hint={text.hint} actions={everyone}>
      <Group gap="xs" align="end" role="search">
        <TextInput label={text.actor} placeholder={text.actorHint} {...bind("actor")} />
        <NativeSelect label={text.action} data={[any, ...ACTIONS]} {...bind("action")} />
        <TextInput label={text.target} placeholder={text.targetHint} {...bind("target")} />
        <NativeSelect
          label={text.outcome}
          data={[any, "OK", { value: "FAILED", label: text.failed }]}
          {...bind("outcome")}
        />
        <TextInput type="date" label={text.from} {...bind("from")} />
        <TextInput type="date" label={text.to} {...bind("to")} />
        {filtered && (
          <Button variant="default" onClick={() => setTyped(NO_FILTER)}>
            {text.clear}
          </Button>
        )}
      </Group>
      <DataTable
        label={places.audit}
        columns={columns}
        list={list}
        onOpen={setOpened}
        empty={<Empty icon={IconHistory} title={filtered ? text.noMatch : text.none} />}
      />
      {opened && (
        <Dialog title={opened.action} size="lg" onClose={() => setOpened(null)}>
          <Table variant="vertical" style={{ overflowWrap: "anywhere" }}>
            <Table.Tbody>
              {columns.map(({ title, cell }) => (
                <Table.Tr key={title}>
                  <Table.Th w={140} scope="row">
                    {title}
                  </Table.Th>
                  <Table.Td>{cell(opened)}</Table.Td>
                </Table.Tr>
              ))}
            </Table.Tbody>
          </Table>
        </Dialog>
      )}
    </Page>
  );
}
