import { Badge, Button, Group, Text, TextInput } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import type { Tenant } from "../../../proto/messages.ts";
import { call } from "../../api/client.ts";
import { queries, useAction, useCall, useChange, usePaged } from "../../api/queries.ts";
import type { Wire } from "../../api/wire.ts";
import { type Column, DataTable } from "../../parts/data-table.tsx";
import { FormDialog } from "../../parts/form-dialog.tsx";
import { Page } from "../../parts/page.tsx";
import { Problem } from "../../parts/problem.tsx";
import { Section } from "../../parts/section.tsx";
import { When } from "../../parts/when.tsx";
import { credentials } from "../../session/credentials.ts";
import { useIdentity, useMay } from "../../session/identity.ts";
import { usePlaceText } from "../../shell/navigation.tsx";
import { useCommonText } from "../../text/common.ts";
import { useFormat } from "../../text/format.ts";
import { defineText } from "../../text/language.ts";
import { EditQuota, HeldBy, QuotaTable } from "./quota.tsx";

const useText = defineText({
  hint: ["A run that meets a limit waits, and says so.", "达到限额的运行会等待，并说明原因。"],
  own: [(name: string) => `Limits of ${name}`, (name: string) => `${name} 的限额`],
  tenants: ["Tenants", "租户"],
  add: ["New tenant", "新建租户"],
  naming: ["Up to 32 lower-case letters, digits and hyphens.", "最多 32 个小写字母、数字或连字符。"],
  runs: ["Unfinished runs", "未完成的运行"],
  pages: ["Pages today", "今日页面数"],
  heldBy: ["Held back by", "受限于"],
  deleting: ["Being deleted", "正在删除"],
  deleteTitle: [(name: string) => `Delete the tenant ${name}`, (name: string) => `删除租户 ${name}`],
  warning: [
    "Its keys stop working at once and its runs are cancelled. Its tasks, items, schedules, secrets, scripts, templates and files are removed for good.",
    "其密钥将立即失效，运行将被取消；其任务、条目、定时、机密、脚本、模板和文件将被永久删除。",
  ],
  confirm: ["Type its name to confirm", "请输入租户名称以确认"],
  mismatch: ["That is not this tenant's name.", "输入的名称与该租户不符。"],
  stored: ["Stored", "已用存储"],
});

export default function Quotas(): ReactNode {
  const [text, common, places, format] = [useText(), useCommonText(), usePlaceText(), useFormat()];
  const { tenant } = useIdentity();
  const isAdmin = useMay()("cluster_admin");
  const [editing, setEditing] = useState<Wire<Tenant> | null>(null);
  const [deleting, setDeleting] = useState<string | null>(null);
  const [adding, setAdding] = useState(false);
  const own = useCall("getTenant", { name: tenant }, { everyMs: 5000 });
  const list = usePaged("listTenants", {}, ({ tenants }) => tenants, { enabled: isAdmin, everyMs: 5000 });
  const edit = (which: Wire<Tenant>): ReactNode => (
    <Button
      size="compact-xs"
      variant="default"
      aria-label={`${common.edit} ${which.name}`}
      onClick={() => setEditing(which)}
    >
      {common.edit}
    </Button>
  );
  const actions = (which: Wire<Tenant>): ReactNode => (
    <Group gap="xs" justify="end" wrap="nowrap">
      {which.deleting ? <Badge color="red">{text.deleting}</Badge> : edit(which)}
      {which.name !== "default" && !which.deleting && (
        <Button
          size="compact-xs"
          variant="default"
          aria-label={text.deleteTitle(which.name)}
          onClick={() => setDeleting(which.name)}
        >
          {common.delete}
        </Button>
      )}
    </Group>
  );
  const columns: Column<Wire<Tenant>>[] = [
    { title: common.name, cell: ({ name }) => name },
    { title: text.heldBy, least: 200, cell: (which) => <HeldBy tenant={which} /> },
    { title: text.runs, width: 130, right: true, cell: ({ usage }) => format.count(usage?.unfinished_runs ?? 0) },
    { title: text.pages, width: 110, right: true, cell: ({ usage }) => format.count(usage?.pages_today ?? 0) },
    { title: text.stored, width: 100, right: true, cell: ({ usage }) => format.bytes(usage?.stored_bytes ?? 0) },
    { title: common.created, width: 124, cell: ({ created_at }) => <When at={created_at} /> },
    { title: "", width: 150, right: true, cell: actions },
  ];
  const add = isAdmin && (
    <Button leftSection={<IconPlus size={14} />} onClick={() => setAdding(true)}>
      {text.add}
    </Button>
  );
  return (
    <Page title={places.quotas} hint={text.hint} actions={add}>
      <Problem error={own.error} />
      {own.data && (
        <Section title={text.own(tenant)}>
          <QuotaTable label={text.own(tenant)} tenant={own.data} />
        </Section>
      )}
      {isAdmin && !own.isPending && (
        <Section title={text.tenants}>
          <DataTable label={text.tenants} columns={columns} list={list} empty={null} maxHeight={400} />
        </Section>
      )}
      {editing && <EditQuota title={text.own(editing.name)} tenant={editing} onClose={() => setEditing(null)} />}
      {deleting && <DeleteTenant name={deleting} onClose={() => setDeleting(null)} />}
      {adding && <NewTenant onClose={() => setAdding(false)} />}
    </Page>
  );
}

function NewTenant({ onClose }: { onClose: () => void }): ReactNode {
  const [text, common] = [useText(), useCommonText()];
  const change = useChange("addTenant", { inPlace: true });
  return (
    <FormDialog
      title={text.add}
      action={common.save}
      change={change}
      onSubmit={(field) => change.mutate({ name: field("name").trim() }, { onSuccess: onClose })}
      onClose={onClose}
    >
      <TextInput name="name" label={common.name} description={text.naming} required data-autofocus />
    </FormDialog>
  );
}

function DeleteTenant({ name, onClose }: { name: string; onClose: () => void }): ReactNode {
  const [text, common] = [useText(), useCommonText()];
  const change = useAction({
    async mutationFn(typed: string) {
      if (typed !== name) throw new Error(text.mismatch);
      const { key, tenant } = credentials.get();
      await call("deleteTenant", { name }, { as: { key, tenant: "" } });
      if (tenant === name) credentials.actFor("");
      else void queries.invalidateQueries();
    },
  });
  return (
    <FormDialog
      title={text.deleteTitle(name)}
      action={common.delete}
      danger
      change={change}
      onSubmit={(field) => change.mutate(field("name").trim(), { onSuccess: onClose })}
      onClose={onClose}
    >
      <Text>{text.warning}</Text>
      <TextInput name="name" label={text.confirm} autoComplete="off" required data-autofocus />
    </FormDialog>
  );
}
