// This import also gives percentEncodeAfterEncoding its multi-byte charsets.
import "@exodus/bytes/encoding.js";
import { percentEncodeAfterEncoding } from "@exodus/bytes/whatwg.js";

const UTF8_QUERIES = new Set(["utf-8", "utf-16le", "utf-16be", "replacement"]);
const QUERY_ESCAPES = " \"#'<>";

/** Resolves a link as a browser does: its path is sent as UTF-8, but its query in the charset of the page. */
export function resolveLink(link: string, base: string, encoding: string): URL | null {
  const url = URL.parse(link, base);
  if (!url || UTF8_QUERIES.has(encoding) || !url.protocol.startsWith("http")) return url;
  const query = /^[^?#]*\?([^#]*)/.exec(link.trim())?.[1];
  if (query && /\P{ASCII}/u.test(query)) {
    url.search = `?${percentEncodeAfterEncoding(encoding, query.replace(/[\t\n\r]/g, ""), QUERY_ESCAPES)}`;
  }
  return url;
}
