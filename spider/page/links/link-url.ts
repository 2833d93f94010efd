// This import also gives percentEncodeAfterEncoding its multi-byte charsets.
import "@exodus/bytes/encoding.js";
import { percentEncodeAfterEncoding } from "@exodus/bytes/whatwg.js";
import type { Json } from "../../json.ts";
import { detached } from "../../memo.ts";
import { mayHaveSessionId } from "../../traps/session-ids.ts";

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

/** The values as addresses, without their places on a page, and each once. */
export function distinctAddresses(values: Json[]): Set<string> {
  const addresses = new Set<string>();
  for (const value of values) if (typeof value !== "object") addresses.add(withoutPlace(String(value)));
  return addresses;
}

function withoutPlace(address: string): string {
  const mark = address.indexOf("#");
  // A hash route may name another page, and the URL parser drops tabs and line breaks before it looks.
  if (mark < 0 || "/!\t\n\r".includes(address[mark + 1] ?? "#")) return address;
  // After white space the `#` stays, since it keeps that from being trimmed.
  return address.slice(0, mark > 0 && address[mark - 1]! <= " " ? mark + 1 : mark);
}

/** A link with no scheme, query or hash route. Only the folder of its base URL affects where it leads. */
const PLAIN_PATH = /^[\w./-]+#?$/;
/** A link in ASCII that no base URL affects. */
const ABSOLUTE = /^https?:\/\/[!-~]+$/;

/** What the resolver remembers of a link. Neighbouring pages share most of theirs, so the URL must not be changed. */
export interface Resolved {
  url: URL | null;
  mayHaveId: boolean;
}

const MAX_KNOWN_LINKS = 8192;
const MAX_KNOWN_CHARS = 512;

/** By the folder or the root of the pages that had them. All are forgotten when they have become too many. */
const known = new Map<string, Map<string, Resolved>>();
let knownCount = 0;

function knownIn(place: string): Map<string, Resolved> {
  let links = known.get(place);
  if (links) return links;
  links = new Map();
  if (place.length <= MAX_KNOWN_CHARS) {
    known.set(detached(place), links);
    knownCount++;
  }
  return links;
}

/** Resolves one page's links. */
export function linkResolver(base: string, encoding: string): (link: string) => Resolved {
  if (knownCount >= MAX_KNOWN_LINKS) {
    known.clear();
    knownCount = 0;
  }
  const folder = /^https?:[^?#]*\//.exec(base)?.[0] ?? "";
  const root = /^https?:\/\/[^/]*\//.exec(folder)?.[0] ?? "";
  const [inFolder, inRoot] = [knownIn(folder), knownIn(root)];
  return (link) => {
    const links = link[0] === "/" || link[4] === ":" || link[5] === ":" ? inRoot : inFolder;
    let resolved = links.get(link);
    if (resolved) return resolved;
    const url = resolveLink(link, base, encoding);
    resolved = { url, mayHaveId: url !== null && mayHaveSessionId(url.href) };
    const fits = knownCount < MAX_KNOWN_LINKS && link.length <= MAX_KNOWN_CHARS && folder.length <= MAX_KNOWN_CHARS;
    if (fits && (ABSOLUTE.test(link) || (root !== "" && PLAIN_PATH.test(link)))) {
      links.set(detached(link), resolved);
      knownCount++;
    }
    return resolved;
  };
}

/** A host name that is neither a number nor Punycode. */
const NORMAL_ORIGIN = String.raw`https?://(?![^/]*xn--)(?:[a-z\d-]+\.)*[a-z][a-z\d-]*`;
/** No segment that could mean `.` or `..`, and no character that the URL parser escapes. */
const NORMAL_PATH = String.raw`(?:/(?![.%])[\w~!$&*+,=:@%.-]*)+(?:[?#][\w~!$&*+,=:@%./?#-]*)?`;
const NORMAL_LINK = new RegExp(`^(?:${NORMAL_ORIGIN}|(?!//))${NORMAL_PATH}$`);
const MAX_NORMAL_CHARS = 2048;

/** The link's absolute URL, if it can be had without parsing: the parser would change nothing in it. Otherwise null. */
export function normalHref(link: string, base: string): string | null {
  if (link.length > MAX_NORMAL_CHARS || !NORMAL_LINK.test(link)) return null;
  if (!link.startsWith("/")) return link;
  const isHttp = base.startsWith("http://") || base.startsWith("https://");
  return isHttp ? base.slice(0, base.indexOf("/", "https://".length)) + link : null;
}
