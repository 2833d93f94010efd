import { Annotation, type Extension, StateEffect } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { Paper, type PaperProps } from "@mantine/core";
import { type ReactNode, type Ref, useEffectEvent, useImperativeHandle, useLayoutEffect, useRef } from "react";
import classes from "./code.module.css";
import { type CodeLanguage, setup, usePhrases } from "./setup.ts";

/** Its size is given as a Paper's is, such as `flex={1}` or `h={300}`. */
export interface CodeProps extends PaperProps {
  value: string;
  /** Without it the code can only be read. */
  onChange?: (value: string) => void;
  language: CodeLanguage;
  label: string;
  /** Keep it the same between renders. */
  extensions?: Extension;
  viewRef?: Ref<EditorView>;
}

const given = Annotation.define<true>();

export function CodeEditor({ value, onChange, language, label, extensions, viewRef, ...size }: CodeProps): ReactNode {
  const phrases = usePhrases();
  const frame = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const readOnly = !onChange;
  const changed = useEffectEvent((text: string) => onChange?.(text));
  const firstText = useEffectEvent(() => value);

  useLayoutEffect(() => {
    const editor = new EditorView({ parent: frame.current!, doc: firstText() });
    view.current = editor;
    return () => editor.destroy();
  }, []);
  useImperativeHandle(viewRef, () => view.current!, []);

  useLayoutEffect(() => {
    const listener = EditorView.updateListener.of(({ docChanged, state, transactions }) => {
      if (docChanged && !transactions.some((each) => each.annotation(given))) changed(state.doc.toString());
    });
    const all = [extensions ?? [], setup({ language, label, readOnly, phrases }), listener];
    view.current!.dispatch({ effects: StateEffect.reconfigure.of(all) });
  }, [language, label, readOnly, phrases, extensions]);

  useLayoutEffect(() => show(view.current!, value), [value]);

  return <Paper ref={frame} className={classes.frame} {...size} />;
}

/** Replaces only what differs, so that the cursor and the scrolling stay. */
function show(editor: EditorView, text: string): void {
  const [old, next] = [editor.state.doc.toString(), text.replace(/\r\n?/g, "\n")];
  if (old === next) return;
  const most = Math.min(old.length, next.length);
  let [from, kept] = [0, 0];
  while (from < most && old[from] === next[from]) from++;
  while (from + kept < most && old.at(-1 - kept) === next.at(-1 - kept)) kept++;
  const changes = { from, to: old.length - kept, insert: next.slice(from, next.length - kept) };
  editor.dispatch({ changes, annotations: given.of(true) });
}
