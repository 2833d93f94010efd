import { useMemo } from "react";
import type { Column } from "../../parts/data-table.tsx";
import { useFormat } from "../../text/format.ts";
import { Screenshot } from "./blobs.tsx";
import classes from "./items.module.css";
import { useItemsText } from "./items-text.ts";
import { columnsOf, type ItemRow } from "./rows.ts";
import type { ShownRun } from "./run.ts";
import { BriefValue, PageAddress } from "./value.tsx";
import { nameOf, sharedSite, visible } from "./values.ts";

export function useItemColumns(
  { name, run_id, items }: ShownRun,
  rows: ItemRow[],
): { columns: Column<ItemRow>[]; someHidden: boolean } {
  const [text, format] = [useItemsText(), useFormat()];
  const numberWidth = 28 + 8 * format.count(Math.max(items, 999)).length;
  return useMemo(() => {
    const [run, site] = [{ name, run_id }, sharedSite(rows)];
    const { columns: fields, someHidden } = columnsOf(rows);
    const columns: (Column<ItemRow> | false)[] = [
      {
        title: "#",
        width: numberWidth,
        right: true,
        cell: ({ number }) => <span className={classes.quiet}>{format.count(number)}</span>,
      },
      rows.some(({ screenshot }) => screenshot) && {
        title: text.screenshot,
        width: 96,
        cell: ({ screenshot }) => screenshot && <Screenshot key={screenshot} run={run} reference={screenshot} small />,
      },
      rows.some(({ rule }) => rule !== rows[0]!.rule) && {
        title: text.rule,
        width: 100,
        cell: ({ rule }) => <bdi className={classes.quiet}>{visible(rule)}</bdi>,
      },
      ...fields.map(({ field, width, numeric }) => ({
        title: nameOf(field),
        width,
        right: numeric || undefined,
        cell: ({ cells, number }: ItemRow) => (
          <BriefValue brief={cells.get(field)} run={run} stem={`${number}-${field}`} />
        ),
      })),
      { title: text.page, cell: ({ url }) => <PageAddress url={url} site={site} /> },
    ];
    return { columns: columns.filter((column) => column !== false), someHidden };
  }, [name, run_id, rows, numberWidth, text, format]);
}
