import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding.js";
import type { Document, Element, ParentNode } from "domhandler";
import type { Json } from "../json.ts";
import type { Page } from "../reading.ts";
import {
  findSessionIds,
  isEmpty,
  maskSessionIds,
  mayHaveSessionId,
  mayNameSessionId,
  NO_IDS,
  type SessionIds,
  withoutSessionIds,
} from "../traps/session-ids.ts";
import { originOf } from "../url.ts";
import type { DocumentFormat } from "./documents/format.ts";
import type { OpenedDocument } from "./documents/open.ts";
import { type ContentKind, contentKind, type MediaType, mediaType } from "./media-type.ts";
import { flatImageAddress, imageAddress, isLazySrc, largestInSrcset, loadedSrc } from "./image.ts";
import { PageError } from "./limits.ts";
import { distinctAddresses, linkResolver, normalHref, type Resolved, resolveLink } from "./links/link-url.ts";
import { encodingOf } from "./parse/encoding.ts";
import { FlatPage } from "./parse/flat/page.ts";
import { parseDom, parseHtml, parseMarkup } from "./parse/html.ts";
import { parseJson } from "./parse/json.ts";
import { innerMarkup, outerMarkup } from "./parse/serialize.ts";
import { assembleStream, hasPlaceholder, PLACEHOLDER_START } from "./parse/streamed.ts";
import { parseXhtml, parseXml } from "./parse/xml.ts";
import { findLinkAddresses, findTags, type TagFilter } from "./tags.ts";

/** Some APIs put this before their JSON, so that it cannot be run as a script. */
const SCRIPT_GUARD = /^\s*(\)\]\}',?|while\s?\(1\);|for\s?\(;;\);)/;

const SHORT_TEXT_CHARS = 4000;
const BOM_BYTES = 3;

/**
 * A page as text, as a tree and as JSON, each made when it is first needed. Sources reach the parsers only through
 * this object, so that checking a task loads none of them.
 */
export class PageDocument {
  readonly page: Page;
  readonly type: MediaType | null;
  readonly kind: ContentKind;
  /** The integers in the page's JSON that are held as strings, because a double would round them. */
  readonly longIntegers: Set<string>;
  readonly innerMarkup = innerMarkup;
  readonly outerMarkup = outerMarkup;
  readonly flatImageAddress = flatImageAddress;
  readonly imageAddress = imageAddress;
  readonly largestInSrcset = largestInSrcset;
  readonly isLazySrc = isLazySrc;
  readonly loadedSrc = loadedSrc;
  readonly #charset: string | null;
  readonly #final: PageDocument | null;
  /** Whether a URL keeps its session id. */
  keepsIds: (url: string) => boolean;
  /** Set if the rule is going to need the tree. */
  expectsTree = false;
  #results?: Map<unknown, unknown>;
  #sessionIds?: SessionIds;
  #opened?: OpenedDocument;
  #encoding?: string;
  #markup?: Buffer;
  #text?: string;
  #parsed?: FlatPage | Document | PageError | null;
  #json?: { value: Json } | PageError;
  #jsonRoots?: Json[];
  #ownOrigin?: string;
  #baseUrl?: string;
  #resolver?: (link: string) => Resolved;
  #fragment?: { markup: string; tree: Document };

  /** `charset` is the task's, which overrules the page's own. `final` is the document of which this one is a snapshot. */
  constructor(page: Page, charset: string | null = null, final: PageDocument | null = null) {
    this.page = page;
    this.#charset = charset;
    this.#final = final;
    this.keepsIds = final?.keepsIds ?? ((): boolean => true);
    this.longIntegers = final?.longIntegers ?? new Set();
    this.type = mediaType(page.headers);
    this.kind = contentKind(this.type, page.body);
  }

  get url(): string {
    return this.page.request.url;
  }

  /** True for an opened document too, whose tree is that of an HTML page. */
  get isHtml(): boolean {
    return this.kind === "html" || this.kind === "xhtml" || this.#opened !== undefined;
  }

  /** Set for a PDF, a Word file or the like, once it has been opened. */
  get opened(): OpenedDocument | undefined {
    return this.#opened;
  }

