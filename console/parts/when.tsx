import { useForceUpdate, useInterval } from "@mantine/hooks";
import type { ReactNode } from "react";
import { useFormat } from "../text/format.ts";

/** A time from the API, which is empty where there is none. */
export function When({ at }: { at: string }): ReactNode {
  const format = useFormat();
  useInterval(useForceUpdate(), 30_000, { autoInvoke: true });
  if (!at) return "–";
  return (
    <time dateTime={at} title={format.time(at)}>
      {format.relative(at)}
    </time>
  );
}
