// What a page's URL and links suggest about it. The shape only decides how the page is compared with others: no URL is
// skipped for its shape alone.
import { unescape } from "node:querystring";
import { crc32 } from "node:zlib";
import { memoize } from "../memo.ts";
import { anyPattern } from "../pattern.ts";
import type { Task } from "../task/task.ts";
import { maskUrlDates } from "./dates.ts";
import { isToken } from "./session-ids.ts";

export type TrapKind = "calendar" | "filters" | "growing" | "duplicates";

export interface UrlShape {
  origin: string;
  /** The decoded path and query. */
  address: string;
  /** The same with `#` for each date. */
  undated: string;
  segments: string[];
  /** The values in the path, and the `name=value` pairs of the query: a list is split, and paging left out. */
  pathParts: string[];
  queryParts: string[];
}

const PATH_PAGING = /\/(?:page[-/=_:]?|p)\d+(?:\.html?)?(?=\/|$)/i;
const QUERY_PAGING = /^(?:p|pg|paged?|page_?(?:no|num|number|index)|offset|start|skip)=\d+$/i;
const LIST_SEPARATOR = /[,+|;~_ ]|--/;
/** As in `?returnto=` and share links, which quote the address of the page that they are on. */
const QUOTED_URL = /^(?:\/|https?:|[^?=]*[?=]).*/s;

export const shapeOf = memoize((url): UrlShape => {
  const [, origin = "", path = "", query = ""] = /^(\w+:\/\/[^/]*)?([^?]*)\??(.*)$/s.exec(url)!;
  const address = unescape(query ? `${path}?${query.replaceAll("+", " ")}` : path);
  const undated = maskUrlDates(address);
  const segments = (undated === address ? unescape(path) : undated.split("?")[0]!).split("/").filter(Boolean);
  const unpaged = `/${segments.join("/")}`.replace(PATH_PAGING, "").split("/");
  const queryParts = query.split("&").flatMap((written) => {
    const pair = unescape(written.replaceAll("+", " "));
    if (!pair || QUERY_PAGING.test(pair)) return [];
    const [, name = "", value = ""] = /^([^=]*)=?(.*)$/s.exec(undated === address ? pair : maskUrlDates(pair))!;
    const values = value.replace(QUOTED_URL, "").split(/[,+|;~ ]/);
    return values.map((one) => `${name.replace(/\[\d*\]$/, "")}=${one}`);
  });
  const pathParts = unpaged.flatMap((segment) => segment.split(LIST_SEPARATOR)).filter(Boolean);
  return { origin, address, undated, segments, pathParts, queryParts };
});

/** The parts that `link` has and `own` lacks. */
export function addedParts(own: UrlShape, link: UrlShape): string[] {
  return [...lacking(link.pathParts, own.pathParts), ...lacking(link.queryParts, own.queryParts)];
}

function lacking(parts: string[], others: string[]): string[] {
  // A URL may have thousands of parts, and a page thousands of links.
  const known = others.length > 16 ? new Set(others) : null;
  return parts.filter((part) => !(known ? known.has(part) : others.includes(part)));
}

/** Whether two URLs are pages of one list. */
export function differsInPaging(own: UrlShape, link: UrlShape): boolean {
  return own.pathParts.join() === link.pathParts.join() && own.queryParts.join() === link.queryParts.join();
}

/** What `link` adds to the path of `own`, where it keeps all of that path, in any order, and adds a value or a pair. */
export function pathAddition(own: UrlShape, link: UrlShape): string | null {
  const more = link.pathParts.length - own.pathParts.length;
  if (more < 1 || more > 2 || own.origin !== link.origin || lacking(own.pathParts, link.pathParts).length) return null;
  return lacking(link.pathParts, own.pathParts).join("/") || null;
}

/** Whether the links vary the page's URL in so many ways that the variants multiply. */
export function variesFilters(own: UrlShape, links: UrlShape[]): boolean {
  const added = new Set<string>();
  const changed = new Set<string>();
  let places = 0;
  for (const link of links) {
    if (link.origin !== own.origin || link.pathParts.length !== own.pathParts.length) continue;
    const [inPath, ...moreInPath] = lacking(link.pathParts, own.pathParts);
    const inQuery = lacking(link.queryParts, own.queryParts);
    if (inPath === undefined && own.address.includes("?") && inQuery.length > 0) {
      const dropped = lacking(own.queryParts, link.queryParts).length;
      if (dropped === 0) added.add(inQuery.join());
      if (dropped <= 1) changed.add(inQuery[0]!.split("=")[0]!);
    } else if (inPath !== undefined && moreInPath.length === 0 && inQuery.length === 0) {
      const at = link.pathParts.indexOf(inPath);
      const name = /^\D+?[-=:]/.exec(inPath)?.[0];
      if (name && own.pathParts[at]!.startsWith(name)) changed.add(name);
      places |= 1 << at;
    }
  }
  // A manual varies three places of its paths: the language, the version and the page.
  return added.size >= 2 || changed.size >= 3 || places.toString(2).replaceAll("0", "").length >= 4;
}

