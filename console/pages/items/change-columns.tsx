import { type ReactNode, useMemo } from "react";
import type { Column } from "../../parts/data-table.tsx";
import type { ChangeRow } from "./change-rows.ts";
import { KindBadge, useChangesText } from "./changes-text.tsx";
import classes from "./items.module.css";
import type { ShownRun } from "./run.ts";
import { PageAddress } from "./value.tsx";
import { nameOf, sharedSite } from "./values.ts";

function Side({ row, side }: { row: ChangeRow; side: "before" | "after" }): ReactNode {
  if (!row[side]) return null;
  return row.fields.map(({ field, [side]: line }) => (
    <span key={field} className={`${classes.pair} ${classes[side]}`}>
      <bdi className={classes.quiet}>{nameOf(field)}</bdi>{" "}
      <bdi>{row.kind === "changed" ? <mark>{line ?? "–"}</mark> : line}</bdi>
    </span>
  ));
}

export function useChangeColumns(run: ShownRun, rows: ChangeRow[]): Column<ChangeRow>[] {
  const text = useChangesText();
  const site = useMemo(() => sharedSite(rows), [rows]);
  return [
    { title: text.change, width: 100, cell: ({ kind }) => <KindBadge kind={kind} /> },
    { title: text.item, width: 220, cell: ({ title }) => <bdi>{title}</bdi> },
    { title: text.before(run.base_run_id), cell: (row) => <Side row={row} side="before" /> },
    { title: text.after(run.run_id), cell: (row) => <Side row={row} side="after" /> },
    { title: text.page, width: 170, cell: ({ url }) => <PageAddress url={url} site={site} /> },
  ];
}
