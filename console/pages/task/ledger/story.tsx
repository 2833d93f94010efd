import { Anchor, Code, Group, Stack, Text, Title } from "@mantine/core";
import { IconExternalLink } from "@tabler/icons-react";
import { Fragment, type ReactNode } from "react";
import { Link } from "react-router";
import type { Request } from "../../../../proto/messages.ts";
import { useCommonText } from "../../../text/common.ts";
import { useFormat } from "../../../text/format.ts";
import { defineText } from "../../../text/language.ts";
import { useWords } from "../words.ts";
import classes from "./ledger.module.css";
import { RequestState } from "./request-state.tsx";

const useText = defineText({
  visit: ["Open the page", "打开页面"],
  kind: ["Kind", "类型"],
  depth: ["Depth", "深度"],
  status: ["HTTP status", "HTTP 状态码"],
  fetcher: ["Fetched with", "抓取方式"],
  ledTo: ["Redirects to", "重定向到"],
  next: ["Next attempt", "下次尝试"],
  path: ["How it was found", "发现路径"],
  seed: ["It is a seed: the task names it, or it was added to the run.", "它是种子：由任务指定，或在运行中添加。"],
  errand: ["The crawler asked for it by itself.", "这是爬虫自行发起的请求。"],
  cut: [
    "Only the last steps are shown. Open the first to go further back.",
    "仅显示最后几步。打开第一步可继续向前追溯。",
  ],
  here: ["This URL", "此 URL"],
});

const useMeanings = defineText({
  queued: ["It waits for its turn and its host's budget.", "正在排队，等待轮到它且主机有可用额度。"],
  leased: ["A worker is fetching or reading it now.", "工作节点正在抓取或解析它。"],
  waiting: ["An attempt failed, and the next is not due yet.", "上一次尝试失败，还没到下一次的时间。"],
  done: ["It was fetched, and its items and links are stored.", "已抓取，其数据和链接均已保存。"],
  redirected: ["It led to another URL, which has the items.", "它重定向到了另一个 URL，数据记在那个 URL 下。"],
  skipped: ["It was left out on purpose.", "已有意跳过。"],
  dead: ["It failed for good.", "已彻底失败。"],
});

/** The server gives no more steps than this. */
const MAX_PATH = 50;

interface StoryProps {
  request: Request;
  /** Whether its `path` was filled. */
  traced: boolean;
  placeOf: (url: string) => string;
}

/** What became of one request, in words. */
export function Story({ request, traced, placeOf }: StoryProps): ReactNode {
  const [text, words, common, format] = [useText(), useWords(), useCommonText(), useFormat()];
  const meanings: Record<string, string> = useMeanings();
  const { url, method, kind, state, reason, detail, path, final_url: finalUrl } = request;
  const step = (to: string): ReactNode => (
    <Anchor component={Link} to={placeOf(to)} inherit lineClamp={3}>
      {to}
    </Anchor>
  );
  const facts: [string, ReactNode][] = [
    [words.detail, detail],
    [text.ledTo, finalUrl && step(finalUrl)],
    [text.kind, kind !== "page" && kind],
    [words.rule, request.rule],
    [text.depth, String(request.depth)],
    [words.attempts, String(request.attempts)],
    [text.status, request.http_status],
    [text.fetcher, [request.fetcher, request.fetcher_reason].filter(Boolean).join(" · ")],
    [text.next, request.retry_at && format.time(request.retry_at)],
    [common.updated, format.time(request.updated_at)],
  ];
  const isErrand = kind === "robots" || kind === "login";
  return (
    <Stack gap="sm">
      <Text fw={500} size="sm" lineClamp={6}>
        {method === "GET" ? url : `${method} ${url}`}{" "}
        {/^https?:\/\//.test(url) && (
          <Anchor href={url} target="_blank" rel="noreferrer noopener" aria-label={text.visit} title={text.visit}>
            <IconExternalLink size={14} style={{ verticalAlign: -2 }} />
          </Anchor>
        )}
      </Text>
      <Stack gap={4}>
        <Group gap="xs">
          <RequestState state={state} />
          {reason && <Code>{reason}</Code>}
        </Group>
        <Text size="sm">{[meanings[state], reason && words.reason(reason)].filter(Boolean).join(" ")}</Text>
      </Stack>
      <dl className={classes.facts}>
        {facts
          .filter(([, value]) => Boolean(value))
          .map(([label, value]) => (
            <Fragment key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </Fragment>
          ))}
      </dl>
      {traced && (
        <Stack gap={4}>
          <Title order={3}>{text.path}</Title>
          {(path.length === 0 || path.length >= MAX_PATH) && (
            <Text size="sm" c="dimmed">
              {path.length ? text.cut : isErrand ? text.errand : text.seed}
            </Text>
          )}
          {path.length > 0 && (
            <ol className={classes.path}>
              {path.map((from, at) => (
                <li key={at}>{step(from)}</li>
              ))}
              <li>{text.here}</li>
            </ol>
          )}
        </Stack>
      )}
    </Stack>
  );
}
