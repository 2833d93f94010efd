import { Tabs } from "@mantine/core";
import type { ReactNode } from "react";
import { Outlet, useLocation, useNavigate, useSearchParams } from "react-router";
import { useCall } from "../../api/queries.ts";
import { Page } from "../../parts/page.tsx";
import { Problem } from "../../parts/problem.tsx";
import { isOver, RunState } from "../../parts/run-state.tsx";
import { taskPlace } from "../../shell/places.ts";
import { defineText } from "../../text/language.ts";
import type { TaskContext } from "./context.ts";

const useTabText = defineText({
  summary: ["Summary", "概况"],
  items: ["Items", "数据"],
  changes: ["Changes", "变更"],
  ledger: ["Ledger", "请求记录"],
  failures: ["Dead letters", "死信"],
  runs: ["Runs", "运行历史"],
  edit: ["Definition", "定义"],
  versions: ["Versions", "版本"],
});

/** A task's page: its name and state, and the tabs. */
export default function TaskFrame(): ReactNode {
  const tabs = useTabText();
  const [search] = useSearchParams();
  const { pathname } = useLocation();
  const navigate = useNavigate();
  const [name, runId] = [search.get("name") ?? "", Number(search.get("run")) || 0];
  const { data: task, error } = useCall("getTask", { name });
  const latest = task?.latest_run ?? null;
  const status = useCall(
    "getStatus",
    { name, run_id: runId },
    { enabled: latest !== null, everyMs: (latest && !isOver(latest.status) && 1000) || false },
  );
  const run = status.data ?? (runId ? null : latest);
  const place: TaskContext["place"] = (tab, query) => taskPlace(name, tab, { ...(runId && { run: runId }), ...query });
  return (
    <Page title={name} badge={run && <RunState status={run.status} />}>
      <Problem error={error ?? status.error} />
      {task && (
        <>
          <Tabs value={pathname.split("/")[2]} onChange={(tab) => void navigate(place(tab ?? ""))} flex="none">
            <Tabs.List>
              {Object.entries(tabs).map(([tab, label]) => (
                <Tabs.Tab key={tab} value={tab} aria-controls={undefined}>
                  {label}
                </Tabs.Tab>
              ))}
            </Tabs.List>
          </Tabs>
          <Outlet key={name} context={{ task, run, place } satisfies TaskContext} />
        </>
      )}
    </Page>
  );
}
