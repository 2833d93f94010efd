// The page on one side; the rules and what they yield on the other.
import { Box, Button, Checkbox, Group, Paper, Text, Tooltip } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { Loading } from "../../parts/loading.tsx";
import { defineText } from "../../text/language.ts";
import { Address } from "./address.tsx";
import classes from "./builder.module.css";
import { Obstacle } from "./obstacle.tsx";
import { Results } from "./results.tsx";
import type { Chosen } from "./row.tsx";
import { Rules } from "./rules.tsx";
import { Stage } from "./stage.tsx";
import type { Drafting } from "./use-draft.ts";
import { usePage } from "./use-page.ts";

const useText = defineText({
  chromeHint: [
    "For a page that needs its scripts: the server runs them in Chrome",
    "适用于依赖脚本的页面：由服务器在 Chrome 中运行脚本",
  ],
  bare: ["This page has little text. Its scripts may write the rest.", "此页面几乎没有文字，其余内容可能由脚本生成。"],
  withChrome: ["Load it with Chrome", "用 Chrome 加载"],
  styles: ["Styles", "样式"],
  stylesHint: [
    "Switch the site's styles off to reach what is hidden or covered",
    "关闭网站样式，即可选取被隐藏或遮挡的内容",
  ],
});

export function Workbench({
  draft,
  change,
  offered,
  onLoad,
}: Drafting & { offered: string | null; onLoad: (url: string) => void }): ReactNode {
  const text = useText();
  const { url } = draft.rules[draft.open]!;
  const { data, error, isFetching, dataUpdatedAt, reload } = usePage(url, draft.chrome);
  const [styled, setStyled] = useState(true);
  const [chosen, setChosen] = useState<Chosen>(null);
  const page = error ? undefined : data?.page;
  return (
    <div className={classes.columns}>
      <Paper className={classes.pane}>
        <Group className={classes.bar} gap="sm">
          <Address
            key={offered ?? url}
            first={offered ?? url}
            loading={isFetching}
            onLoad={(to) => {
              if (to === url) reload();
              onLoad(to);
            }}
          />
          <Tooltip label={text.chromeHint}>
            <Checkbox
              label="Chrome"
              checked={draft.chrome}
              onChange={({ target }) => change({ ...draft, chrome: target.checked })}
            />
          </Tooltip>
          <Tooltip label={text.stylesHint}>
            <Checkbox label={text.styles} checked={styled} onChange={({ target }) => setStyled(target.checked)} />
          </Tooltip>
        </Group>
        {page?.isBare && !draft.chrome && (
          <Group className={classes.bar} justify="space-between" gap="xs" role="status">
            <Text size="sm">{text.bare}</Text>
            <Button size="compact-xs" variant="light" onClick={() => change({ ...draft, chrome: true })}>
              {text.withChrome}
            </Button>
          </Group>
        )}
        {page && (
          <Stage
            key={`${url} ${dataUpdatedAt}`}
            page={page}
            styled={styled}
            draft={draft}
            chosen={chosen}
            onChange={change}
            onChoose={setChosen}
          />
        )}
        {!page && isFetching && <Loading size="sm" flex={1} />}
        {!page && !isFetching && (
          <Box my="auto" style={{ overflow: "auto" }}>
            <Obstacle loaded={data?.page ? undefined : data} error={error} draft={draft} onRetry={reload} />
          </Box>
        )}
      </Paper>
      <div className={classes.side}>
        <Rules tree={page?.tree} draft={draft} chosen={chosen} onChoose={setChosen} onChange={change} />
        <Results draft={draft} loadedAt={page && !isFetching ? dataUpdatedAt : null} />
      </div>
    </div>
  );
}
