// Makes domhandler's nodes from a flat tree, for the code that needs more than selectors, text and attributes.
import { Comment, Document, type Element, type ParentNode } from "domhandler";
import { foreignContent, html, type Token } from "parse5";
import { adapter } from "parse5-htmlparser2-tree-adapter";
import { appendChild, appendText, elementFrom, newElement } from "../nodes.ts";
import { readDoctype } from "./doctype.ts";
import { COMMENT, DOCTYPE, HTML, SVG } from "./layout.ts";
import type { FlatTree } from "./tree.ts";

/** Returns a document with the root's content, and after it those elements in order. Those in a template's content are not listed. */
export function toObjects(tree: FlatTree, root: number): [Document, ...Element[]] {
  const document = new Document([]);
  adapter.setDocumentMode(document, html.DOCUMENT_MODE.QUIRKS);
  const objects: [Document, ...Element[]] = [document];
  let parent: ParentNode = document;
  let openTemplates = 0;
  for (let node = tree.firstChild(root); ; node = tree.next(node)) {
    for (;;) {
      const opened: ParentNode | null = addNode(tree, node, parent);
      if (opened && tree.isElement(node) && openTemplates === 0) objects.push(opened as Element);
      if (!opened || tree.firstChild(node) === 0) break;
      if (!tree.isElement(node)) openTemplates++;
      parent = opened;
      node = tree.firstChild(node);
    }
    while (tree.next(node) === 0) {
      node = tree.parent(node);
      if (node === root) return objects;
      if (!tree.isElement(node)) openTemplates--;
      parent = parent.parent!;
    }
  }
}

/** Returns the new object, if it is one that can have children. */
function addNode(tree: FlatTree, node: number, parent: ParentNode): ParentNode | null {
  if (tree.isText(node)) appendText(parent, tree.data(node));
  else if (tree.kind(node) === COMMENT) appendChild(parent, new Comment(tree.data(node)));
  else if (tree.kind(node) === DOCTYPE) {
    const { name, publicId, systemId, mode } = readDoctype(tree.data(node));
    adapter.setDocumentType(parent as Document, name, publicId, systemId);
    adapter.setDocumentMode(parent as Document, mode);
  } else {
    const object = tree.isElement(node) ? bareElement(tree, node) : new Document([]);
    appendChild(parent, object);
    return object;
  }
  return null;
}

/** An element with its name and attributes, and no place in a tree. */
export function bareElement(tree: FlatTree, element: number): Element {
  const kind = tree.kind(element);
  const attribs = tree.attributes(tree.attributeList(element));
  if (kind === HTML) return newElement(tree.name(element), attribs, html.NS.HTML);
  const token = { attrs: Object.entries(attribs).map(([name, value]) => ({ name, value })) } as Token.TagToken;
  if (kind === SVG) foreignContent.adjustTokenSVGAttrs(token);
  else foreignContent.adjustTokenMathMLAttrs(token);
  foreignContent.adjustTokenXMLAttrs(token);
  return elementFrom(tree.name(element), kind === SVG ? html.NS.SVG : html.NS.MATHML, token.attrs);
}
