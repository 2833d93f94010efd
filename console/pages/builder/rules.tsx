// The rules of the draft, and the parts of the one that is open.
import { Box, Button, Checkbox, Group, Paper, Text } from "@mantine/core";
import { IconArrowRight } from "@tabler/icons-react";
import type { Document } from "domhandler";
import { type ReactNode, useMemo } from "react";
import { defineText } from "../../text/language.ts";
import classes from "./builder.module.css";
import { type Draft, type Follow, type Rule, withRule } from "./draft.ts";
import { FieldRow, type PartProps } from "./field-row.tsx";
import { foundBy, membersIn, withList } from "./picks.ts";
import { type Chosen, Entry, Row } from "./row.tsx";
import { parentOf } from "./tree/page.ts";

const useText = defineText({
  rules: ["Rules", "规则"],
  ruleName: ["Rule name", "规则名"],
  badName: ["Give it a name of its own, of letters, digits and _", "请用字母、数字和 _ 起一个不重复的名称"],
  list: ["Item for each", "列表项"],
  fields: ["Fields", "字段"],
  follows: ["Links to follow", "跟进的链接"],
  next: ["Next page", "下一页"],
  into: [(rule: string) => `To ${rule}`, (rule: string) => `转到 ${rule}`],
  open: ["Pick from its page", "从其页面选取"],
  joins: ["Join these fields to its item", "将上述字段并入其数据"],
  firstValue: ["Click a value in the page, such as a title or a price.", "点击页面中的值，例如标题或价格。"],
  secondValue: ["Click another of the same kind to get a list.", "再点击一个同类的值即可得到列表。"],
  firstLink: [
    "Click a link to go on to the next page, or to each item's own.",
    "点击链接，即可跟进下一页或每一项的详情页。",
  ],
});

export interface RulesProps {
  tree: Document | undefined;
  draft: Draft;
  chosen: Chosen;
  onChoose: (chosen: Chosen) => void;
  onChange: (draft: Draft, topic?: string) => void;
}

export function Rules({ tree, draft, chosen, onChoose, onChange }: RulesProps): ReactNode {
  const text = useText();
  const rule = draft.rules[draft.open]!;
  const change = (next: Rule, topic?: string): void =>
    onChange(withRule(draft, next), topic && `${draft.open} ${topic}`);
  const open = (name: string): void => {
    onChange({ ...draft, open: draft.rules.findIndex((one) => one.name === name) }, "open");
    onChoose(null);
  };
  const partOf = (part: NonNullable<Chosen>["part"], index: number): PartProps => {
    const isChosen = chosen?.part === part && chosen.index === index;
    return { tree, rule, index, chosen: isChosen, onChoose: () => onChoose({ part, index }), onChange: change };
  };
  const checkName = (name: string): string | false =>
    (!/^\p{L}[\p{L}\p{N}_-]{0,39}$/u.test(name) || draft.rules.some((one) => one !== rule && one.name === name)) &&
    text.badName;
  const note = (words: string, heading = false): ReactNode => (
    <Text px={18} pt={heading ? 10 : 4} pb={2} size="xs" c="dimmed" fw={heading ? 600 : undefined}>
      {words}
    </Text>
  );
  return (
    <Paper component="section" aria-label={text.rules} className={classes.pane}>
      <Group className={classes.bar} gap={4} mih={43}>
        <Text size="xs" fw={600} c="dimmed" pl={10} pr={4}>
          {text.rules}
        </Text>
        {draft.rules.map(({ name }, index) => (
          <Button
            key={index}
            size="compact-xs"
            px="xs"
            maw={140}
            variant={index === draft.open ? "filled" : "default"}
            aria-pressed={index === draft.open}
            onClick={() => open(name)}
          >
            {name}
          </Button>
        ))}
      </Group>
      <Box key={draft.open} py={4} style={{ overflowY: "auto" }}>
        <Group className={classes.row} gap={2} wrap="nowrap" align="start">
          <Label>{text.ruleName}</Label>
          <Entry
            flex={1}
            aria-label={text.ruleName}
            value={rule.name}
            check={checkName}
            onChange={(name) => change({ ...rule, name }, "name")}
          />
        </Group>
        {rule.each && <ListRow {...partOf("list", 0)} />}
        {note(text.fields, true)}
        {rule.fields.map((_, index) => (
          <FieldRow key={index} {...partOf("fields", index)} />
        ))}
        {!rule.each && rule.fields.length < 2 && note(rule.fields.length > 0 ? text.secondValue : text.firstValue)}
        {rule.each && rule.fields.length === 0 && note(text.firstValue)}
        {note(text.follows, true)}
        {rule.follows.map((_, index) => (
          <FollowRow key={index} {...partOf("follows", index)} onOpen={open} />
        ))}
        {rule.follows.length === 0 && note(text.firstLink)}
      </Box>
    </Paper>
  );
}

function Label({ children, width = "32%" }: { children: string; width?: string }): ReactNode {
  return (
    <Text size="xs" lh="30px" pl={7} w={width} truncate>
      {children}
    </Text>
  );
}

function ListRow({ tree, rule, chosen, onChoose, onChange }: PartProps): ReactNode {
  const text = useText();
  const members = useMemo(() => tree && membersIn(tree, rule), [tree, rule]);
  const parents = [...new Set(members?.flatMap((member) => parentOf(member) ?? []))];
  return (
    <Row
      name={text.list}
      head={<Label width="100%">{text.list}</Label>}
      selector={rule.each}
      count={members?.length}
      chosen={chosen}
      onChoose={onChoose}
      onSelector={(each) => onChange({ ...rule, each }, "list")}
      onParent={tree && parents.length > 0 ? () => onChange(withList(tree, rule, parents)) : undefined}
      onRemove={() => tree && onChange(withList(tree, rule, []))}
    />
  );
}

function FollowRow({
  tree,
  rule,
  index,
  chosen,
  onChoose,
  onChange,
  onOpen,
}: PartProps & { onOpen: (rule: string) => void }): ReactNode {
  const text = useText();
  const follow = rule.follows[index]!;
  const count = useMemo(() => tree && foundBy(tree, rule, follow).length, [tree, rule, follow]);
  const set = (changes: Partial<Follow>, topic?: string): void =>
    onChange({ ...rule, follows: rule.follows.with(index, { ...follow, ...changes }) }, topic);
  const name = follow.rule ? text.into(follow.rule) : text.next;
  return (
    <Row
      name={name}
      head={<Label width="100%">{name}</Label>}
      selector={follow.selector}
      count={count}
      chosen={chosen}
      onChoose={onChoose}
      onSelector={(selector) => set({ selector }, `follow ${index}`)}
      onRemove={() => onChange({ ...rule, follows: rule.follows.toSpliced(index, 1) })}
    >
      {follow.rule && (
        <>
          <Button
            variant="light"
            size="compact-xs"
            rightSection={<IconArrowRight size={12} />}
            onClick={(event) => {
              event.stopPropagation();
              onOpen(follow.rule);
            }}
          >
            {text.open}
          </Button>
          {follow.inList && rule.fields.length > 0 && (
            <Checkbox
              label={text.joins}
              checked={follow.joins}
              onChange={({ target }) => set({ joins: target.checked })}
            />
          )}
        </>
      )}
    </Row>
  );
}
