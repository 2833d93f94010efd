import { Badge, Button, Code, Group, Text } from "@mantine/core";
import { IconKey, IconPlus } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import type { Key } from "../../../proto/messages.ts";
import { useChange, usePaged } from "../../api/queries.ts";
import { type Column, DataTable } from "../../parts/data-table.tsx";
import { Empty } from "../../parts/empty.tsx";
import { FormDialog } from "../../parts/form-dialog.tsx";
import { Page } from "../../parts/page.tsx";
import { When } from "../../parts/when.tsx";
import { type Role, useIdentity, useMay } from "../../session/identity.ts";
import { useRoleText } from "../../session/role-text.ts";
import { usePlaceText } from "../../shell/navigation.tsx";
import { useCommonText } from "../../text/common.ts";
import { defineText } from "../../text/language.ts";
import { NewKey } from "./new-key.tsx";

const useText = defineText({
  hint: ["People and programs sign in with these.", "用户和程序使用这些密钥登录。"],
  add: ["New key", "新建密钥"],
  note: ["Note", "备注"],
  role: ["Role", "角色"],
  yours: ["Yours", "当前使用"],
  revoke: ["Revoke", "吊销"],
  revoked: ["Revoked", "已吊销"],
  revokeTitle: [(id: string) => `Revoke the key ${id}`, (id: string) => `吊销密钥 ${id}`],
  warning: ["It stops working at once, and for good.", "该密钥将立即永久失效。"],
  ownWarning: ["You are signed in with this key, and will be signed out.", "你正在使用此密钥，吊销后将退出登录。"],
  none: ["No keys", "没有密钥"],
  noneHint: [
    "Until there is one, anyone on the server's machine is its administrator.",
    "创建密钥之前，服务器所在机器上的任何人都是管理员。",
  ],
});

export default function Keys(): ReactNode {
  const [text, common, places, roles] = [useText(), useCommonText(), usePlaceText(), useRoleText()];
  const { actor } = useIdentity();
  const [adding, setAdding] = useState(false);
  const [revoking, setRevoking] = useState<string | null>(null);
  const list = usePaged("listKeys", {}, ({ keys }) => keys);
  const idCell = ({ id }: Key): ReactNode => (
    <Group gap="xs" wrap="nowrap">
      <Code>{id}</Code>
      {actor === `key:${id}` && <Badge>{text.yours}</Badge>}
    </Group>
  );
  const endCell = ({ id, revoked_at }: Key): ReactNode =>
    revoked_at ? (
      <Text span size="sm" c="dimmed">
        {text.revoked} <When at={revoked_at} />
      </Text>
    ) : (
      <Button size="compact-xs" variant="default" aria-label={text.revokeTitle(id)} onClick={() => setRevoking(id)}>
        {text.revoke}
      </Button>
    );
  const columns: Column<Key>[] = [
    { title: "ID", width: 210, cell: idCell },
    { title: text.note, cell: ({ note }) => note },
    { title: text.role, width: 120, cell: ({ role }) => roles[role as Role] },
    { title: common.created, width: 124, cell: ({ created_at }) => <When at={created_at} /> },
    { title: "", width: 190, right: true, cell: endCell },
  ];
  const add = useMay()("admin") && (
    <Button leftSection={<IconPlus size={14} />} onClick={() => setAdding(true)}>
      {text.add}
    </Button>
  );
  const empty = <Empty icon={IconKey} title={text.none} hint={actor === "local" && text.noneHint} />;
  return (
    <Page title={places.keys} hint={text.hint} actions={add}>
      <DataTable label={places.keys} columns={columns} list={list} empty={empty} />
      {adding && <NewKey title={text.add} onClose={() => setAdding(false)} />}
      {revoking && <Revoke id={revoking} own={actor === `key:${revoking}`} onClose={() => setRevoking(null)} />}
    </Page>
  );
}

function Revoke({ id, own, onClose }: { id: string; own: boolean; onClose: () => void }): ReactNode {
  const text = useText();
  const change = useChange("revokeKey", { inPlace: true });
  const onSubmit = (): void => change.mutate({ id }, { onSuccess: onClose });
  return (
    <FormDialog
      title={text.revokeTitle(id)}
      action={text.revoke}
      danger
      change={change}
      onSubmit={onSubmit}
      onClose={onClose}
    >
      <Text>{text.warning}</Text>
      {own && <Text fw={600}>{text.ownWarning}</Text>}
    </FormDialog>
  );
}
