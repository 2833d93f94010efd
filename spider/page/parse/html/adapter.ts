import { type ChildNode, type Element, isText, type ParentNode } from "domhandler";
import type { html, Token } from "parse5";
import { adapter as stock } from "parse5-htmlparser2-tree-adapter";
import { appendChild, appendText, newAttributes, newElement, newText } from "./nodes.ts";

/** The tree builder asks again and again for the attributes of open formatting elements. */
const longLists = new WeakMap<Element, Token.Attribute[]>();
const LONG_LIST = 16;

/**
 * Builds the tree that parse5's htmlparser2 adapter builds. The nodes that the tree builder moves are open, and so
 * stand at the end of their parent's children: a search for them starts there.
 */
export const leanAdapter: typeof stock = {
  ...stock,
  createElement,
  appendChild,
  insertBefore,
  insertText: appendText,

  insertTextBefore(parent, text, reference) {
    if (reference.prev && isText(reference.prev)) reference.prev.data += text;
    else insertBefore(parent, newText(text), reference);
  },

  detachNode(node) {
    const { parent, prev, next } = node;
    if (!parent) return;
    parent.children.splice(parent.children.lastIndexOf(node), 1);
    if (prev) prev.next = next;
    if (next) next.prev = prev;
    node.parent = node.prev = node.next = null;
  },

  adoptAttributes({ attribs }, attributes) {
    for (const { name, value } of attributes) attribs[name] ??= value;
  },

  getAttrList(element) {
    const list = longLists.get(element) ?? element.attributes;
    if (list.length > LONG_LIST) longLists.set(element, list);
    return list;
  },
};

function createElement(tagName: string, namespaceUri: html.NS, attributes: Token.Attribute[]): Element {
  const element = newElement(tagName, newAttributes(), namespaceUri);
  for (const { name, value, namespace, prefix } of attributes) {
    element.attribs[name] = value;
    // `xlink:href` and `href` share a name here, and the later one wins.
    if (namespace === undefined && !element["x-attribsNamespace"]) continue;
    (element["x-attribsNamespace"] ??= newAttributes())[name] = namespace!;
    (element["x-attribsPrefix"] ??= newAttributes())[name] = prefix!;
  }
  return element;
}

function insertBefore(parent: ParentNode, node: ChildNode, reference: ChildNode): void {
  parent.children.splice(parent.children.lastIndexOf(reference), 0, node);
  node.parent = parent;
  node.prev = reference.prev;
  node.next = reference;
  if (reference.prev) reference.prev.next = node;
  reference.prev = node;
}
