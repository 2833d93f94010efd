// Builds a task by clicking on its pages.
import { Group, Paper } from "@mantine/core";
import { useHotkeys } from "@mantine/hooks";
import { IconArrowBackUp, IconArrowForwardUp, IconClick, IconEraser, IconLock } from "@tabler/icons-react";
import { type ReactNode, useEffect, useEffectEvent } from "react";
import { useLocation, useSearchParams } from "react-router";
import { Empty } from "../../parts/empty.tsx";
import { IconButton } from "../../parts/icon-button.tsx";
import { Page } from "../../parts/page.tsx";
import { useMay } from "../../session/identity.ts";
import { defineText } from "../../text/language.ts";
import { addressIn } from "../tasks/address.ts";
import { Address } from "./address.tsx";
import { EMPTY, newDraft, withRule } from "./draft.ts";
import { Save } from "./save.tsx";
import { useDraft } from "./use-draft.ts";
import { Workbench } from "./workbench.tsx";

const useText = defineText({
  title: ["Rule builder", "规则生成器"],
  start: ["Start from a page", "从一个页面开始"],
  startHint: [
    "Give the address of a list or an article. Then click the values that you want, and the links that lead to more.",
    "输入列表页或文章页的地址，然后点击想要的值，以及通往更多页面的链接。",
  ],
  viewer: ["Your key may only look", "你的密钥只有查看权限"],
  viewerHint: ["Building a task takes the role operator.", "创建任务需要操作员角色。"],
  undo: ["Undo", "撤销"],
  redo: ["Redo", "重做"],
  clear: ["Start over", "重新开始"],
});

export default function Builder(): ReactNode {
  const text = useText();
  const drafting = useDraft();
  const { draft, change, undo, redo } = drafting;
  const may = useMay()("operator");
  const [search, setSearch] = useSearchParams();
  const offered = search.get("url");
  useHotkeys([
    ["mod+Z", () => undo?.()],
    ["mod+shift+Z", () => redo?.()],
  ]);

  /** Another site means another task. On the same one, the rule is tried on the new page. */
  function load(url: string, { afresh = false } = {}): void {
    const rule = draft.rules[draft.open];
    const goesOn = rule && !afresh && (draft.open > 0 || URL.parse(rule.url)?.host === URL.parse(url)?.host);
    if (url !== draft.rules[goesOn ? draft.open : 0]?.url)
      change(goesOn ? withRule(draft, { ...rule, url }) : newDraft(url));
    if (offered !== null) setSearch({}, { replace: true });
  }
  // No link can carry the router's state, so no other site can make the server fetch a page.
  const typed = (useLocation().state as { load?: boolean } | null)?.load && may ? addressIn(offered ?? "") : null;
  const loadTyped = useEffectEvent((url: string) => load(url, { afresh: true }));
  useEffect(() => (typed ? loadTyped(typed) : undefined), [typed]);

  const begun = draft.rules.length > 0;
  const actions = may && (
    <>
      <Group gap={0}>
        {(begun || undo || redo) && (
          <>
            <IconButton label={text.undo} icon={IconArrowBackUp} disabled={!undo} onClick={() => undo?.()} />
            <IconButton label={text.redo} icon={IconArrowForwardUp} disabled={!redo} onClick={() => redo?.()} />
            <IconButton label={text.clear} icon={IconEraser} disabled={!begun} onClick={() => change(EMPTY)} />
          </>
        )}
      </Group>
      {begun && <Save {...drafting} />}
    </>
  );
  return (
    <Page title={text.title} actions={actions}>
      {!may && (
        <Paper>
          <Empty icon={IconLock} title={text.viewer} hint={text.viewerHint} />
        </Paper>
      )}
      {may && !typed && begun && <Workbench {...drafting} offered={offered} onLoad={load} />}
      {may && !typed && !begun && (
        <Paper py="xl">
          <Empty icon={IconClick} title={text.start} hint={text.startHint}>
            <Address key={offered} first={offered ?? ""} alone onLoad={load} />
          </Empty>
        </Paper>
      )}
    </Page>
  );
}
