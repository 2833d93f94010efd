import { type AnyNode, isCDATA, isComment, isTag, isText, type ParentNode } from "domhandler";
import { ownText } from "../tree.ts";

const ELEMENT = 1;
const ATTRIBUTE = 2;
const TEXT = 3;
const COMMENT = 8;
const DOCUMENT = 9;
const PRECEDING = 2;
const FOLLOWING = 4;

/** As much of a DOM node as the XPath evaluator reads. A prefix is its own namespace, so names match as written. */
export class XPathNode {
  readonly nodeType: number;
  readonly nodeName: string;
  readonly localName: string;
  readonly prefix: string | null;
  readonly nodeValue: string | null;
  /** The place in document order. */
  readonly order: number;
  /** The element or document that this node stands for. */
  origin: ParentNode | null = null;
  ownerDocument: XPathNode | null = null;
  ownerElement: XPathNode | null = null;
  parentNode: XPathNode | null = null;
  firstChild: XPathNode | null = null;
  lastChild: XPathNode | null = null;
  previousSibling: XPathNode | null = null;
  nextSibling: XPathNode | null = null;
  attributes: { length: number; item(index: number): XPathNode | undefined } | null = null;

  constructor(nodeType: number, name: string, value: string | null, order: number) {
    const colon = name.indexOf(":");
    this.nodeType = nodeType;
    this.nodeName = name;
    this.localName = name.slice(colon + 1);
    this.prefix = colon > 0 ? name.slice(0, colon) : null;
    this.nodeValue = value;
    this.order = order;
  }

  get namespaceURI(): string | null {
    return this.prefix;
  }

  get isText(): boolean {
    return this.nodeType === TEXT;
  }

  compareDocumentPosition(other: XPathNode): number {
    return other.order < this.order ? PRECEDING : FOLLOWING;
  }

  getAttribute(name: string): string | null {
    return this.origin && isTag(this.origin) ? (this.origin.attribs[name] ?? null) : null;
  }

  getAttributeNS(namespace: string | null, name: string): string | null {
    return (namespace ? this.getAttribute(`xml:${name}`) : null) ?? this.getAttribute(name);
  }

  append(child: XPathNode): void {
    child.parentNode = this;
    child.ownerDocument = this.ownerDocument ?? this;
    child.previousSibling = this.lastChild;
    if (this.lastChild) this.lastChild.nextSibling = child;
    this.firstChild ??= child;
    this.lastChild = child;
  }
}

const mirrors = new WeakMap<ParentNode, XPathNode>();

/** The node's counterpart in a mirror of its whole tree, which is made once. */
export function mirrorOf(node: ParentNode): XPathNode {
  const known = mirrors.get(node);
  if (known) return known;
  let root = node;
  while (root.parent) root = root.parent;
  const document = mirrorTree(root);
  return mirrors.get(node) ?? document;
}

function mirrorTree(root: ParentNode): XPathNode {
  let order = 0;
  const pending: [AnyNode, XPathNode][] = [];
  const enter = (origin: ParentNode, mirror: XPathNode): void => {
    mirror.origin = origin;
    mirrors.set(origin, mirror);
    for (let child = origin.lastChild; child; child = child.prev) pending.push([child, mirror]);
  };
  const document = new XPathNode(DOCUMENT, "", null, order++);
  enter(root, document);
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [node, parent] = next;
    if (isText(node)) parent.append(new XPathNode(TEXT, "", node.data, order++));
    else if (isCDATA(node)) parent.append(new XPathNode(TEXT, "", ownText(node), order++));
    else if (isComment(node)) parent.append(new XPathNode(COMMENT, "", node.data, order++));
    else if (isTag(node)) {
      const element = new XPathNode(ELEMENT, node.name, null, order++);
      const attributes = Object.entries(node.attribs).map(([name, value]) =>
        Object.assign(new XPathNode(ATTRIBUTE, name, value, order++), {
          ownerElement: element,
          ownerDocument: document,
        }),
      );
      element.attributes = { length: attributes.length, item: (index) => attributes[index] };
      parent.append(element);
      enter(node, element);
    }
  }
  return document;
}
