import { MergeView } from "@codemirror/merge";
import { Paper, type PaperProps } from "@mantine/core";
import { type ReactNode, useLayoutEffect, useRef } from "react";
import classes from "./code.module.css";
import { type CodeLanguage, setup, usePhrases } from "./setup.ts";

export interface Side {
  label: string;
  text: string;
}

export interface DiffProps extends PaperProps {
  before: Side;
  after: Side;
  language: CodeLanguage;
}

/** Two texts side by side, with long stretches that are alike folded away. */
export function Diff({ before, after, language, ...size }: DiffProps): ReactNode {
  const phrases = usePhrases();
  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const side = (label: string, doc: string): object => ({
      doc,
      extensions: setup({ language, label, readOnly: true, phrases }),
    });
    const view = new MergeView({
      a: side(before.label, before.text),
      b: side(after.label, after.text),
      parent: frame.current!,
      collapseUnchanged: before.text === after.text ? undefined : { margin: 8, minSize: 12 },
      diffConfig: { scanLimit: 20_000, timeout: 500 },
    });
    return () => view.destroy();
  }, [before.label, before.text, after.label, after.text, language, phrases]);
  return <Paper ref={frame} className={classes.frame} {...size} />;
}
