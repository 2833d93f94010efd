import { type AnyNode, isTag, type ParentNode } from "domhandler";
import { InputError } from "../../input-error.ts";
import type { Json } from "../../json.ts";
import { type Extractor, findsRows, isMarkdown, type MarkdownType } from "../../rule.ts";
import type { PageDocument } from "../document.ts";
import { atKey } from "./key-path.ts";
import { lazyModule } from "../lazy.ts";
import { PageError } from "../limits.ts";
import {
  attributeIn,
  escapedHtml,
  FlatMatch,
  type Match,
  nameOf,
  type NodeMatch,
  type Row,
  treeOf,
} from "../sources/match.ts";
import { compileSelector } from "../sources/selector.ts";
import { attributeOf, visibleText } from "../tree.ts";

const ELEMENT_SOURCES = new Set(["selector", "xpath", "table", "column", "pairs", "label"]);
const SRCSET = /\S\s\d+(w|(\.\d+)?x)\s*(,|$)/;

const renderer = lazyModule(() => import("../markdown/render.ts"));

/** Returns the value of what a source found, or null if it has none. */
export type ValueReader = (match: Match, document: PageDocument) => Json;

/** What an element gives when no attribute is named. A `cursor` is its address if it has one, and else its text. */
export type Purpose = "field" | "link" | "cursor";

/** Whether it matters only to which page an element's `href` leads, and neither to which place on it nor how often. */
export function wantsOnlyPages({ attribute, steps, fields, type }: Extractor, purpose: Purpose): boolean {
  return purpose === "link" && attribute === null && steps.length + fields.length === 0 && !isMarkdown(type);
}

export function compileValue(extractor: Extractor, key: string, purpose: Purpose): ValueReader {
  checkSettings(extractor, key);
  const { attribute, type, format = "markdown" } = extractor;
  const loadedRenderer = isMarkdown(type) ? renderer.want() : null;
  const isAddress = type === "url" || type === "file";
  const wantsAddress = isAddress || purpose === "link";
  const dropsPlace = wantsOnlyPages(extractor, purpose);
  const namesSrcset = wantsAddress && /srcset$/i.test(attribute ?? "");
  const removals = extractor.remove.map((selector, index) =>
    atKey(`${key}.remove[${index}]`, () => compileSelector(selector)),
  );

  /** What `ofNode` gives, or undefined where that takes the tree of objects. */
  function ofFlat(match: FlatMatch, document: PageDocument): string | null | undefined {
    if (attribute === null && purpose === "field" && !isAddress)
      return type === "html" || removals.length > 0 ? undefined : match.page.visibleText(match.index);
    const { page, index } = match;
    if (attribute === null) {
      const isImage = wantsAddress && nameOf(match) === "img";
      const href = dropsPlace ? page.address(index) : page.attribute(index, "href");
      return href ?? (isImage ? document.flatImageAddress(page, index) : null) ?? undefined;
    }
    const value = attributeIn(match, attribute)?.trim() ?? null;
    if (wantsAddress && attribute === "src" && document.isLazySrc(nameOf(match), value))
      return document.flatImageAddress(page, index);
    return value !== null && namesSrcset ? document.largestInSrcset(value) : value;
  }

  function ofNode(match: NodeMatch, document: PageDocument): string | null {
    const cheap = match instanceof FlatMatch ? ofFlat(match, document) : undefined;
    if (cheap !== undefined) return cheap;
    const { xml, cell } = match;
    const node = cell ? cell.partWith(attribute, wantsAddress) : match.node;
    if (wantsAddress && attribute === "src" && isTag(node)) return document.loadedSrc(node);
    if (attribute !== null) {
      const value = attributeOf(node, attribute, xml)?.trim() ?? null;
      return value !== null && namesSrcset ? document.largestInSrcset(value) : value;
    }
    if (purpose !== "field" || isAddress) {
      const address =
        attributeOf(node, "href", xml) ??
        (wantsAddress && (!xml || document.isHtml) && isTag(node) ? document.imageAddress(node) : null) ??
        attributeOf(node, "src", xml) ??
        (xml ? attributeOf(node, "url", xml) : null);
      if (address !== null || (purpose === "link" && !xml)) return address;
      if (cell && isAddress && !/^https?:\/\/\S+$/i.test(cell.text)) return null;
    }
    if (cell && type !== "html" && removals.length === 0) return cell.text;
    const escaped = type === "html" || removals.length > 0 ? escapedHtml(match) : null;
    if (escaped !== null && removals.length === 0) return escaped;
    const tree = (escaped && bodyOf(escaped, document)) || match;
    const removed = new Set<AnyNode>(removals.flatMap((select) => [...select(tree)]));
    if (type === "html") return document.innerMarkup(tree.node, tree.xml, removed).trim();
    for (const unread of cell?.unread ?? []) removed.add(unread);
    return visibleText(tree.node, tree.xml, removed);
  }

  function asMarkdown(kind: MarkdownType, match: Match, document: PageDocument): Json {
    if (match.kind === "json" && Array.isArray(match.value))
      return match.value.map((value) => asMarkdown(kind, { kind: "json", value }, document));
    if (match.kind === "json" && typeof match.value !== "string") return match.value;
    let tree = treeOf(match, document);
    if (!tree) return null;
    const held = attribute === null ? escapedHtml(tree) : attributeOf(tree.node, attribute, tree.xml);
    if (held !== null) tree = { kind: "node", node: document.fragment(held), xml: false };
    else if (attribute !== null) return null;
    const removed = new Set<AnyNode>(removals.flatMap((select) => [...select(tree)]));
    for (const unread of tree.cell?.unread ?? []) removed.add(unread);
    removed.delete(tree.node);
    const render = (as: MarkdownType, root: ParentNode): string | null =>
      loadedRenderer!().render({ type: as, format }, root, removed, (link) => document.resolve(link));
    const { opened } = document;
    if (!opened) return render(kind, tree.node);
    // A document has no navigation to drop, and a text file needs no conversion.
    const isWhole = removed.size === 0 && opened.wholes.has(tree.node);
    if (isWhole && opened.verbatimIn.includes(format)) return document.text.replaceAll("\r\n", "\n") || null;
    return render("markdown", isWhole ? opened.unpaged() : tree.node) || null;
  }

  function read(match: Match, document: PageDocument): Json {
    if (match.kind === "node") return ofNode(match, document);
    if (match.kind === "text") return (wantsAddress && match.srcOf && document.loadedSrc(match.srcOf)) || match.text;
    if (match.kind === "json") return match.value;
    const tree = treeOf(match, document);
    if (tree) return ofNode(tree, document);
    return document.kind === "json" && !(document.json instanceof PageError) ? document.json.value : document.text;
  }

  let reader: ValueReader = read;
  if (isMarkdown(type)) reader = (match, document) => asMarkdown(type, match, document);
  if (isAddress) reader = (match, document) => absolute(read(match, document), document);
  if (!findsRows(extractor.source)) return reader;
  return (match, document) => (match.kind === "node" && match.row ? objectOf(match.row, reader, document) : null);
}