/** How often the most frequent name in a path occurs. */
export function mostRepeats({ segments }: UrlShape): number {
  const counts = new Map<string, number>();
  for (const name of segments) if (!/^[\d#]+$/.test(name)) counts.set(name, (counts.get(name) ?? 0) + 1);
  return Math.max(0, ...counts.values());
}

/** Whether a link goes deeper than the page, and names a folder twice. */
export function grows(own: UrlShape, link: UrlShape): boolean {
  return link.origin === own.origin && link.segments.length > own.segments.length && mostRepeats(link) > 1;
}

/** Whether a URL has a place for a value that changes with each visit. */
export function mayBeAlias({ address, segments }: UrlShape): boolean {
  return address.includes("?") || segments.some((segment) => segment.split(/[^a-z\d]/i).some(isToken));
}

/** The URL without its random value, if it has exactly one. */
export function withoutOnlyToken(url: string): string | null {
  const tokens = url.match(/(?<=[/=])[a-z\d]{8,}(?=$|[/?&])/gi)?.filter(isToken);
  return tokens?.length === 1 ? url.replace(tokens[0]!, "") : null;
}

/** A query, an escape, a folder twice, or what could be a date or a random value. */
const MAY_VARY = /[?%]|\d\D*\d|(?:cal|kal|agenda|day|week|mon|year)\w*\/|[a-z\d]{20}|(\/[^/]+)\1(?:\/|$)/i;

/** The kind of trap that a page could be part of. Null for most pages, which are then never compared. */
export function trapKindOf(url: string, linkUrls: string[]): TrapKind | null {
  // Parsing every link would slow down the crawl of plain sites.
  const start = url.indexOf("/", "https://".length);
  const [origin, depth] = [url.slice(0, start + 1), separators(url, start)];
  const deeper = linkUrls.filter((link) => link.startsWith(origin) && separators(link, start) > depth);
  if (deeper.length === 0 && depth <= 2 && !MAY_VARY.test(url.slice(start))) return null;
  const own = shapeOf(url);
  const isDated = own.undated !== own.address;
  const all = own.address.includes("?") || own.pathParts.length >= 4;
  const links = (all ? linkUrls : deeper).map(shapeOf);
  const filters = own.queryParts.filter((part) => !part.includes("#")).length;
  if ((!isDated || filters >= 2) && variesFilters(own, links)) return "filters";
  if (isDated) return "calendar";
  const additions = new Set(links.flatMap((link) => pathAddition(own, link) ?? []));
  // A tree of folders offers its own name again, and unlike a list of results it leads nowhere else.
  const below = `${own.address.replace(/\/$/, "")}/`;
  const isTree =
    links.some(
      (link) =>
        link.address.startsWith(below) &&
        link.segments.at(-1) === own.segments.at(-1) &&
        link.segments.length > own.segments.length,
    ) && linkUrls.map(shapeOf).every(({ address }) => address.startsWith(below) || below.startsWith(address));
  if (isTree) return "growing";
  if (mostRepeats(own) > 1 || links.some((link) => grows(own, link))) {
    const names = new Set([...additions].map((part) => part.replace(/\d+/g, "")));
    return names.size >= 3 ? "filters" : "growing";
  }
  if (additions.size >= 2) return "filters";
  return mayBeAlias(own) ? "duplicates" : null;
}

/** Of the slashes and list separators in a URL's path, less one at its end. */
function separators(url: string, start: number): number {
  let count = 0;
  for (let at = start; at < url.length - 1; at++) {
    const code = url.charCodeAt(at);
    if (code === 63) return url.charCodeAt(at - 1) === 47 ? count - 1 : count;
    if (code === 47 || code === 44 || code === 43 || code === 95 || code === 59 || code === 126) count++;
  }
  return count;
}

/** Names the group of a host's URLs that are judged together. It begins with the kind. */
export function patternOf(kind: TrapKind, { address, segments, queryParts }: UrlShape): string {
  const section = segments.length > 1 || queryParts.length ? (segments[0] ?? "").replace(/\d+/g, "#").slice(0, 40) : "";
  if (kind === "growing") return kind;
  if (kind === "filters") return `filters /${section}`;
  const names = [...new Set(queryParts.map((part) => part.split("=")[0]!))].sort().join();
  if (kind === "duplicates") return `duplicates ${crc32(names).toString(36)}`;
  // A calendar's days run out long before its months do.
  const numbers = address.match(/\d+/g)?.length;
  return `calendar /${section} ${crc32(`${segments.length} ${numbers} ${names}`).toString(36)}`;
}

export function kindOfPattern(pattern: string): TrapKind {
  return pattern.split(" ")[0] as TrapKind;
}

/** Tests whether the task's `allow_traps` keeps the guards off a URL. */
export function trapsAllowed({ scope: { allowTraps } }: Task): (url: string) => boolean {
  if (allowTraps === true) return () => true;
  return allowTraps.length ? memoize(anyPattern(allowTraps)) : () => false;
}
