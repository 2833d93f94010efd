import { type Document, hasChildren, type ParentNode } from "domhandler";
import { checkCount, checkDepth, MAX_DEPTH, MAX_ELEMENTS } from "../limits.ts";
import { FlatPage } from "./flat/page.ts";
import { parseFlat } from "./flat/parser.ts";
import { parseRendered } from "./rendered.ts";
import { attachShadowRoots } from "./shadow-roots.ts";

/**
 * Returns the tree that a browser builds from HTML in UTF-8. It is flat, except for the rare page that has shadow roots or
 * is very deep. The parse stops as soon as it passes a limit.
 */
export function parseMarkup(bytes: Buffer): FlatPage | Document {
  const { page, deepest, mayHaveShadowRoot } = parseFlat(bytes);
  if (deepest <= MAX_DEPTH / 4 && !mayHaveShadowRoot) return page;
  const document = onlyObjects(page);
  if (mayHaveShadowRoot) attachShadowRoots(document);
  // A misnested <form> or <a> leaves the parser's stack but stays an ancestor, so a tree can be deeper than that.
  // So can one whose nodes have moved into slots.
  checkTreeDepth(document);
  return document;
}

/** The same tree, as objects. */
export function parseHtml(text: string): Document {
  const parsed = parseMarkup(Buffer.from(text));
  return parsed instanceof FlatPage ? onlyObjects(parsed) : parsed;
}

function onlyObjects(page: FlatPage): Document {
  const document = page.toObject(0);
  page.release();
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
