import { Button, Code, Group, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { useCommonText } from "../text/common.ts";
import { defineText } from "../text/language.ts";
import { Copy } from "./copy.tsx";
import { Dialog } from "./dialog.tsx";

const useText = defineText({ once: ["Copy it now. It is not shown again.", "请立即复制，之后不会再显示。"] });

export interface TokenDialogProps {
  title: string;
  token: string;
  onClose: () => void;
}

/** Shows a token for the only time. The token has the focus, so that no stray Enter closes it unseen. */
export function TokenDialog({ title, token, onClose }: TokenDialogProps): ReactNode {
  const [text, common] = [useText(), useCommonText()];
  return (
    <Dialog title={title} size="lg" firm onClose={onClose}>
      <Stack gap="sm">
        <Text>{text.once}</Text>
        <Code
          block
          tabIndex={0}
          data-autofocus
          style={{ userSelect: "all", whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}
        >
          {token}
        </Code>
        <Group justify="end" gap="xs">
          <Copy value={token} />
          <Button variant="default" onClick={onClose}>
            {common.close}
          </Button>
        </Group>
      </Stack>
    </Dialog>
  );
}
