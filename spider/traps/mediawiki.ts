// MediaWiki's special pages link to themselves with other view options: days, limits, filters and "changes since now".
// These multiply for every article, and each result differs a little, so comparing pages would take thousands of requests.
import { unescape } from "node:querystring";
import type { PageDocument } from "../page/document.ts";
import type { Link } from "../request.ts";

const SPECIAL_PAGE = /<body (?=[^<>]{0,2000}\bmediawiki\b)[^<>]{0,2000}\bns-special\b/;
const PAGING = new Set(["offset", "from", "to", "back", "until"]);
/** In Recent changes, `from` is a time or empty. Elsewhere it is the first title of a page. */
const TIMESTAMP = /^(\d{14})?$/;

/** Marks the links of a special page that only show it with other options. Its lists are still paged to their ends. */
export function markViewOptions(links: Link[], document: PageDocument): Link[] {
  // Every language has a colon in the names of these pages.
  if (!/:|%3A/i.test(document.url.slice(document.url.indexOf("/", 8)))) return links;
  if (!document.isHtml || !SPECIAL_PAGE.test(document.text)) return links;
  const own = new URL(document.url);
  return links.map((link) =>
    link.method === "GET" && !link.previous && changesOptions(own, new URL(link.url))
      ? { ...link, isTrap: true }
      : link,
  );
}

function changesOptions(own: URL, link: URL): boolean {
  if (link.origin !== own.origin || link.href === own.href || nameOf(link) !== nameOf(own)) return false;
  // Paging backwards cuts the same list at other places, and each cut leads forwards again.
  if (link.searchParams.get("dir") === "prev" && own.searchParams.get("dir") !== "prev") return true;
  const changed = [...link.searchParams].filter(
    ([name, value]) => name !== "title" && own.searchParams.get(name) !== value,
  );
  const pages = changed.some(([name, value]) => PAGING.has(name) && !(name === "from" && TIMESTAMP.test(value)));
  // A pager's first link spells out the options that were defaults until then.
  return pages ? changed.some(([name]) => !PAGING.has(name) && own.searchParams.has(name)) : changed.length > 0;
}

/** As `Special:Log`, whether it stands in the path or in the query, and without what follows it. */
function nameOf({ pathname, searchParams }: URL): string | undefined {
  return (searchParams.get("title") ?? unescape(pathname)).split("/").find((segment) => segment.includes(":"));
}
