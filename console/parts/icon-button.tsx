import { ActionIcon, Tooltip } from "@mantine/core";
import type { Icon } from "@tabler/icons-react";
import type { ReactNode } from "react";

export function IconButton({
  label,
  icon: Symbol,
  onClick,
}: {
  label: string;
  icon: Icon;
  onClick: () => void;
}): ReactNode {
  return (
    <Tooltip label={label}>
      <ActionIcon aria-label={label} onClick={onClick}>
        <Symbol size={16} stroke={1.75} />
      </ActionIcon>
    </Tooltip>
  );
}
