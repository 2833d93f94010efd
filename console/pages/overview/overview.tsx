import { Box, Group } from "@mantine/core";
import type { ReactNode } from "react";
import { useLive } from "../../api/live.ts";
import { useCall } from "../../api/queries.ts";
import { Loading } from "../../parts/loading.tsx";
import { Page } from "../../parts/page.tsx";
import { usePlaceText } from "../../shell/navigation.tsx";
import { defineText } from "../../text/language.ts";
import { FirstTask, NewTask } from "../tasks/first-task.tsx";
import { PauseButton, PausedBar } from "./halts.tsx";
import { Nodes } from "./nodes.tsx";
import { EndedRuns, OpenRuns } from "./runs.tsx";
import { TrafficCharts } from "./traffic.tsx";

const useText = defineText({ hint: ["What is being crawled, and where.", "正在抓取什么，由哪些节点执行。"] });

export default function Overview(): ReactNode {
  const [text, places] = [useText(), usePlaceText()];
  const { snapshot, samples, rates, connection } = useLive();
  const hasRuns = Boolean(snapshot && snapshot.unfinished + snapshot.ended.length);
  const first = useCall("listTasks", { limit: 1 }, { everyMs: !hasRuns && 5000 });
  const actions = (
    <>
      {snapshot && !snapshot.paused_at && <PauseButton />}
      <NewTask />
    </>
  );
  return (
    <Page title={places.overview} hint={text.hint} actions={actions}>
      {snapshot?.paused_at && <PausedBar since={snapshot.paused_at} />}
      {!snapshot || (!hasRuns && first.isPending) ? (
        connection !== "lost" && <Loading size="xs" p="xl" />
      ) : !hasRuns && first.data?.tasks.length === 0 ? (
        <>
          <FirstTask />
          <Nodes cluster={snapshot.cluster} wide />
        </>
      ) : (
        <>
          <TrafficCharts samples={samples} />
          <OpenRuns snapshot={snapshot} rates={rates} />
          <Group align="start" gap="md" pb="lg" flex="none">
            <Box flex="3 1 662px" miw={0}>
              <Nodes cluster={snapshot.cluster} />
            </Box>
            <Box flex="2 1 454px" miw={0}>
              <EndedRuns runs={snapshot.ended} />
            </Box>
          </Group>
        </>
      )}
    </Page>
  );
}
