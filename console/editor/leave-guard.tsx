import { Button, Group, Text } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import type { ReactNode } from "react";
import { type Location, useBlocker } from "react-router";
import { Dialog } from "../parts/dialog.tsx";
import { defineText } from "../text/language.ts";
import type { Draft } from "./draft.ts";

const useText = defineText({
  title: ["Leave without saving?", "不保存就离开？"],
  body: [
    "Your changes are not saved. A draft waits for you here until this browser tab is closed.",
    "修改尚未保存。草稿会保留在此处，直到关闭这个浏览器标签页。",
  ],
  stay: ["Stay", "留在此页"],
  keep: ["Leave and keep the draft", "保留草稿并离开"],
  discard: ["Discard", "放弃修改"],
});

const subjectOf = ({ pathname, search }: Location): string => `${pathname}?${new URLSearchParams(search).get("name")}`;

export function LeaveGuard({ draft }: { draft: Draft }): ReactNode {
  const text = useText();
  const blocker = useBlocker(
    ({ currentLocation, nextLocation }) => draft.isDirty() && subjectOf(currentLocation) !== subjectOf(nextLocation),
  );
  useWindowEvent("beforeunload", (event) => draft.isDirty() && event.preventDefault());
  if (blocker.state !== "blocked") return null;
  const discard = (): void => {
    draft.discard();
    blocker.proceed();
  };
  return (
    <Dialog title={text.title} onClose={() => blocker.reset()}>
      <Text>{text.body}</Text>
      <Group justify="end" gap="xs" mt="lg">
        <Button variant="default" c="var(--mantine-color-red-light-color)" mr="auto" onClick={discard}>
          {text.discard}
        </Button>
        <Button variant="default" onClick={() => blocker.proceed()}>
          {text.keep}
        </Button>
        <Button onClick={() => blocker.reset()} data-autofocus>
          {text.stay}
        </Button>
      </Group>
    </Dialog>
  );
}
