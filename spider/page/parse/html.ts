import { type Document, hasChildren, type ParentNode } from "domhandler";
import { parse } from "parse5";
import { adapter, type Htmlparser2TreeAdapterMap } from "parse5-htmlparser2-tree-adapter";
import { checkCount, checkDepth, MAX_DEPTH, MAX_ELEMENTS } from "../limits.ts";

/** The tree that a browser builds. The parse stops as soon as it passes a limit. */
export function parseHtml(text: string): Document {
  let open = 0;
  let mostOpen = 0;
  let elements = 0;
  const treeAdapter: typeof adapter = {
    ...adapter,
    createElement(name, namespace, attributes) {
      checkCount(++elements, MAX_ELEMENTS, "elements");
      return adapter.createElement(name, namespace, attributes);
    },
    onItemPush() {
      checkDepth(++open);
      mostOpen = Math.max(mostOpen, open);
    },
    onItemPop() {
      open--;
    },
  };
  const document = parse<Htmlparser2TreeAdapterMap>(text, { treeAdapter });
  // A misnested <form> or <a> leaves the parser's stack but stays an ancestor, so a tree can be deeper than that.
  if (mostOpen > MAX_DEPTH / 4) checkTreeDepth(document);
  return document;
}

function checkTreeDepth(document: Document): void {
  let level: ParentNode[] = [document];
  for (let depth = 0; level.length > 0; depth++) {
    checkDepth(depth);
    level = level.flatMap((node) => node.children.filter(hasChildren));
  }
}
