import { Button } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { useFormat } from "../../text/format.ts";
import { defineText } from "../../text/language.ts";

const useText = defineText({
  more: [(count: string) => `Show more fields (${count} left)`, (count: string) => `显示更多字段（还有 ${count} 个）`],
});

const AT_ONCE = 200;

export interface FieldRowsProps {
  fields: string[];
  columns: number;
  children: (field: string) => ReactNode;
}

/** A table's body with a row for each field, of which an item may have thousands. */
export function FieldRows({ fields, columns, children }: FieldRowsProps): ReactNode {
  const [text, format] = [useText(), useFormat()];
  const [count, setCount] = useState(AT_ONCE);
  return (
    <tbody>
      {fields.slice(0, count).map(children)}
      {fields.length > count && (
        <tr>
          <td colSpan={columns}>
            <Button variant="default" size="compact-xs" onClick={() => setCount(count + AT_ONCE)}>
              {text.more(format.count(fields.length - count))}
            </Button>
          </td>
        </tr>
      )}
    </tbody>
  );
}
