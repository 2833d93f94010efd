import { memoize } from "./memo.ts";

/** Longer addresses are refused: servers do not take them, and they are the mark of a crawler trap. */
export const MAX_URL_LENGTH = 8192;
/** The most that DNS allows. */
export const MAX_HOSTNAME_LENGTH = 253;

/** The http(s) URL that `text` means, or null when it is not one. */
export function parseHttpUrl(text: string, base?: string): URL | null {
  const url = URL.parse(text, base);
  if (!url || url.hostname.length > MAX_HOSTNAME_LENGTH) return null;
  return url.protocol === "http:" || url.protocol === "https:" ? url : null;
}

/** The URL Standard's form, less the fragment and the dropped parameters. The rest stays byte for byte. */
export function normalizeUrl(url: URL, dropParams: readonly string[]): string {
  const href = before(url.href, "#");
  const mark = dropParams.length ? href.indexOf("?") : -1;
  if (mark < 0) return href;
  const pairs = href.slice(mark + 1).split("&");
  const kept = pairs.filter((pair) => !isDropped(pair, dropParams));
  return kept.length ? `${href.slice(0, mark)}?${kept.join("&")}` : href.slice(0, mark);
}

/** The fragment, with its `#`, where it names a page of a scripted site (`#/cart`, `#!cart`); otherwise "". */
export function hashRouteOf(url: string): string {
  const mark = url.indexOf("#");
  if (mark < 0) return "";
  const fragment = url.slice(mark);
  return /^#[/!]/.test(fragment) && !/^#!?\/?$/.test(fragment) ? fragment : "";
}

/** The name and port that a budget belongs to. */
export function hostOf(url: string): string {
  const { hostname, port, protocol } = originOf(url);
  return `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
}

export type Origin = Readonly<Pick<URL, "origin" | "protocol" | "host" | "hostname" | "port">>;

const parseOrigin = memoize((start): Origin => {
  const { origin, protocol, host, hostname, port } = new URL(start);
  return { origin, protocol, host, hostname, port };
});

/** Of an http(s) URL in the standard's form. Many URLs share one origin, which is parsed once. */
export function originOf(url: string): Origin {
  const end = url.indexOf("/", "https://".length);
  return parseOrigin(end < 0 ? url : url.slice(0, end));
}

/** The text, with `user:password@` taken out of every URL in it. */
export function withoutPasswords(text: string): string {
  return text.replace(/\b(https?:\/\/)[^/\s]*@/g, "$1");
}

function isDropped(pair: string, dropParams: readonly string[]): boolean {
  const [name = ""] = new URLSearchParams(pair).keys();
  return dropParams.some((drop) => (drop.endsWith("*") ? name.startsWith(drop.slice(0, -1)) : name === drop));
}

function before(text: string, mark: string): string {
  const index = text.indexOf(mark);
  return index < 0 ? text : text.slice(0, index);
}
