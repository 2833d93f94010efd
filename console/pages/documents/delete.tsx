import { Text } from "@mantine/core";
import type { ReactNode } from "react";
import { useChange } from "../../api/queries.ts";
import { FormDialog } from "../../parts/form-dialog.tsx";
import { useCommonText } from "../../text/common.ts";
import { useKind, useKindText } from "./kinds.ts";

export interface DeleteDocumentProps {
  name: string;
  onDeleted: () => void;
  onClose: () => void;
}

export function DeleteDocument({ name, onDeleted, onClose }: DeleteDocumentProps): ReactNode {
  const kind = useKind();
  const [words, common] = [useKindText(kind), useCommonText()];
  const change = useChange(`delete${kind.title}`, { inPlace: true });
  return (
    <FormDialog
      title={`${common.delete} ${name}`}
      action={common.delete}
      danger
      change={change}
      onSubmit={() => change.mutate({ name }, { onSuccess: onDeleted })}
      onClose={onClose}
    >
      <Text>{words.warning}</Text>
    </FormDialog>
  );
}