  /** The parts of a streamed page are in their places. */
  get text(): string {
    if (this.#opened?.text) return (this.#text ??= this.#opened.text());
    if (this.#text === undefined) {
      const text = legacyHookDecode(this.page.body, this.encoding);
      this.#text = this.#isServedHtml ? assembleStream(text) : text;
    }
    return this.#text;
  }

  /** The page in UTF-8. For most pages that is the body itself, so this is much cheaper than `text`. */
  get markup(): Buffer {
    if (this.#markup) return this.#markup;
    if (this.encoding !== "utf-8") return (this.#markup = Buffer.from(this.text));
    const { body } = this.page;
    const start = getBOMEncoding(body) ? BOM_BYTES : 0;
    return (this.#markup = Buffer.from(body.buffer, body.byteOffset + start, body.length - start));
  }

  /** False as long as nothing has read the body as text. */
  get isDecoded(): boolean {
    return this.#encoding !== undefined && !this.#opened?.text;
  }

  get encoding(): string {
    const charset = this.page.rendering ? "utf-8" : (this.#charset ?? this.type?.charset ?? null);
    return (this.#encoding ??= encodingOf(this.page.body, this.kind, charset));
  }

  /** The tree in its cheap form, which nearly all HTML has that came by HTTP. Null for any other page. */
  get flat(): FlatPage | null {
    const parsed = this.#isServedHtml && !this.#opened ? this.#parse() : null;
    return parsed instanceof FlatPage ? parsed : null;
  }

  /** Null unless the page is HTML, XML or an opened document. */
  get tree(): Document | null {
    if (this.#opened) return this.#opened.tree;
    const parsed = this.#parse();
    return parsed instanceof FlatPage ? parsed.toObject(0) : parsed;
  }

  /** The page's elements of one name, or of any, in order. Only their names, attributes and scripts' text may be read. */
  tags(name: string | null, filter: TagFilter = {}): Iterable<Element> {
    const tree = this.flat ?? this.tree;
    return tree ? findTags(tree, name, filter) : [];
  }

  /** Whether an HTML page has a tree, or is going to have one. A search of it then costs less than one of the text. */
  get hasTree(): boolean {
    if (this.#opened) return true;
    const isWanted = this.isHtml && (this.expectsTree || this.#parsed !== undefined);
    return isWanted && !(this.#tryParse() instanceof PageError);
  }

  /** Whether to search an HTML page's tree for something rare. It is not parsed for that unless its text fits `sign`. */
  mayHave(sign: RegExp): boolean {
    return this.isHtml && (this.hasTree || sign.test(this.text));
  }

  /** The body as JSON, whatever its label says, or why it is not. */
  get json(): { value: Json } | PageError {
    return (this.#json ??= this.page.status === 204 ? { value: null } : this.#parseJson(this.text));
  }

  /** What `json_path` reads: the body if it is JSON, then each distinct JSON response that the page received. */
  get jsonRoots(): Json[] {
    if (this.#final) return this.#final.jsonRoots;
    if (!this.#jsonRoots) {
      const texts = new Set(this.page.rendering?.captured.map(({ text }) => text));
      const own = this.json;
      if (texts.size > 0 && !(own instanceof PageError)) texts.delete(this.text);
      const parsed = [own, ...[...texts].map((text) => this.#parseJson(text))];
      this.#jsonRoots = parsed.flatMap((json) => (json instanceof PageError ? [] : [json.value]));
    }
    return this.#jsonRoots;
  }

  /** Gives a document its tree. Throws a `PageError` that says why it cannot be read. */
  async open(format: DocumentFormat): Promise<void> {
    const { openDocument } = await import("./documents/open.ts");
    this.#opened = await openDocument(format, this);
    this.#text = undefined;
  }

  /**
   * Returns what `make` gives, and calls it only the first time. It is for results that refer to the tree: as values of
   * a `WeakMap` they would keep the whole page alive until V8's next full collection.
   */
  once<Result>(make: () => Result): Result {
    const results = (this.#results ??= new Map());
    if (!results.has(make)) results.set(make, make());
    return results.get(make) as Result;
  }

  /** Says that the page will not be read again. */
  release(): void {
    if (this.#parsed instanceof FlatPage) this.#parsed.release();
  }

  /** The page as it was when a snapshot was taken. */
  earlier(snapshot: string): PageDocument {
    return new PageDocument({ ...this.page, body: Buffer.from(snapshot) }, null, this);
  }

  /** Parses HTML that came as a string: in JSON, in an attribute, in a feed. */
  fragment(markup: string): ParentNode {
    // Fields follow one another on the same string. Rows and cells need a table around them.
    if (this.#fragment?.markup !== markup) {
      const rows = /^\s*<(t[rdh]|tbody|thead)[\s>]/i.test(markup);
      this.#fragment = { markup, tree: parseHtml(rows ? `<table>${markup}` : markup) };
    }
    return this.#fragment.tree;
  }

  /** Returns the link's absolute URL, without any session id. */
  resolve(link: string): Readonly<URL> | null {
    const { url, mayHaveId } = this.#resolveAsWritten(link);
    if (!url || !mayHaveId || !this.#dropsIds || this.keepsIds(url.href)) return url;
    const ids = url.origin === this.#origin ? this.#findIds() : NO_IDS;
    return isEmpty(ids) && !mayNameSessionId(url.href) ? url : withoutSessionIds(url, this.url, ids);
  }

  /** The `href` of what `resolve` returns. Most links are already in that form, and so are not parsed. */
  resolveToText(link: string): string | null {
    const href = normalHref(link, this.#base);
    if (href !== null && !mayNameSessionId(href)) {
      const hasNoIds = this.#sessionIds !== undefined && isEmpty(this.#sessionIds);
      if (hasNoIds || !href.startsWith(this.#origin) || !mayHaveSessionId(href)) return href;
    }
    return this.resolve(link)?.href ?? null;
  }

  /** Returns the text without the page's session ids. */
  withoutIds(text: string): string {
    // Most pages have no id, and a long text is not worth a search for one.
    const mayHaveIds = this.#sessionIds !== undefined || (text.length < SHORT_TEXT_CHARS && text.includes("="));
    return mayHaveIds && this.#dropsIds ? maskSessionIds(text, this.#findIds()) : text;
  }

  get #origin(): string {
    return (this.#ownOrigin ??= originOf(this.url).origin);
  }

  get #dropsIds(): boolean {
    return this.isHtml && !this.keepsIds(this.url);
  }

  #findIds(): SessionIds {
    if (this.#sessionIds) return this.#sessionIds;
    const tree = this.flat ?? this.tree;
    const hrefs = [...distinctAddresses(tree ? findLinkAddresses(tree) : [])].filter((href) => /^[^#]/.test(href));
    return (this.#sessionIds = findSessionIds(new URL(this.url), hrefs, (href) => this.#resolveAsWritten(href).url));
  }

  #resolveAsWritten(link: string): Resolved {
    this.#resolver ??= linkResolver(this.#base, this.isHtml && !this.#opened ? this.encoding : "utf-8");
    return this.#resolver(link);
  }

  get #isServedHtml(): boolean {
    return this.kind === "html" && !this.page.rendering;
  }

  #parse(): FlatPage | Document | null {
    const parsed = this.#tryParse();
    if (parsed instanceof PageError) throw parsed;
    return parsed;
  }

  #tryParse(): FlatPage | Document | PageError | null {
    if (this.#parsed !== undefined) return this.#parsed;
    try {
      return (this.#parsed = this.#parseByKind());
    } catch (error) {
      if (error instanceof PageError) return (this.#parsed = error);
      throw error;
    }
  }

  #parseByKind(): FlatPage | Document | null {
    if (this.kind === "xhtml") return parseXhtml(this.text);
    if (this.kind === "xml") return parseXml(this.text);
    if (this.kind !== "html") return null;
    if (this.page.rendering) return parseDom(this.text);
    const parsed = parseMarkup(this.markup);
    // A streamed page is rare, and has templates. It is parsed again, with its parts in their places.
    const lacksTemplate = parsed instanceof FlatPage && parsed.numberOf("template") === undefined;
    const isStreamed =
      !lacksTemplate && this.markup.includes(PLACEHOLDER_START) && hasPlaceholder(this.markup.toString("latin1"));
    if (!isStreamed) return parsed;
    if (parsed instanceof FlatPage) parsed.release();
    return parseMarkup(Buffer.from(this.text));
  }

  #parseJson(body: string): { value: Json } | PageError {
    const text = body.replace(SCRIPT_GUARD, "");
    if (/^\s*</.test(text)) return new PageError("bad_json", "the body is markup, not JSON");
    try {
      return { value: parseJson(text, this.longIntegers) };
    } catch (error) {
      if (error instanceof SyntaxError) return new PageError("bad_json", error.message);
      throw error;
    }
  }

  get #base(): string {
    return (this.#baseUrl ??= this.#findBase());
  }

  #findBase(): string {
    const [base] = this.mayHave(/<base[\s/]/i) ? this.tags("base", { having: "href" }) : [];
    // A script may have changed the page's address, and with it what its links mean.
    const own = this.page.rendering?.url ?? this.url;
    const url = base && resolveLink(base.attribs.href ?? "", own, this.encoding);
    return url && url.protocol !== "data:" && url.protocol !== "javascript:" ? url.href : own;
  }
}
