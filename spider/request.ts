// Requests as they are before the ledger has them, and the keys that identify them.
import { hash } from "node:crypto";
import { endingOf, formatEndingOf } from "./file-types.ts";
import type { JsonObject } from "./json.ts";
import type { ReferrerPolicy } from "./referrer.ts";

export type FetcherName = "http" | "chrome" | "auto";
export type RequestKind = "page" | "sitemap" | "file" | "robots" | "login" | "health";

export type PatternVerdict = "allowed" | "denied" | "not_allowed";

/** What a request would do to the site, if it is sent in a user's name. */
export type Effect = "none" | "action" | "logout" | "forged_token";

/** The method and the body of a request. */
export interface Payload {
  /** Upper case. */
  method: string;
  body: string | null;
  contentType: string | null;
}

/** Stands for the login's token in pages and links. It is stored, so it never changes. */
export const TOKEN_PLACEHOLDER = "MASKEDLOGINTOKEN";

export const PLAIN_GET: Payload = { method: "GET", body: null, contentType: null };

/** The page that a link of an `increment` or a form comes from. Its texts are hashes of 32 hex digits. */
export interface Series {
  /** The same for all the pages that one `increment` counts through. */
  id: string;
  /** The page's position, which grows along the series. */
  place: number;
  items: string;
  links: string;
  /** A page that shares one of these with an earlier page is a repeat of it. */
  fingerprints: string[];
  /** How many pages in a row, up to this one, have given nothing. */
  emptyPages?: number;
}

/** A request before it has a row in the ledger. */
export interface Link extends Payload {
  key: string;
  kind: RequestKind;
  /** Normalised. */
  url: string;
  /** Names a rule of the task only where the kind is `page`. */
  rule: string;
  /** A rule that was named stays through a redirect; one that was matched is chosen again. */
  ruleNamed: boolean;
  carry: JsonObject | null;
  /** Higher goes first; 0 unless the task says otherwise. */
  priority: number;
  fetcher: FetcherName | null;
  /** Its own headers. They are no part of its key. */
  headers?: Record<string, string>;
  /** The task itself names the link's origin, so its own headers may go there even if that is no seed's. */
  namesOrigin?: true;
  /** Stands for the body in the key, where the body has too much (a view state) or too little (a cursor in a header). */
  variant?: string;
  /** Absent for the default. */
  referrerPolicy?: ReferrerPolicy;
  /** On a seed: the id under which the task keeps those of its headers that are credentials. */
  credentialsId?: string;
  /** On the link of an `increment`: a hash of what the page before gave, to tell when a site repeats its last page. */
  previous?: string;
  /** On the link of an `increment` or a form: what tells when paging has come back to an earlier page. */
  series?: Series;
  /** On a request that may be part of a trap: the pattern under which it is a suspect. */
  trap?: string;
  /** The page that held the link shows by itself that it leads into a trap. */
  isTrap?: true;
  /** What the task's `deny_patterns` and `allow_patterns` say of the URL, where a reading thread has asked them. */
  verdict?: PatternVerdict;
  /** Set where a page that was fetched with credentials held the link. One that the task asks for has "none". */
  effect?: Effect;
}

/** The first half of every key that `url` can have, so that the ledger finds a URL without an index on it. */
export function keyPrefix(url: string): string {
  return hash("sha256", url).slice(0, 16);
}

/** The least and the greatest key of the requests for one URL, from a key of theirs or its prefix. */
export function keyRange(key: string): string[] {
  return ["0", "f"].map((digit) => key.slice(0, 16).padEnd(32, digit));
}

/** 128 bits as 32 hex digits. Keys are stored, so this function never changes. */
export function requestKey(kind: RequestKind, rule: string, method: string, url: string, body: string | null): string {
  return keyPrefix(url) + hash("sha256", JSON.stringify([kind, rule, method, url, body])).slice(0, 16);
}

export function linkKey({ kind, rule, method, url, body, variant }: Omit<Link, "key">): string {
  return requestKey(kind, rule, method, url, variant ?? body);
}

/** Returns the link as a request that `variant`, and not its body, tells from others for its URL. */
export function withVariant(link: Link, text: string): Link {
  const varied = { ...link, variant: hash("sha256", text).slice(0, 32) };
  return { ...varied, key: linkKey(varied) };
}

const SET_BY_CLIENT = ["connection", "content-length", "expect", "host", "keep-alive", "transfer-encoding", "upgrade"];

/** Returns why a task may not send a header of this name, or null if it may. */
export function headerNameProblem(name: string): string | null {
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) return "is not a header name that HTTP allows";
  return SET_BY_CLIENT.includes(name.toLowerCase()) ? "this header is set by the HTTP client; remove it" : null;
}

/** Whether a request for a page sends something, by POST or a method like it. */
export function isPost({ kind, method }: Pick<Link, "kind" | "method">): boolean {
  return kind === "page" && method !== "GET" && method !== "HEAD";
}

export const FILE_REFERENCE = /files\/[\da-f]{32}(\.[a-z\d]{1,8})?/g;

/** `renamed` has the new reference of each download whose URL has changed. */
export function withFilesRenamed(text: string, renamed: ReadonlyMap<string, string>): string {
  return text.replace(FILE_REFERENCE, (name) => renamed.get(name) ?? name);
}

/**
 * The rule of a download whose reference leaves out the URL's ending, such as `.php`. Stores of format 1 have requests
 * for such URLs without it, and their items name the file with the ending.
 */
const WITHOUT_ENDING = "(download)";

/** The request for a `file` field's normalised URL. */
export function fileLink(url: string): Link {
  const { pathname } = new URL(url);
  const link = serviceLink("file", url);
  if (formatEndingOf(pathname) === endingOf(pathname)) return link;
  return { ...link, rule: WITHOUT_ENDING, key: requestKey("file", WITHOUT_ENDING, "GET", url, null) };
}

/** What items call a download. It is known before the fetch, and is the same in every run. */
export function fileReference({ url, rule }: Pick<Link, "url" | "rule">): string {
  const ending = rule === WITHOUT_ENDING ? "" : endingOf(new URL(url).pathname);
  return `files/${hash("sha256", url).slice(0, 32)}${ending}`;
}

/** Returns a request for a document that no rule reads, such as robots.txt or a sitemap. */
export function serviceLink(kind: Exclude<RequestKind, "page">, url: string): Link {
  const key = requestKey(kind, "", "GET", url, null);
  return { ...PLAIN_GET, key, kind, url, rule: "", ruleNamed: true, carry: null, priority: 0, fetcher: null };
}
