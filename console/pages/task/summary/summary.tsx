import { Alert, Anchor, Stack } from "@mantine/core";
import { IconAlertCircle, IconAlertTriangle } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import type { Run } from "../../../../proto/messages.ts";
import { type Column, DataTable } from "../../../parts/data-table.tsx";
import { Section } from "../../../parts/section.tsx";
import { useFormat } from "../../../text/format.ts";
import { defineText } from "../../../text/language.ts";
import { useTask } from "../context.ts";
import { NotRun } from "../not-run.tsx";
import { FailedChecks } from "../verdict.tsx";
import { useWords } from "../words.ts";
import { Fills } from "./fills.tsx";
import { History } from "./history.tsx";
import { Hosts } from "./hosts.tsx";
import { Intakes } from "./intakes.tsx";
import { Progress } from "./progress.tsx";
import { NextRun } from "./schedule.tsx";
import { Sinks } from "./sinks.tsx";

const useText = defineText({
  failed: [(why: string) => `The run failed: ${why}`, (why: string) => `运行失败：${why}`],
  commonest: [(why: string) => `Most often: ${why}`, (why: string) => `最常见的原因：${why}`],
  see: ["See the requests", "查看这些请求"],
  skipped: ["Skipped requests", "已跳过的请求"],
  count: ["Requests", "请求数"],
});

export default function Summary(): ReactNode {
  const { run } = useTask();
  if (!run) {
    return (
      <>
        <NextRun />
        <NotRun />
      </>
    );
  }
  return (
    <Stack key={run.run_id} gap="md" flex="none" pb="lg">
      <Progress run={run} />
      <Troubles run={run} />
      <NextRun />
      {!run.archive_run_id && <Hosts run={run} />}
      <Sinks run={run} />
      <Intakes run={run} />
      <Fills run={run} />
      <Skipped run={run} />
      <History run={run} />
    </Stack>
  );
}

function Troubles({ run }: { run: Run }): ReactNode {
  const [text, words, { place }] = [useText(), useWords(), useTask()];
  const [failed] = Object.keys(run.failed);
  const [skipped] = Object.keys(run.skipped);
  const reason = run.pages_done === 0 && (failed ?? skipped);
  const requests = failed ? place("failures", { reason: failed }) : place("ledger", { state: "skipped" });
  return (
    <>
      <FailedChecks run={run} />
      {run.failure && !(run.failed_checks.length > 0 && run.pages_queued === 0) && (
        <Alert color="red" p="xs" icon={<IconAlertCircle size={16} />} style={{ overflowWrap: "anywhere" }}>
          {text.failed(words.sentence(run.failure))}
          {reason && (
            <div>
              {text.commonest(words.reason(reason))}{" "}
              <Anchor component={Link} to={requests} inherit c="inherit" underline="always">
                {text.see}
              </Anchor>
            </div>
          )}
        </Alert>
      )}
      {run.warnings.length > 0 && (
        <Alert color="yellow" p="xs" role="note" icon={<IconAlertTriangle size={16} />}>
          {run.warnings.map((warning, at) => (
            <div key={at}>{words.sentence(warning)}</div>
          ))}
        </Alert>
      )}
    </>
  );
}

function Skipped({ run }: { run: Run }): ReactNode {
  const [text, words, format, { place }] = [useText(), useWords(), useFormat(), useTask()];
  const rows = Object.entries(run.skipped);
  if (!rows.length) return null;
  const link = ([reason]: [string, number]): ReactNode => (
    <Anchor component={Link} to={place("ledger", { state: "skipped", reason })} inherit>
      {reason}
    </Anchor>
  );
  const columns: Column<[string, number]>[] = [
    { title: words.why, width: 180, cell: link },
    { title: words.detail, cell: ([reason]) => words.reason(reason) },
    { title: text.count, width: 110, right: true, cell: ([, count]) => format.count(count) },
  ];
  return (
    <Section title={text.skipped}>
      <DataTable label={text.skipped} columns={columns} list={{ rows }} empty={null} maxHeight={600} />
    </Section>
  );
}