/** A label with several values gets a list of them. */
function objectOf({ header, cells }: Row, read: ValueReader, document: PageDocument): Json {
  const members = header.names.map((name, column): [string, Json] => {
    const values = cells[column]!.map((cell) => read(cell, document));
    return [name, values.length > 1 ? values : (values[0] ?? null)];
  });
  return Object.fromEntries(members);
}

function bodyOf(html: string, document: PageDocument): NodeMatch | null {
  const root = document.fragment(`<body>${html}`).lastChild;
  const body = root && "children" in root ? root.lastChild : null;
  return body && "attribs" in body ? { kind: "node", node: body, xml: false } : null;
}

function absolute(value: Json, document: PageDocument): Json {
  if (Array.isArray(value)) return value.flatMap((member) => absolute(member, document) ?? []);
  if (typeof value !== "string" || !value.trim()) return null;
  // An XPath or a JSONPath may have found a `srcset`.
  const address = SRCSET.test(value) ? document.largestInSrcset(value) : value;
  return address === null ? null : document.resolveToText(address);
}

function checkSettings({ source, attribute, type, format, remove, fields }: Extractor, key: string): void {
  const findsElements = !source || ELEMENT_SOURCES.has(source.kind);
  if (type === "file" && findsRows(source)) {
    throw new InputError(`${key}.type: a whole row is no file; give the type to a field with column or label`);
  }
  if (attribute !== null && !findsElements && !(source.kind === "meta" && attribute === "content")) {
    throw new InputError(`${key}.attribute: only a selector or an XPath finds elements, which have attributes`);
  }
  if (type === "file" && fields.length > 0) {
    throw new InputError(`${key}.type: a file has no nested fields; give the type to one of them`);
  }
  if (format !== undefined && !isMarkdown(type)) {
    throw new InputError(`${key}.format: only the types markdown, content and article have a format`);
  }
  if (isMarkdown(type) && fields.length > 0) {
    throw new InputError(`${key}.type: Markdown has no nested fields; give the type to one of them`);
  }
  if (remove.length > 0 && !isMarkdown(type) && (!findsElements || attribute !== null || fields.length > 0)) {
    throw new InputError(`${key}.remove: this works on the text or HTML of an element, which this field does not take`);
  }
}
