import { Stack, Switch, VisuallyHidden } from "@mantine/core";
import { type ReactNode, useMemo, useState } from "react";
import type { JsonObject } from "../../../spider/json.ts";
import { Dialog } from "../../parts/dialog.tsx";
import type { ChangeRow } from "./change-rows.ts";
import { useChangesText } from "./changes-text.tsx";
import { differingFields } from "./differences.ts";
import { FieldRows } from "./field-rows.tsx";
import classes from "./items.module.css";
import { Origin } from "./origin.tsx";
import type { ShownRun } from "./run.ts";
import { WholeValue } from "./value.tsx";
import { clip, nameOf, ownFields, valueAt } from "./values.ts";

export function ChangeDialog({ run, row, onClose }: { run: ShownRun; row: ChangeRow; onClose: () => void }): ReactNode {
  const text = useChangesText();
  const { kind, before, after, title } = row;
  const [onlyDiffering, setOnlyDiffering] = useState(false);
  const differing = useMemo(() => new Set(before && after ? differingFields(before, after) : []), [before, after]);
  const sides = [
    { item: before, other: after, id: run.base_run_id, title: text.before, className: classes.before },
    { item: after, other: before, id: run.run_id, title: text.after, className: classes.after },
  ].filter((side): side is typeof side & { item: JsonObject } => side.item !== null);
  const newest = sides.at(-1)!;
  return (
    <Dialog title={`${text[kind]} · ${clip(title, 70)}`} size={sides.length > 1 ? "1100px" : "860px"} onClose={onClose}>
      <Stack gap="sm">
        <Origin run={{ name: run.name, run_id: newest.id }} item={newest.item} />
        {kind === "changed" && (
          <Switch
            label={text.onlyDiffering}
            checked={onlyDiffering}
            onChange={({ target }) => setOnlyDiffering(target.checked)}
          />
        )}
        <table className={classes.fields}>
          <thead>
            <tr>
              <th scope="col">{text.field}</th>
              {sides.map((side) => (
                <th key={side.id} scope="col">
                  {side.title(side.id)}
                </th>
              ))}
            </tr>
          </thead>
          <FieldRows fields={onlyDiffering ? [...differing] : ownFields(after, before)} columns={1 + sides.length}>
            {(field) => (
              <tr key={field} data-differs={differing.has(field) || undefined}>
                <th scope="row">
                  {nameOf(field)}
                  {differing.has(field) && <VisuallyHidden>, {text.differs}</VisuallyHidden>}
                </th>
                {sides.map(({ item, other, id, className }) => {
                  const value = valueAt(item, field);
                  const unlike = differing.has(field) ? valueAt(other, field) : undefined;
                  return (
                    <td key={id} className={className}>
                      {value === undefined ? (
                        <span className={classes.blank}>{text.absent}</span>
                      ) : (
                        <WholeValue value={value} unlike={unlike} run={{ name: run.name, run_id: id }} stem={field} />
                      )}
                    </td>
                  );
                })}
              </tr>
            )}
          </FieldRows>
        </table>
      </Stack>
    </Dialog>
  );
}
