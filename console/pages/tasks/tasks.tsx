import { Button, Group, SegmentedControl, TextInput } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { useNavigate, useSearchParams } from "react-router";
import type { Run, TaskSummary } from "../../../proto/messages.ts";
import { useLive } from "../../api/live.ts";
import { usePaged } from "../../api/queries.ts";
import { type Column, DataTable } from "../../parts/data-table.tsx";
import { Empty } from "../../parts/empty.tsx";
import { Page } from "../../parts/page.tsx";
import { RunState } from "../../parts/run-state.tsx";
import { When } from "../../parts/when.tsx";
import { usePlaceText } from "../../shell/navigation.tsx";
import { taskPlace } from "../../shell/places.ts";
import { useFormat } from "../../text/format.ts";
import { defineText } from "../../text/language.ts";
import { Failures, Faint, RunProgress, TaskLink, useColumnText } from "./cells.tsx";
import { FirstTask, NewTask } from "./first-task.tsx";
import { FILTERS, type Filter, rowsOf } from "./rows.ts";

const useText = defineText({
  hint: ["Each with its latest run.", "每个任务及其最近一次运行。"],
  search: ["Filter by name", "按名称筛选"],
  all: ["All", "全部"],
  unfinished: ["Unfinished", "未完成"],
  failed: ["Failed", "已失败"],
  scheduled: ["Scheduled", "已排期"],
  last: ["Last run", "上次运行"],
  next: ["Next run", "下次运行"],
  never: ["Not run yet", "尚未运行"],
  stopped: ["Schedule stopped", "定时已停止"],
  none: ["No task matches", "没有匹配的任务"],
  clear: ["Show all tasks", "显示全部任务"],
});

const NAMES = Object.keys(FILTERS) as Filter[];
/** The stream tells of runs. This is for a task that someone else has only saved, or deleted. */
const READ_EVERY_MS = 15_000;

export default function Tasks(): ReactNode {
  const [text, places, titles] = [useText(), usePlaceText(), useColumnText()];
  const navigate = useNavigate();
  const [search, setSearch] = useSearchParams();
  // The router answers too late for a box that is being typed in.
  const [words, setWords] = useState(search.get("q") ?? "");
  const filter = NAMES.find((name) => name === search.get("state")) ?? "all";
  const choose = (q: string, state: string): void => {
    setWords(q);
    setSearch({ ...(q && { q }), ...(state !== "all" && { state }) }, { replace: true });
  };
  const list = usePaged("listTasks", { limit: 200 }, ({ tasks }) => tasks, { everyMs: READ_EVERY_MS });
  const rows = rowsOf(list.rows, useLive().snapshot, words, filter);
  const columns = useColumns();

  if (!list.loading && !list.error && !list.rows.length)
    return (
      <Page title={places.tasks} hint={text.hint} actions={<NewTask />}>
        <FirstTask />
      </Page>
    );
  const empty = (
    <Empty icon={IconSearch} title={text.none}>
      <Button variant="default" onClick={() => choose("", "all")}>
        {text.clear}
      </Button>
    </Empty>
  );
  return (
    <Page title={places.tasks} hint={text.hint} actions={<NewTask />}>
      <Group gap="xs">
        <TextInput
          type="search"
          aria-label={text.search}
          placeholder={text.search}
          leftSection={<IconSearch size={14} />}
          w={260}
          value={words}
          onChange={({ target }) => choose(target.value, filter)}
        />
        <SegmentedControl
          aria-label={titles.state}
          data={NAMES.map((value) => ({ value, label: text[value] }))}
          value={filter}
          onChange={(state) => choose(words, state)}
        />
      </Group>
      <DataTable
        label={places.tasks}
        columns={columns}
        list={{ ...list, rows }}
        empty={empty}
        onOpen={({ name }) => void navigate(taskPlace(name))}
      />
    </Page>
  );
}

function useColumns(): Column<TaskSummary>[] {
  const [text, titles, format] = [useText(), useColumnText(), useFormat()];
  const ofRun =
    (cell: (run: Run) => ReactNode) =>
    ({ latest_run: run }: TaskSummary): ReactNode =>
      run && cell(run);
  const next = ({ next_run_at: at, schedule }: TaskSummary): ReactNode =>
    at ? <When at={at} /> : <Faint>{schedule?.state === "STOPPED" ? text.stopped : "–"}</Faint>;
  return [
    { title: titles.task, cell: ({ name }) => <TaskLink name={name} to={taskPlace(name)} /> },
    {
      title: titles.state,
      width: 110,
      cell: ({ latest_run: run }) => (run ? <RunState status={run.status} /> : <Faint>{text.never}</Faint>),
    },
    { title: titles.progress, width: 116, cell: ofRun((run) => <RunProgress run={run} />) },
    { title: titles.items, width: 88, right: true, cell: ofRun((run) => format.count(run.items)) },
    { title: titles.failures, width: 100, right: true, cell: ofRun((run) => <Failures run={run} />) },
    { title: text.last, width: 124, cell: ofRun((run) => <When at={run.finished_at || run.created_at} />) },
    { title: text.next, width: 130, cell: next },
  ];
}
