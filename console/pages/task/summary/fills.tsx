import { Group, Progress, Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { Fill, Run } from "../../../../proto/messages.ts";
import { useCall } from "../../../api/queries.ts";
import { type Column, DataTable } from "../../../parts/data-table.tsx";
import { Section } from "../../../parts/section.tsx";
import { useFormat } from "../../../text/format.ts";
import { defineText } from "../../../text/language.ts";
import { useRunDefinition } from "../../items/run.ts";
import { Faint } from "../../tasks/cells.tsx";
import { useWords } from "../words.ts";
import { sourceAt } from "./sources.ts";

const useText = defineText({
  title: ["Fill rates", "字段填充率"],
  field: ["Field or link", "字段或链接"],
  source: ["Looks for", "查找内容"],
  found: ["Found", "命中 / 尝试"],
  rate: ["Fill rate", "填充率"],
  before: [(id: number) => `In #${id}`, (id: number) => `运行 #${id}`],
  beforeHint: [
    (id: number) => `Beside #${id}, the last successful run before it`,
    (id: number) => `对比此前最近一次成功的运行 #${id}`,
  ],
});

const isField = ({ path }: Fill): boolean => path.startsWith("fields.");
const partOf = ({ found, tried }: Fill): number => found / tried;

export function Fills({ run }: { run: Run }): ReactNode {
  const [text, words, format] = [useText(), useWords(), useFormat()];
  const { name, base_run_id: baseId } = run;
  // Retention may have taken that run, and then there is nothing to compare with.
  const { data } = useCall("getStatus", { name, run_id: baseId }, { enabled: baseId > 0 });
  const { rules } = useRunDefinition(run);
  const base = baseId > 0 ? data : undefined;
  const tried = run.fills.filter((fill) => fill.tried > 0);
  if (!tried.length) return null;
  const rows = [...tried.filter(isField), ...tried.filter((fill) => !isField(fill))];
  const before = ({ rule, path }: Fill): string => {
    const old = base?.fills.find((fill) => fill.rule === rule && fill.path === path && fill.tried > 0);
    return old ? format.percent(partOf(old)) : "–";
  };
  const isWarnedOf = ({ rule, path }: Fill): boolean =>
    run.warnings.some((warning) => [" ", ":"].some((end) => warning.startsWith(`rules.${rule}.${path}${end}`)));
  const bar = (fill: Fill): ReactNode => (
    <Group gap="xs" wrap="nowrap">
      <Progress
        aria-hidden
        flex={1}
        size="sm"
        value={100 * partOf(fill)}
        color={isWarnedOf(fill) ? "yellow" : undefined}
      />
      <Text span inherit w={36} ta="end" fw={isWarnedOf(fill) ? 700 : undefined}>
        {format.percent(partOf(fill))}
      </Text>
    </Group>
  );
  const columns: Column<Fill>[] = [
    { title: text.field, cell: ({ path }) => <span title={path}>{path.replace(/^fields\./, "")}</span> },
    { title: words.rule, width: 130, cell: ({ rule }) => rule },
    { title: text.source, cell: ({ rule, path }) => <Faint>{sourceAt(rules, `${rule}.${path}`)}</Faint> },
    {
      title: text.found,
      width: 170,
      right: true,
      cell: (fill) => `${format.count(fill.found)} / ${format.count(fill.tried)}`,
    },
    { title: text.rate, width: 220, right: true, cell: bar },
    ...(base ? [{ title: text.before(baseId), width: 100, right: true, cell: before }] : []),
  ];
  const hint = base && (
    <Text size="xs" c="dimmed">
      {text.beforeHint(baseId)}
    </Text>
  );
  return (
    <Section title={text.title} actions={hint}>
      <DataTable label={text.title} columns={columns} list={{ rows }} empty={null} maxHeight={426} />
    </Section>
  );
}
