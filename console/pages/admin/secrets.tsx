import { Alert, Button, Code, Text, TextInput } from "@mantine/core";
import { IconLock, IconPencil, IconPlus, IconTrash } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import type { Secret } from "../../../proto/messages.ts";
import { useChange, usePaged } from "../../api/queries.ts";
import { useSaveSecret } from "../../api/secrets.ts";
import { type Column, DataTable } from "../../parts/data-table.tsx";
import { Empty } from "../../parts/empty.tsx";
import { FormDialog } from "../../parts/form-dialog.tsx";
import { IconButton } from "../../parts/icon-button.tsx";
import { Page } from "../../parts/page.tsx";
import { SecretInput } from "../../parts/secret-input.tsx";
import { When } from "../../parts/when.tsx";
import { useMay } from "../../session/identity.ts";
import { usePlaceText } from "../../shell/navigation.tsx";
import { useCommonText } from "../../text/common.ts";
import { defineText } from "../../text/language.ts";

const useText = defineText({
  hint: [
    "Passwords and tokens for your tasks. A saved value is never shown again.",
    "任务使用的密码和令牌。保存后不会再显示其值。",
  ],
  add: ["New secret", "新建机密"],
  replace: [(name: string) => `Replace ${name}`, (name: string) => `替换 ${name}`],
  remove: [(name: string) => `Delete ${name}`, (name: string) => `删除 ${name}`],
  warning: ["Runs that use it will pause until it is saved again.", "使用它的运行将暂停，直到重新保存该机密。"],
  taken: [
    (name: string) =>
      `${name} already exists. If you replace it, its old value is lost, and every task that uses it gets this one.`,
    (name: string) => `${name} 已存在。替换后旧值将丢失，所有使用它的任务都会改用新值。`,
  ],
  use: ["In a task", "在任务中引用"],
  value: ["Value", "值"],
  none: ["No secrets", "没有机密"],
  noneHint: [
    "Save one here, and write ${secret:NAME} in a header, cookie, URL or login.",
    "在此保存后，即可在请求头、Cookie、URL 或登录设置中写 ${secret:NAME}。",
  ],
});

interface DialogProps {
  /** Empty for a new one. */
  name: string;
  onClose: () => void;
}

export default function Secrets(): ReactNode {
  const [text, common, places] = [useText(), useCommonText(), usePlaceText()];
  const mayChange = useMay()("operator");
  const [open, setOpen] = useState<{ Form: (props: DialogProps) => ReactNode; name: string } | null>(null);
  const list = usePaged("listSecrets", {}, ({ secrets }) => secrets);
  const buttons = ({ name }: Secret): ReactNode => (
    <>
      <IconButton label={text.replace(name)} icon={IconPencil} onClick={() => setOpen({ Form: SetSecret, name })} />
      <IconButton label={text.remove(name)} icon={IconTrash} onClick={() => setOpen({ Form: DeleteSecret, name })} />
    </>
  );
  const columns: Column<Secret>[] = [
    { title: common.name, cell: ({ name }) => name },
    { title: text.use, cell: ({ name }) => <Code>{`\${secret:${name}}`}</Code> },
    { title: common.updated, width: 160, cell: ({ updated_at }) => <When at={updated_at} /> },
    ...(mayChange ? [{ title: "", width: 90, right: true, cell: buttons }] : []),
  ];
  const add = mayChange && (
    <Button leftSection={<IconPlus size={14} />} onClick={() => setOpen({ Form: SetSecret, name: "" })}>
      {text.add}
    </Button>
  );
  return (
    <Page title={places.secrets} hint={text.hint} actions={add}>
      <DataTable
        label={places.secrets}
        columns={columns}
        list={list}
        empty={<Empty icon={IconLock} title={text.none} hint={text.noneHint} />}
      />
      {open && <open.Form name={open.name} onClose={() => setOpen(null)} />}
    </Page>
  );
}

function SetSecret({ name, onClose }: DialogProps): ReactNode {
  const [text, common] = [useText(), useCommonText()];
  const change = useSaveSecret(onClose);
  const [typed, setTyped] = useState("");
  const chosen = name || typed.trim();
  const isTaken = change.data === "taken" && change.variables.name === chosen;
  return (
    <FormDialog
      title={name ? text.replace(name) : text.add}
      action={isTaken ? text.replace(chosen) : common.save}
      danger={isTaken}
      change={change}
      onSubmit={(field) => change.mutate({ name: chosen, value: field("value"), replace: name !== "" || isTaken })}
      onClose={onClose}
    >
      {!name && (
        <TextInput
          label={common.name}
          placeholder="SHOP_PASSWORD"
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
          required
          data-autofocus
        />
      )}
      <SecretInput label={text.value} />
      {isTaken && (
        <Alert color="yellow" p="xs">
          {text.taken(chosen)}
        </Alert>
      )}
    </FormDialog>
  );
}

function DeleteSecret({ name, onClose }: DialogProps): ReactNode {
  const [text, common] = [useText(), useCommonText()];
  const change = useChange("deleteSecret", { inPlace: true });
  const onSubmit = (): void => change.mutate({ name }, { onSuccess: onClose });
  return (
    <FormDialog
      title={text.remove(name)}
      action={common.delete}
      danger
      change={change}
      onSubmit={onSubmit}
      onClose={onClose}
    >
      <Text>{text.warning}</Text>
    </FormDialog>
  );
}
