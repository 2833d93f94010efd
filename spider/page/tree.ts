import { type AnyNode, type Element, isCDATA, isTag, isText, type ParentNode } from "domhandler";

const UNSEEN = new Set(["script", "style", "noscript", "template", "iframe", "noembed", "noframes"]);
const BREAKS = new Set(
  `address article aside blockquote body br caption dd details div dl dt fieldset figcaption figure footer form h1 h2 h3
   h4 h5 h6 header hr legend li main nav ol option p pre section summary table td th tr ul`.split(/\s+/),
);

/** The elements below `root` that pass the test, in document order. A template's content is not part of the page. */
export function* findElements(root: ParentNode, test: (element: Element) => boolean): Generator<Element> {
  let node: AnyNode | null | undefined = root.children[0];
  while (node) {
    if (isTag(node)) {
      if (test(node)) yield node;
      if (node.children.length > 0) {
        node = node.children[0];
        continue;
      }
    }
    while (!node.next && node.parent && node.parent !== root) node = node.parent;
    node = node.next;
  }
}

/** The words that a reader sees, on one line: cells, paragraphs and line breaks do not run together. */
export function visibleText(root: ParentNode, xml: boolean, removed?: ReadonlySet<AnyNode>): string {
  // The white space in a script belongs to its strings.
  if (!xml && isTag(root) && root.name === "script") return ownText(root).trim();
  let text = "";
  const pending: (AnyNode | " ")[] = root.children.toReversed();
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (node === " ") text += node;
    else if (isText(node)) text += node.data;
    else if (isCDATA(node)) text += ownText(node);
    else if (isTag(node)) {
      if (!xml && BREAKS.has(node.name)) {
        text += " ";
        pending.push(" ");
      }
      if (removed?.has(node) || (!xml && UNSEEN.has(node.name))) continue;
      for (let child = node.lastChild; child; child = child.prev) pending.push(child);
    }
  }
  return collapse(text);
}

/** The text that stands directly in a node, as written. */
export function ownText(node: ParentNode): string {
  return node.children.map((child) => (isText(child) ? child.data : isCDATA(child) ? ownText(child) : "")).join("");
}

export function collapse(text: string): string {
  return text.replace(/[\t\n\f\r ]+/g, " ").trim();
}

export function attributeOf(node: ParentNode, name: string, xml: boolean): string | null {
  if (!isTag(node)) return null;
  const key = xml || Object.hasOwn(node.attribs, name) ? name : name.toLowerCase();
  return Object.hasOwn(node.attribs, key) ? (node.attribs[key] ?? null) : null;
}
