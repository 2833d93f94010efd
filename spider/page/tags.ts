// Finds elements by their name and an attribute, in either form of a page's tree.
import { type Document, type Element, isTag } from "domhandler";
import { FlatPage } from "./parse/flat/page.ts";
import { findElements } from "./tree.ts";

export interface TagFilter {
  /** An attribute that the element must have. */
  having?: string;
  /** What that attribute's value must fit. */
  fitting?: RegExp;
  /** Only the children of `<head>`. */
  inHead?: boolean;
}

/** A null `name` stands for any. From a flat page come copies, which have no place in a tree. */
export function* findTags(tree: FlatPage | Document, name: string | null, filter: TagFilter): Generator<Element> {
  if (tree instanceof FlatPage) {
    for (let index = nextTag(tree, 0, name, filter); index !== 0; index = nextTag(tree, index, name, filter))
      yield tree.toTag(index);
    return;
  }
  const { having, fitting, inHead } = filter;
  const fits = ({ attribs, parent }: Element): boolean =>
    (having === undefined || (having in attribs && (fitting?.test(attribs[having]!) ?? true))) &&
    (!inHead || (parent !== null && isTag(parent) && parent.name === "head"));
  yield* findElements(tree, fits, name);
}

/** The `href` of each `<a>`. Its place on the page may be left out. */
export function findLinkAddresses(tree: FlatPage | Document): string[] {
  if (!(tree instanceof FlatPage))
    return Array.from(findTags(tree, "a", { having: "href" }), ({ attribs }) => attribs.href!);
  const addresses: string[] = [];
  for (let index = nextTag(tree, 0, "a", {}); index !== 0; index = nextTag(tree, index, "a", {})) {
    const address = tree.address(index);
    if (address !== undefined) addresses.push(address);
  }
  return addresses;
}

/** Returns 0 if there is none. */
function nextTag(page: FlatPage, after: number, name: string | null, { having, fitting, inHead }: TagFilter): number {
  const number = name === null ? null : page.numberOf(name);
  if (number === undefined) return 0;
  const end = page.end(0);
  for (let index = after; index < end; ) {
    if (having !== undefined) index = page.nextHaving(having, number, index);
    else index = number === null ? index + 1 : page.nextNamed(number, index, end);
    if (index === end || (inHead && page.name(page.parent(index)) !== "head")) continue;
    if (having === undefined || !fitting || fitting.test(page.attribute(index, having)!)) return index;
  }
  return 0;
}
