import type { Element, ParentNode } from "domhandler";
import { collapse, findElements, visibleText } from "../tree.ts";
import { type Finder, treeOf } from "./match.ts";

/** Where microdata keeps a value, when not in `content` or the text. */
const VALUE_ATTRIBUTES = new Map([
  ...["a", "area", "link"].map((name) => [name, "href"] as const),
  ...["img", "audio", "video", "source", "iframe", "embed"].map((name) => [name, "src"] as const),
  ["time", "datetime"],
  ["data", "value"],
  ["meter", "value"],
]);

export function metaFinder(name: string): Finder {
  const wanted = name.trim().toLowerCase();
  const lists = (names: string | undefined): boolean => {
    const lower = names?.toLowerCase();
    return lower !== undefined && (lower === wanted || lower.split(/\s+/).includes(wanted));
  };
  const isMeta = ({ name: tag, attribs }: Element): boolean =>
    tag === "meta" && [attribs.name, attribs.property, attribs.itemprop, attribs["http-equiv"]].some(lists);
  const isProperty = ({ attribs }: Element): boolean => lists(attribs.itemprop);

  function* values(root: ParentNode | null | undefined, test: (element: Element) => boolean): Generator<string> {
    for (const element of root ? findElements(root, test) : []) {
      const value = element.attribs.content ?? element.attribs[VALUE_ATTRIBUTES.get(element.name) ?? "content"];
      const text = value === undefined ? visibleText(element, false) : collapse(value);
      if (text) yield text;
    }
  }

  return function* (scope, document) {
    const root = treeOf(scope, document)?.node;
    // What the head says holds for every part of the page.
    const [head] = scope.kind !== "page" && document.isHtml && document.tree ? findElements(document.tree, isHead) : [];
    for (const texts of [values(root, isMeta), values(root, isProperty), values(head, isMeta)]) {
      let found = false;
      for (const text of texts) {
        found = true;
        yield { kind: "text", text };
      }
      if (found) return;
    }
  };
}

function isHead({ name }: Element): boolean {
  return name === "head";
}
