import type { ReactNode } from "react";
import { Faint } from "../tasks/cells.tsx";

/** A key by its note, where it has one. Anyone may choose any note, so the id stays beside it. */
export function Named({ id, name }: { id: string; name: string }): ReactNode {
  if (!name) return <span title={id}>{id}</span>;
  return (
    <span title={`${name} ${id}`}>
      <bdi>{name}</bdi> <Faint>{id}</Faint>
    </span>
  );
}
