import { MIMEType } from "node:util";
import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding.js";
import { memoize } from "../memo.ts";
import { type Extractor, isMarkdown, type Rule, runsCode, type Source } from "../rule.ts";
import { mayBeDocument, readsDocuments } from "./documents/format.ts";

export type ContentKind = "html" | "xhtml" | "xml" | "json" | "text" | "binary";

export interface MediaType {
  essence: string;
  charset: string | null;
}

const GENERIC = /^(\*\/\*|unknown\/unknown|application\/unknown|(application|binary)\/octet-stream)$/;
const TEXTUAL = /^text\/|^application\/(x-)?(javascript|ecmascript|ndjson|jsonl|yaml|toml|csv|www-form-urlencoded)$/;
const BINARY_SIGNATURE = /^(%PDF-|%!PS-Adobe-|GIF8[79]a|RIFF|ID3|OggS|\xFF\xD8\xFF)/;
// oxlint-disable-next-line no-control-regex -- these are the MIME Sniffing standard's binary data bytes
const BINARY_BYTE = /[\x00-\x08\x0B\x0E-\x1A\x1C-\x1F]/;
const SNIFFED_BYTES = 1445;
const TEXT_SOURCES = new Set<Source["kind"]>(["regex", "json_path", "header", "response"]);

type Sourced = Pick<Rule, "each" | "fields" | "follow">;
/** A cache, since `pageSources` is called several times for each page. */
const sourcesOfRules = new WeakMap<Sourced, Source["kind"][]>();

/** False when the headers alone show that the rule cannot read the body. */
export function mayRead(rule: Rule, headers: Record<string, string>, url: string): boolean {
  const type = mediaType(headers);
  const kind = declaredKind(type);
  return kind === null || canRead(rule, kind) || (readsDocuments(rule) && mayBeDocument(type!.essence, headers, url));
}

export function canRead(rule: Rule, kind: ContentKind): boolean {
  if (rule.accept === "anything") return true;
  const sources = pageSources(rule);
  const inBody = sources.filter((source) => source !== "header");
  if (kind === "binary") return sources.length > 0 && inBody.length === 0 && !runsCode(rule);
  if (runsCode(rule) || inBody.length === 0) return true;
  return inBody.some((source) => {
    if (source === "regex" || source === "response" || source === "scrape") return true;
    // APIs send JSON under every textual label.
    if (source === "json_path") return kind !== "xml" && kind !== "xhtml";
    if (source === "json_ld" && kind === "json") return true;
    return kind !== "json" && kind !== "text";
  });
}

/** Whether the rule is sure to ask for the tree of an HTML page. */
export function readsTree(rule: Rule): boolean {
  return pageSources(rule).some((kind) => !TEXT_SOURCES.has(kind));
}

/** The kinds of the sources that are applied to the whole page, and not to what another source found. */
export function pageSources(rule: Sourced): readonly Source["kind"][] {
  let kinds = sourcesOfRules.get(rule);
  if (!kinds) sourcesOfRules.set(rule, (kinds = listPageSources(rule)));
  return kinds;
}

function listPageSources(rule: Sourced): Source["kind"][] {
  const outermost = (extractor: Extractor | null): Source["kind"][] => {
    if (extractor?.source) return [extractor.source.kind];
    // Markdown of the whole page needs a tree, as a selector does.
    return extractor && isMarkdown(extractor.type) ? ["selector"] : (extractor?.fields.flatMap(outermost) ?? []);
  };
  return [
    ...(rule.each ? [rule.each.kind] : rule.fields.flatMap(outermost)),
    ...rule.follow.flatMap(({ each, value, when, carry }) =>
      each ? [each.kind] : [value, when, ...carry].flatMap(outermost),
    ),
  ];
}

/** As the Fetch standard reads a repeated header: the last valid type wins, and keeps an earlier charset. */
export function mediaType(headers: Record<string, string>): MediaType | null {
  return knownTypes(headers["content-type"] ?? "");
}

const knownTypes = memoize(readMediaType, 32);

function readMediaType(header: string): MediaType | null {
  let found = null as MediaType | null;
  for (const value of header.match(/(?:"[^"]*"|[^,])+/g) ?? []) {
    const type = parseType(value);
    if (!type || type.essence === "*/*") continue;
    const earlier = found?.essence === type.essence ? found.charset : null;
    found = { essence: type.essence, charset: type.params.get("charset") ?? earlier };
  }
  return found;
}

export function contentKind(type: MediaType | null, body: Uint8Array): ContentKind {
  const declared = declaredKind(type);
  if (declared !== null && declared !== "html") return declared;
  const start = opening(body);
  // Feeds are often labelled as HTML, whose parser would empty their <link> elements.
  if (declared === "html") return /^(rss|feed|rdf:RDF|urlset|sitemapindex)$/.test(rootName(start)) ? "xml" : "html";
  if (/^<\?xml/.test(start)) return rootName(start) === "html" ? "xhtml" : "xml";
  if (/^<(rss|feed|rdf:RDF|urlset|sitemapindex)[\s>]/.test(start)) return "xml";
  if (/^<[!a-z]/i.test(start)) return "html";
  if (BINARY_SIGNATURE.test(start) || BINARY_BYTE.test(start)) return "binary";
  return /^[[{]/.test(start) ? "json" : "text";
}

function declaredKind(type: MediaType | null): ContentKind | null {
  if (!type || GENERIC.test(type.essence)) return null;
  const { essence } = type;
  if (essence === "text/html") return "html";
  if (essence === "application/xhtml+xml") return "xhtml";
  if (/^(image|audio|video|font)\//.test(essence)) return "binary";
  if (/[/+]xml$/.test(essence)) return "xml";
  if (/[/+](x-)?json$/.test(essence)) return "json";
  return TEXTUAL.test(essence) ? "text" : "binary";
}

function parseType(value: string): MIMEType | null {
  try {
    return new MIMEType(value);
  } catch {
    return null;
  }
}

/** The first characters after any white space: one for each byte, unless a byte order mark names an encoding. */
function opening(body: Uint8Array): string {
  const start = Buffer.from(body.buffer, body.byteOffset, Math.min(body.length, SNIFFED_BYTES));
  return (getBOMEncoding(start) ? legacyHookDecode(start) : start.toString("latin1")).trimStart();
}

function rootName(start: string): string {
  return /<([a-z][^\s/>]*)/i.exec(start.replace(/<!--.*?(-->|$)/gs, ""))?.[1] ?? "";
}
