import type { Element, ParentNode } from "domhandler";
import { collapse, findElements } from "../tree.ts";
import { type Finder, type Match, treeOf } from "./match.ts";
import { isItem, microdataValues } from "./microdata.ts";

export function metaFinder(name: string): Finder {
  const wanted = name.trim().toLowerCase();
  const lists = (names: string | undefined): boolean => {
    const lower = names?.toLowerCase();
    return lower !== undefined && (lower === wanted || lower.split(/\s+/).includes(wanted));
  };
  const isNamed = ({ attribs }: Element): boolean =>
    [attribs.name, attribs.property, attribs["http-equiv"]].some(lists);

  function* contents(root: ParentNode, test: (element: Element) => boolean): Generator<Match> {
    for (const { attribs } of findElements(root, test, "meta")) {
      const text = collapse(attribs.content ?? "");
      if (text) yield { kind: "text", text };
    }
  }

  return function* (scope, document) {
    const root = treeOf(scope, document)?.node;
    let found = false;
    function* matches(values: Iterable<Match>): Generator<Match> {
      for (const match of values) {
        found = true;
        yield match;
      }
    }
    if (root) yield* matches(contents(root, isNamed));
    if (root && !found) yield* matches(microdataValues(root, wanted, document));
    if (found || scope.kind === "page" || !document.isHtml || !document.tree) return;
    // What the head says holds for every part of the page, but its microdata is not that of another item.
    const [head] = findElements(document.tree, () => true, "head");
    const takesProperties = !root || !isItem(root);
    if (head)
      yield* matches(contents(head, (meta) => isNamed(meta) || (takesProperties && lists(meta.attribs.itemprop))));
  };
}
