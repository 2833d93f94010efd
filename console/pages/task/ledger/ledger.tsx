import { Button, Group, NativeSelect, TextInput } from "@mantine/core";
import { IconListSearch, IconPlus, IconSearch } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { useNavigate, useSearchParams } from "react-router";
import type { Request, Run } from "../../../../proto/messages.ts";
import { usePaged } from "../../../api/queries.ts";
import { type Column, DataTable } from "../../../parts/data-table.tsx";
import { Empty } from "../../../parts/empty.tsx";
import { isOver } from "../../../parts/run-state.tsx";
import { When } from "../../../parts/when.tsx";
import { useMay } from "../../../session/identity.ts";
import { useCommonText } from "../../../text/common.ts";
import { useFormat } from "../../../text/format.ts";
import { defineText } from "../../../text/language.ts";
import { useTask } from "../context.ts";
import { NotRun } from "../not-run.tsx";
import { useWords } from "../words.ts";
import { AddUrls } from "./add-urls.tsx";
import classes from "./ledger.module.css";
import { LookUp } from "./look-up.tsx";
import { RequestState, useStateText } from "./request-state.tsx";

const useText = defineText({
  requests: ["Requests", "请求"],
  url: ["URL to look up", "要查询的 URL"],
  paste: ["Paste any URL to see what became of it", "粘贴任意 URL，查看它的处理结果"],
  lookUp: ["Look up", "查询"],
  anyState: ["All states", "全部状态"],
  open: ["To do", "待处理"],
  anyReason: ["All reasons", "全部原因"],
  add: ["Add URLs", "添加 URL"],
  depth: ["Depth", "深度"],
  none: ["No requests yet", "还没有请求"],
  noneFit: ["No request fits this filter", "没有符合筛选条件的请求"],
  showAll: ["Show all", "显示全部"],
});

type Query = Record<"state" | "reason" | "url", string>;

export default function Ledger(): ReactNode {
  const { run } = useTask();
  return run ? <RunLedger run={run} /> : <NotRun />;
}

function RunLedger({ run }: { run: Run }): ReactNode {
  const [text, words, common, states, format] = [useText(), useWords(), useCommonText(), useStateText(), useFormat()];
  const [{ place }, [search], navigate] = [useTask(), useSearchParams(), useNavigate()];
  const [state = "", reason = "", url = ""] = ["state", "reason", "url"].map((key) => search.get(key) ?? "");
  const [draft, setDraft] = useState({ over: url, typed: url });
  if (draft.over !== url) setDraft({ over: url, typed: url });
  const [adding, setAdding] = useState(false);
  const mayAdd = useMay()("operator") && !isOver(run.status) && run.status !== "CANCELLING";
  const placeWith = (change: Partial<Query>): string =>
    place("ledger", Object.fromEntries(Object.entries({ state, reason, url, ...change }).filter(([, value]) => value)));
  const go = (change: Partial<Query>, row?: Request): void => void navigate(placeWith(change), { state: row });

  const ask = { name: run.name, run_id: run.run_id, state, reason, limit: 200 };
  const list = usePaged("listRequests", ask, ({ requests }) => requests, { everyMs: !isOver(run.status) && 3000 });
  const unchanged: Record<string, number> = run.pages_unchanged ? { unchanged: run.pages_unchanged } : {};
  const tallies: Record<string, Record<string, number>> = { skipped: run.skipped, dead: run.failed, done: unchanged };
  const tally = state ? tallies[state] : { ...run.skipped, ...run.failed, ...unchanged };
  const stateWith = (own: string): string => state || (Object.keys(tallies).find((key) => tallies[key]![own]) ?? "");
  const reasons = Object.entries({ ...(reason && { [reason]: 0 }), ...tally })
    .map(([value, count]) => ({ value, label: `${value} (${format.count(count)})` }))
    .sort((a, b) => a.value.localeCompare(b.value));

  const columns: Column<Request>[] = [
    {
      title: "URL",
      least: 280,
      cell: ({ method, url: own }) => <span title={own}>{method === "GET" ? own : `${method} ${own}`}</span>,
    },
    { title: words.state, width: 120, cell: (request) => <RequestState state={request.state} /> },
  ];
  const details: Column<Request>[] = [
    { title: words.why, width: 160, cell: ({ reason: own }) => own && <span title={words.reason(own)}>{own}</span> },
    { title: words.rule, width: 100, cell: ({ rule }) => rule },
    { title: text.depth, width: 64, right: true, cell: ({ depth }) => depth },
    { title: common.updated, width: 130, cell: ({ updated_at: at }) => <When at={at} /> },
  ];
  const empty = (
    <Empty icon={IconListSearch} title={state || reason ? text.noneFit : text.none}>
      {(state || reason) && (
        <Button variant="default" onClick={() => go({ state: "", reason: "" })}>
          {text.showAll}
        </Button>
      )}
    </Empty>
  );
  return (
    <>
      <Group gap="xs">
        <form
          role="search"
          style={{ display: "flex", flex: "1 1 320px", gap: 6 }}
          onSubmit={(event) => {
            event.preventDefault();
            go({ url: draft.typed.trim() });
          }}
        >
          <TextInput
            flex={1}
            aria-label={text.url}
            placeholder={text.paste}
            leftSection={<IconSearch size={14} />}
            spellCheck={false}
            value={draft.typed}
            onChange={({ target }) => setDraft({ over: url, typed: target.value })}
          />
          <Button type="submit" variant="default">
            {text.lookUp}
          </Button>
        </form>
        <NativeSelect
          w={130}
          aria-label={words.state}
          data={Object.entries({ "": text.anyState, open: text.open, ...states }).map(([value, label]) => ({
            value,
            label,
          }))}
          value={state}
          onChange={({ target }) => go({ state: target.value, reason: "" })}
        />
        <NativeSelect
          w={190}
          aria-label={words.why}
          data={[{ value: "", label: text.anyReason }, ...reasons]}
          disabled={!reasons.length}
          value={reason}
          onChange={({ target }) => go({ state: stateWith(target.value), reason: target.value })}
        />
        {mayAdd && (
          <Button variant="default" leftSection={<IconPlus size={14} />} onClick={() => setAdding(true)}>
            {text.add}
          </Button>
        )}
      </Group>
      <div className={classes.split}>
        <div className={classes.list}>
          <DataTable
            key={`${run.run_id} ${state} ${reason}`}
            label={text.requests}
            columns={url ? columns : [...columns, ...details]}
            list={list}
            empty={empty}
            onOpen={(request) => go({ url: request.url }, request)}
          />
        </div>
        {url && (
          <LookUp run={run} pasted={url} placeOf={(to) => placeWith({ url: to })} onClose={() => go({ url: "" })} />
        )}
      </div>
      {adding && <AddUrls name={run.name} title={text.add} onClose={() => setAdding(false)} />}
    </>
  );
}
