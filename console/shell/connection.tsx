import { Button, Group, Paper, Text } from "@mantine/core";
import { IconPlugConnectedX } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { CallError } from "../api/client.ts";
import { reconnect, useLive } from "../api/live.ts";
import { useFormat } from "../text/format.ts";
import { defineText } from "../text/language.ts";
import classes from "./shell.module.css";

const useText = defineText({
  lost: ["The connection is lost. Trying again…", "连接已断开，正在重试…"],
  since: [(time: string) => `Last updated ${time}`, (time: string) => `最后更新于 ${time}`],
  retry: ["Try now", "立即重试"],
});

export function LostConnection(): ReactNode {
  const [text, format] = [useText(), useFormat()];
  const { snapshot, error } = useLive();
  const details = [snapshot && text.since(format.time(snapshot.at)), error instanceof CallError && error.message];
  return (
    <Paper className={classes.lost} shadow="md" px="sm" py={6}>
      <Group gap="sm" wrap="nowrap">
        <IconPlugConnectedX size={18} color="var(--mantine-color-yellow-light-color)" style={{ flex: "none" }} />
        <div>
          <Text size="sm" fw={600} role="alert">
            {text.lost}
          </Text>
          <Text size="xs" c="dimmed" maw={480}>
            {details.filter(Boolean).join(" · ")}
          </Text>
        </div>
        <Button variant="default" flex="none" onClick={reconnect}>
          {text.retry}
        </Button>
      </Group>
    </Paper>
  );
}
