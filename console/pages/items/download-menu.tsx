import { Button, Menu, Text } from "@mantine/core";
import { IconChevronDown, IconDownload } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { defineText } from "../../text/language.ts";
import { download } from "./download.tsx";
import { type ShownRun, useRunDefinition } from "./run.ts";
import { fileName } from "./values.ts";

const useText = defineText({
  download: ["Download", "下载"],
  items: ["All items of this run", "本次运行的全部数据"],
  changes: ["All changes of this run", "本次运行的全部变更"],
  archive: ["The archived responses", "已存档的响应"],
});

const OF_ITEMS = {
  csv: "CSV",
  xlsx: "Excel",
  json: "JSON",
  jsonl: "JSON Lines",
  parquet: "Parquet",
  markdown: "Markdown",
};
const OF_ARCHIVE = { warc: "WARC", "warc.gz": "WARC (gzip)" };

export function DownloadMenu({ run, changes = false }: { run: ShownRun; changes?: boolean }): ReactNode {
  const text = useText();
  const archived = (useRunDefinition(run).archive === true || run.archive_run_id > 0) && !changes;
  const entry = ([format, title]: [string, string]): ReactNode => {
    const ending = format === "markdown" ? "zip" : format;
    const name = fileName([run.name, "run", run.run_id, ...(changes ? ["changes"] : [])], ending);
    return (
      <Menu.Item
        key={format}
        onClick={() => void download("exportItems", { name: run.name, run_id: run.run_id, format, changes }, name)}
        rightSection={
          <Text size="xs" c="dimmed" aria-hidden>
            .{ending}
          </Text>
        }
      >
        {title}
      </Menu.Item>
    );
  };
  return (
    <Menu position="bottom-end" width={220} shadow="md" withInitialFocusPlaceholder={false}>
      <Menu.Target>
        <Button variant="default" leftSection={<IconDownload size={14} />} rightSection={<IconChevronDown size={14} />}>
          {text.download}
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Label>{changes ? text.changes : text.items}</Menu.Label>
        {Object.entries(OF_ITEMS).map(entry)}
        {archived && <Menu.Label>{text.archive}</Menu.Label>}
        {archived && Object.entries(OF_ARCHIVE).map(entry)}
      </Menu.Dropdown>
    </Menu>
  );
}
