import { ActionIcon, Tooltip } from "@mantine/core";
import type { Icon } from "@tabler/icons-react";
import type { ReactNode } from "react";

export function IconButton({
  label,
  icon: Symbol,
  disabled,
  onClick,
}: {
  label: string;
  icon: Icon;
  disabled?: boolean;
  onClick: () => void;
}): ReactNode {
  return (
    <Tooltip label={label}>
      <ActionIcon aria-label={label} disabled={disabled} bg={disabled ? "none" : undefined} onClick={onClick}>
        <Symbol size={16} stroke={1.75} />
      </ActionIcon>
    </Tooltip>
  );
}
