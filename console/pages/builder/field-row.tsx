import { Button, Checkbox, Group, NativeSelect, TextInput } from "@mantine/core";
import type { Document } from "domhandler";
import { type ReactNode, useMemo } from "react";
import { defineText } from "../../text/language.ts";
import { type Field, KINDS, outsidePath, type Rule } from "./draft.ts";
import { spread, widerField } from "./picks.ts";
import { Entry, Row } from "./row.tsx";
import { foundBy } from "./sources.ts";

const useText = defineText({
  name: ["Field name", "字段名"],
  kind: ["Take as", "提取为"],
  attribute: ["Attribute", "属性"],
  all: ["All matches", "全部匹配"],
  required: ["Required", "必填"],
  spread: ["One item for each", "每个匹配一条数据"],
  taken: ["This name is taken", "此名称已被使用"],
  badName: ["A name is not a number, and has no _ first", "名称不能为空或纯数字，也不能以 _ 开头"],
  outside: [
    "Outside the list, use only tags, classes, ids, attributes and places",
    "列表之外只能使用标签、类、ID、属性和位置",
  ],
  oneStep: ["A group's heading is one tag, class or attribute", "分组标题只能用一个标签、类或属性表示"],
  text: ["Text", "文本"],
  number: ["Number", "数字"],
  integer: ["Whole number", "整数"],
  date: ["Date", "日期"],
  url: ["Address", "地址"],
  file: ["Downloaded file", "下载的文件"],
  html: ["HTML", "HTML"],
  markdown: ["Markdown", "Markdown"],
});

export interface PartProps {
  tree: Document | undefined;
  rule: Rule;
  index: number;
  chosen: boolean;
  onChoose: () => void;
  /** Changes with one topic are undone together. */
  onChange: (rule: Rule, topic?: string) => void;
}

export function FieldRow({ tree, rule, index, chosen, onChoose, onChange }: PartProps): ReactNode {
  const text = useText();
  const field = rule.fields[index]!;
  const count = useMemo(() => tree && foundBy(tree, rule, field).length, [tree, rule, field]);
  const set = (changes: Partial<Field> | null, topic?: string): void => {
    if (changes)
      onChange(
        { ...rule, fields: rule.fields.with(index, { ...field, ...changes }) },
        topic && `field ${index} ${topic}`,
      );
  };
  const checkName = (name: string): string | false =>
    /^\s*(_|\d*$)/.test(name)
      ? text.badName
      : rule.fields.some((one) => one !== field && one.name === name) && text.taken;
  return (
    <Row
      name={field.name}
      head={
        <Entry
          flex={1}
          styles={{ input: { fontWeight: 600 } }}
          aria-label={text.name}
          value={field.name}
          check={checkName}
          onChange={(name) => set({ name }, "name")}
        />
      }
      selector={field.selector}
      count={count}
      chosen={chosen}
      check={(selector) =>
        rule.each !== "" &&
        !field.inList &&
        outsidePath({ ...field, selector }) === null &&
        (field.nearest ? text.oneStep : text.outside)
      }
      onChoose={onChoose}
      onSelector={(selector) => set({ selector }, "selector")}
      onParent={tree && (() => set(widerField(tree, rule, field)))}
      onRemove={() => onChange({ ...rule, fields: rule.fields.toSpliced(index, 1) })}
    >
      {chosen && (
        <>
          <NativeSelect
            w={130}
            aria-label={text.kind}
            data={KINDS.map((value) => ({ value, label: text[value] }))}
            value={field.kind}
            onChange={({ target }) => set({ kind: target.value as Field["kind"] })}
          />
          <TextInput
            w={110}
            aria-label={text.attribute}
            placeholder={text.attribute}
            value={field.attribute}
            onChange={({ target }) => set({ attribute: target.value.trim() }, "attribute")}
          />
          <Group gap="sm">
            <Checkbox label={text.all} checked={field.all} onChange={({ target }) => set({ all: target.checked })} />
            <Checkbox
              label={text.required}
              checked={field.required}
              onChange={({ target }) => set({ required: target.checked })}
            />
          </Group>
          {tree && field.all && !rule.each && count! > 1 && (
            <Button variant="light" size="compact-xs" onClick={() => onChange(spread(tree, rule, field))}>
              {text.spread}
            </Button>
          )}
        </>
      )}
    </Row>
  );
}
