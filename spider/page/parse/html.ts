import { type Document, hasChildren, type ParentNode } from "domhandler";
import { checkCount, checkDepth, MAX_DEPTH, MAX_ELEMENTS } from "../limits.ts";
import { TreeBuilder } from "./html/builder.ts";
import { tokenize } from "./html/tokenizer.ts";
import { parseRendered } from "./rendered.ts";
import { attachShadowRoots } from "./shadow-roots.ts";

const withoutBase = new WeakSet<Document>();

/** True for a tree that `parseHtml` made from a page with no `<base>`, which saves a search. */
export function lacksBase(tree: Document): boolean {
  return withoutBase.has(tree);
}

/** The tree that a browser builds. The parse stops as soon as it passes a limit. */
export function parseHtml(text: string): Document {
  const builder = new TreeBuilder();
  tokenize(text, builder);
  const { document, mostOpen, shadowTemplates } = builder;
  if (shadowTemplates.length > 0) attachShadowRoots(shadowTemplates);
  // A misnested <form> or <a> leaves the parser's stack but stays an ancestor, so a tree can be deeper than that.
  // So can one whose nodes have moved into slots.
  if (mostOpen > MAX_DEPTH / 4 || shadowTemplates.length > 0) checkTreeDepth(document);
  if (!builder.metBase) withoutBase.add(document);
  return document;
}

/** The tree that Chrome had when it wrote this text. */
export function parseDom(text: string): Document {
  const checkSize = (depth: number, elementCount: number): void => {
    checkDepth(depth);
    checkCount(elementCount, MAX_ELEMENTS, "elements");
  };
  return parseRendered(text, checkSize) ?? parseHtml(text);
}

function checkTreeDepth(document: Document): void {
  let level: ParentNode[] = [document];
  for (let depth = 0; level.length > 0; depth++) {
    checkDepth(depth);
    level = level.flatMap((node) => node.children.filter(hasChildren));
  }
}
