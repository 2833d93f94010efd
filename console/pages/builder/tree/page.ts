// The page as the crawler sees it: the same tree builder and the same selector engine. The frame only shows a copy,
// so nothing that is done to make that copy harmless can change what a selector matches.
import { compile } from "css-select";
import { type Document, type Element, isTag, isText, type ParentNode } from "domhandler";
import { parse } from "parse5";
import { adapter } from "parse5-htmlparser2-tree-adapter";

const UNSEEN = new Set(["head", "script", "style", "noscript", "template", "iframe", "noembed", "noframes"]);

export function parsePage(html: string): Document {
  return parse(html, { treeAdapter: adapter, scriptingEnabled: true });
}

/** In document order. A template's content is not part of the page. */
export function elementsIn(root: ParentNode): Element[] {
  const found: Element[] = [];
  const pending = childrenOf(root).reverse();
  for (let element = pending.pop(); element; element = pending.pop()) {
    found.push(element);
    for (let child = element.lastChild; child; child = child.prev) if (isTag(child)) pending.push(child);
  }
  return found;
}

export function childrenOf(node: ParentNode): Element[] {
  return node.children.filter(isTag);
}

export function parentOf({ parent }: Element): Element | null {
  return parent && isTag(parent) ? parent : null;
}

export function siblingOf(element: Element, side: "prev" | "next"): Element | null {
  let node = element[side];
  while (node && !isTag(node)) node = node[side];
  return node;
}

/** The element itself, then its ancestors, as far as `top` and without it. */
export function lineOf(element: Element, top?: ParentNode): Element[] {
  const line: Element[] = [];
  for (let at: Element | null = element; at && at !== top; at = parentOf(at)) line.push(at);
  return line;
}

export function linkAround(element: Element): Element | undefined {
  return lineOf(element).find(
    ({ name, attribs }) => name === "a" && /^(?!#|javascript:|mailto:|tel:)./i.test(attribs.href?.trim() ?? ""),
  );
}

/** What a rule's selector finds in the page, or under `each` in one element. A wrong selector finds nothing. */
export function select(selector: string, scope: ParentNode): Element[] {
  const pool = elementsIn(scope);
  if (isTag(scope) && selector.includes(":scope")) pool.unshift(scope);
  if (isTag(scope) && /^\s*(:scope\s*)?[+~]/.test(selector)) {
    let reach = selector.includes("~") ? Infinity : selector.split("+").length - 1;
    for (let next = siblingOf(scope, "next"); next && reach-- > 0; next = siblingOf(next, "next")) {
      for (const element of [next, ...elementsIn(next)]) pool.push(element);
    }
  }
  try {
    return pool.filter(matcher(selector, scope));
  } catch {
    return [];
  }
}

export function matcher(selector: string, scope?: ParentNode): (element: Element) => boolean {
  return compile<ParentNode["children"][number], Element>(selector, {}, scope && isTag(scope) ? scope : undefined);
}

/** The start of what a reader sees in it, which is enough to guess from. */
export function textOf(root: Element, maxLength = 200): string {
  let text = "";
  const pending = root.children.toReversed();
  for (let node = pending.pop(); node && text.length < maxLength; node = pending.pop()) {
    if (isText(node)) text = (text + node.data).replace(/\s+/g, " ");
    else if (isTag(node) && !UNSEEN.has(node.name)) {
      for (let child = node.lastChild; child; child = child.prev) pending.push(child);
    }
  }
  return text.trim().slice(0, maxLength);
}

/** Whether it has words of its own, or is a picture. */
export function isValue(element: Element): boolean {
  if (UNSEEN.has(element.name)) return false;
  return element.name === "img" || element.children.some((node) => isText(node) && node.data.trim() !== "");
}
