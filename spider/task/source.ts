import type { Source } from "../rule.ts";
import type { SourceInput } from "./input.ts";
import { oneOf, type Path } from "./problem.ts";

export const SOURCE_KINDS = [
  "selector",
  "xpath",
  "regex",
  "json_path",
  "json_ld",
  "meta",
  "header",
  "response",
] as const;

/** The source that a bare string means. No CSS selector begins like a JSONPath or an XPath. */
export function shortSource(expression: string): Source {
  if (/^\s*\$/.test(expression)) return { kind: "json_path", expression: expression.trim() };
  return { kind: /^\s*(\.{0,2}\/|\()/.test(expression) ? "xpath" : "selector", expression };
}

export function sourceOf(input: string | SourceInput, path: Path): Source | null {
  if (typeof input === "string") return shortSource(input);
  const kind = oneOf(input, SOURCE_KINDS, path);
  return kind ? { kind, expression: input[kind] ?? "" } : null;
}
