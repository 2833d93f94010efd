// A page less what every page of its site has. It goes by the markup's own word, and so keeps what is in doubt.
import { type AnyNode, type Element, isTag, isText, type ParentNode } from "domhandler";
import { findElements } from "../tree.ts";
import { isUnread, namesIn, type Removed } from "./elements.ts";

const ANYWHERE_ROLES = /^(navigation|banner|contentinfo|search|dialog|alertdialog|menu|menubar|toolbar)$/;
const ANYWHERE_NAMES = new Set(["nav", "dialog", "search"]);
const ANYWHERE_CLASSES =
  /(?:^|\s)(?:nav|navbar|navigation|navheader|navfooter|breadcrumbs?|skip-?link|skip-to-content|cookie-(?:banner|notice|consent)|mw-editsection)(?:\s|$)/i;
/** Inside an article these are its own: its title, its notes. */
const OUTSIDE_NAMES = new Set(["header", "footer", "aside"]);
const OUTSIDE_CLASSES = /(?:^|\s)(?:(?:site|page|global|main|top)[-_]?)?(?:footer|menu|nav|masthead)(?:\s|$)/i;
/** A manual's boxed note may be a `sidebar` too, so these count only where links are much of the text. */
const LINKS_CLASSES = /(?:^|\s)(?:(?:site|page|global|main|top)[-_]?)?(?:header|sidebar)(?:\s|$)/i;

export interface Content {
  root: ParentNode;
  removed: Set<AnyNode>;
}

interface Size {
  chars: number;
  linkChars: number;
}

export function contentOf(scope: ParentNode, alreadyRemoved: Removed): Content {
  const removed = new Set(alreadyRemoved);
  const sizes = new Map<AnyNode, Size>();
  measure(scope, removed, sizes);
  const chars = (node: AnyNode): number => sizes.get(node)?.chars ?? 0;
  const mains = [
    ...findElements(scope, (element) => isMain(element) && !("hidden" in element.attribs) && chars(element) > 0),
  ];
  const isInFirst = (node: AnyNode | null): boolean => node !== null && (node === mains[0] || isInFirst(node.parent));
  const root = mains.length && isInFirst(mains.at(-1)!) ? mains[0]! : scope;

  function prune(parent: ParentNode, inArticle: boolean): void {
    for (const child of parent.children) {
      const size = sizes.get(child);
      if (!isTag(child) || !size || child.name === "pre") continue;
      // A tag that was never closed, or a class on a wrapper, must not take the page with it.
      const isThePage =
        size.chars - size.linkChars > 0.8 * (chars(root) - sizes.get(root)!.linkChars) &&
        size.chars > 0.8 * chars(root);
      if (!isThePage && isFurniture(child, inArticle, size)) removed.add(child);
      else prune(child, inArticle || isArticle(child));
    }
  }
  prune(root, isTag(root) && isArticle(root));
  return { root, removed };
}

function isMain({ name, attribs }: Element): boolean {
  return name === "main" || attribs.role === "main";
}

function isArticle(element: Element): boolean {
  return isMain(element) || element.name === "article" || element.name === "section";
}

function isFurniture(element: Element, inArticle: boolean, { chars, linkChars }: Size): boolean {
  const { name, attribs } = element;
  if (ANYWHERE_NAMES.has(name) || ANYWHERE_ROLES.test(attribs.role ?? "")) return true;
  // A button that opens a section holds its heading.
  if (name === "button") return !("aria-expanded" in attribs && /^h[1-6]$/.test((element.parent as Element).name));
  // A section's id is made from its heading, which may well be "Navigation".
  const mayBeNamed = /^(div|ul|ol|table|td|p|a|span)$/.test(name) && attribs.class !== "section";
  const names = mayBeNamed ? `${namesIn(attribs.class)} ${inArticle ? "" : namesIn(attribs.id)}` : "";
  if (ANYWHERE_CLASSES.test(names)) return true;
  if (inArticle) return false;
  const mostlyLinks = linkChars > 0.3 * chars;
  if (name === "header" && !mostlyLinks) return !element.children.some((child) => isTag(child) && child.name === "h1");
  if (OUTSIDE_NAMES.has(name) || attribs.role === "complementary" || OUTSIDE_CLASSES.test(names)) return true;
  return mostlyLinks && LINKS_CLASSES.test(names);
}

function measure(parent: ParentNode, removed: Removed, sizes: Map<AnyNode, Size>): Size {
  const size = { chars: 0, linkChars: 0 };
  for (const child of parent.children) {
    if (isText(child)) size.chars += child.data.trim().length;
    if (!isTag(child) || removed.has(child) || isUnread(child)) continue;
    const inner = measure(child, removed, sizes);
    size.chars += inner.chars;
    size.linkChars += inner.linkChars;
  }
  if (isTag(parent) && parent.name === "a" && "href" in parent.attribs) size.linkChars = size.chars;
  sizes.set(parent, size);
  return size;
}
