// What the elements of real pages mean.
import { type AnyNode, type Element, isTag, isText } from "domhandler";
import { BREAKS, UNSEEN } from "../tree.ts";

const WORDLESS = new Set([...UNSEEN, "head", "title", "svg", "select", "datalist", "textarea", "annotation", "rp"]);
const MORE_BLOCKS = new Set(["center", "hgroup", "menu", "dir", "dialog", "search", "thead", "tbody", "tfoot"]);
const LINE_NUMBERS = /(?:^|\s)(?:linenos?|linenodiv|lnt|line-numbers-rows|rouge-gutter)(?:\s|$)/;
const PERMALINK_MARK = /^(?:[¶#§∞⚓\u200B]|🔗)\uFE0F?$/u;
const LANGUAGE = /(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush: ?|sourceCode )([\w+#.-]{1,30})(?=[\s;]|$)/;
const NO_LANGUAGE = /^(default|none|text|plain|plaintext|undefined)$/;

export type Removed = ReadonlySet<AnyNode>;

/** Only the start: the parser repeats an unclosed tag's attributes in every later block, however long they are. */
export function namesIn(attribute = ""): string {
  return attribute.slice(0, 500);
}

export function isBlock({ name }: Element): boolean {
  return BREAKS.has(name) || MORE_BLOCKS.has(name);
}

export function isHeading({ name }: Element): boolean {
  return /^h[1-6]$/.test(name);
}

/** Code, controls, a listing's line numbers, and the `¶` beside a heading. */
export function isUnread(element: Element): boolean {
  const { name, attribs, children } = element;
  if (WORDLESS.has(name) || LINE_NUMBERS.test(namesIn(attribs.class))) return true;
  if (name !== "a" || children.length !== 1) return false;
  const only = isTag(children[0]!) && children[0].children.length === 1 ? children[0].children[0]! : children[0]!;
  return isText(only) && PERMALINK_MARK.test(only.data.trim()) && Boolean(attribs.href?.includes("#"));
}

/** A page that loads its images late has a placeholder in `src`. */
export function imageSource({ attribs }: Element): string | undefined {
  const ofSet = /[^\s,]\S*/.exec(attribs.srcset ?? attribs["data-srcset"] ?? "")?.[0].replace(/,$/, "");
  const sources = [attribs["data-src"], attribs["data-original"], attribs.src, ofSet];
  return sources.find((source) => source?.trim() && !source.startsWith("data:"));
}

/** Highlighters name it on the `<code>` inside, on the `<pre>`, or on a wrapper. */
export function languageOf(pre: Element): string {
  for (const node of [
    pre.children.find((child) => isTag(child) && child.name === "code"),
    pre,
    pre.parent,
    pre.parent?.parent,
  ]) {
    if (!node || !isTag(node)) continue;
    const { class: classes = "", "data-lang": short, "data-language": named = short ?? "" } = node.attribs;
    const language = LANGUAGE.exec(`${namesIn(classes)} language-${named.slice(0, 31)}`)?.[1];
    if (language) return NO_LANGUAGE.test(language) ? "" : language;
  }
  return "";
}

/** The lines of a `<pre>`, which some highlighters part by `<br>` or `<div>`. */
export function codeLines(pre: Element, removed: Removed): string[] {
  let code = "";
  let atLineStart = true;
  const pending: (AnyNode | "end of line")[] = pre.children.toReversed();
  const write = (text: string): void => {
    code += text;
    if (text) atLineStart = text.endsWith("\n");
  };
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (node === "end of line") write(atLineStart ? "" : "\n");
    else if (isText(node)) write(node.data);
    else if (!isTag(node) || removed.has(node) || isUnread(node) || node.name === "button") continue;
    else if (node.name === "br") write("\n");
    else {
      if (node.name === "div" || node.name === "p" || node.name === "li") pending.push("end of line");
      for (let child = node.lastChild; child; child = child.prev) pending.push(child);
    }
  }
  const lines = code.trimEnd().split(/\r\n?|\n/);
  const first = lines.findIndex((line) => line.trim());
  return first < 0 ? [] : lines.slice(first);
}
