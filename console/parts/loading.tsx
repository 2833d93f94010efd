import { Center, type CenterProps, Loader } from "@mantine/core";
import type { ReactNode } from "react";
import { useCommonText } from "../text/common.ts";

/** A spinner in the place of what has yet to come, with a name for a screen reader. */
export function Loading({ size, ...place }: CenterProps & { size: "xs" | "sm" }): ReactNode {
  const common = useCommonText();
  return (
    <Center {...place} role="status" aria-label={common.loading}>
      <Loader size={size} />
    </Center>
  );
}
