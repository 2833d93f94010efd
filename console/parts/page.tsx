import { Group, Stack, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import type { ReactNode } from "react";

export interface PageProps {
  title: string;
  /** Stands beside the title, as a state does. */
  badge?: ReactNode;
  hint?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

/** A column as tall as the window. A child that can shrink, as a table can, scrolls inside it. */
export function Page({ title, badge, hint, actions, children }: PageProps): ReactNode {
  useDocumentTitle(`${title} · Spinneret`);
  return (
    <Stack gap="md" flex={1} mih={0}>
      <Group justify="space-between" align="start">
        <Stack gap={2} miw={0} flex="1 1 240px">
          <Group gap="sm" wrap="nowrap">
            <Title order={1} lineClamp={1}>
              {title}
            </Title>
            {badge}
          </Group>
          {hint && (
            <Text c="dimmed" size="sm" component="div">
              {hint}
            </Text>
          )}
        </Stack>
        <Group gap="xs">{actions}</Group>
      </Group>
      {children}
    </Stack>
  );
}
