import { Badge, Switch } from "@mantine/core";
import { IconHistory } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import type { AuditEntry } from "../../../proto/messages.ts";
import { useCall, usePaged } from "../../api/queries.ts";
import { type Column, DataTable } from "../../parts/data-table.tsx";
import { Empty } from "../../parts/empty.tsx";
import { Page } from "../../parts/page.tsx";
import { useMay } from "../../session/identity.ts";
import { usePlaceText } from "../../shell/navigation.tsx";
import { useFormat } from "../../text/format.ts";
import { defineText } from "../../text/language.ts";
import { Faint } from "../tasks/cells.tsx";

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
  none: ["Nothing has been changed yet", "还没有任何变更"],
});

export default function Audit(): ReactNode {
  const [text, places, format] = [useText(), usePlaceText(), useFormat()];
  const [all, setAll] = useState(false);
  const list = usePaged("listAudit", { all }, ({ entries }) => entries, { everyMs: 5000 });
  const keys = useCall("listKeys", { limit: 1000 }).data?.keys;
  const who = ({ actor }: AuditEntry): ReactNode => {
    const note = keys?.find(({ id }) => actor === `key:${id}`)?.note;
    return note ? (
      <span title={`${note} ${actor}`}>
        <bdi>{note}</bdi> <Faint>{actor}</Faint>
      </span>
    ) : (
      <span title={actor}>{actor}</span>
    );
  };
  const columns: Column<AuditEntry>[] = [
    { title: text.time, width: 200, cell: ({ at }) => format.time(at) },
    ...(all ? [{ title: text.tenant, width: 120, cell: ({ tenant }: AuditEntry) => tenant }] : []),
    { title: text.actor, width: 250, cell: who },
    { title: text.action, width: 150, cell: ({ action }) => action },
    { title: text.target, cell: ({ target }) => <span title={target}>{target}</span> },
    { title: text.address, width: 130, cell: ({ address }) => address },
    {
      title: text.outcome,
      width: 190,
      cell: ({ outcome }) => <Badge color={outcome === "OK" ? "gray" : "red"}>{outcome}</Badge>,
    },
  ];
  const everyone = useMay()("cluster_admin") && (
    <Switch label={text.all} checked={all} onChange={({ target }) => setAll(target.checked)} />
  );
  return (
    <Page title={places.audit} hint={text.hint} actions={everyone}>
      <DataTable
        label={places.audit}
        columns={columns}
        list={list}
        empty={<Empty icon={IconHistory} title={text.none} />}
      />
    </Page>
  );
}
