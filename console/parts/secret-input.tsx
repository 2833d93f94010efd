import { Textarea } from "@mantine/core";
import { IconEye, IconEyeOff } from "@tabler/icons-react";
import { type CSSProperties, type KeyboardEvent, type ReactNode, useState } from "react";
import { defineText } from "../text/language.ts";
import { IconButton } from "./icon-button.tsx";

/** The server's MIN_HIDDEN_LENGTH. */
const MIN_REDACTED_LENGTH = 8;
const MASKED = { WebkitTextSecurity: "disc" } as CSSProperties;

const useText = defineText({
  show: ["Show", "显示"],
  hide: ["Hide", "隐藏"],
  short: [
    (least: number) =>
      `Under ${least} characters, it is too short to be redacted. If a site sends it back, it will show in items, URLs and logs.`,
    (least: number) => `不足 ${least} 个字符，太短而无法脱敏。若网站将其返回，它会出现在数据、URL 和日志中。`,
  ],
  lines: [
    (count: number) => `${count} lines, saved with their line breaks.`,
    (count: number) => `共 ${count} 行，换行会原样保存。`,
  ],
  endsInBreak: ["It ends in a line break, which is saved too.", "末尾有换行，也会一并保存。"],
  newLine: ["Shift-Enter begins a new line.", "按 Shift-Enter 换行。"],
});

/** A form's masked field `value`. A password input would drop the line breaks of a key or a certificate. */
export function SecretInput({ label }: { label: string }): ReactNode {
  const text = useText();
  const [value, setValue] = useState("");
  const [shown, setShown] = useState(false);
  const lines = value.replace(/\n$/, "").split("\n").length;
  const notes = [
    value && value.length < MIN_REDACTED_LENGTH && text.short(MIN_REDACTED_LENGTH),
    lines > 1 && text.lines(lines),
    value.endsWith("\n") && text.endsInBreak,
  ].filter(Boolean);
  const submitOnEnter = (event: KeyboardEvent<HTMLTextAreaElement>): void => {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing || value.includes("\n")) return;
    event.preventDefault();
    event.currentTarget.form?.requestSubmit();
  };
  return (
    <Textarea
      name="value"
      label={label}
      value={value}
      onChange={({ target }) => setValue(target.value)}
      onKeyDown={submitOnEnter}
      rows={Math.min(value.split("\n").length, 8)}
      description={notes.join(" ") || text.newLine}
      descriptionProps={{
        "aria-live": "polite",
        c: notes.length ? "var(--mantine-color-yellow-light-color)" : undefined,
      }}
      inputWrapperOrder={["label", "input", "description"]}
      rightSection={
        <IconButton
          label={shown ? text.hide : text.show}
          icon={shown ? IconEyeOff : IconEye}
          onClick={() => setShown(!shown)}
        />
      }
      rightSectionPointerEvents="all"
      styles={{ input: shown ? {} : MASKED }}
      autoComplete="off"
      autoCapitalize="off"
      spellCheck={false}
      required
      data-autofocus
    />
  );
}
