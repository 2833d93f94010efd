import type { Reading } from "../reading.ts";
import { serviceLink } from "../request.ts";
import { normalizeUrl } from "../url.ts";
import type { PageDocument } from "./document.ts";
import { PageError } from "./limits.ts";
import { findElements } from "./tree.ts";

const MAX_SHEETS = 12;

/** The start of a page's text, with its style sheets as downloads. */
export function showPage(document: PageDocument, maxChars: number): Reading {
  if (document.kind === "binary") return { kind: "unsupported", detail: "it is not text" };
  const links = [...new Set(sheetUrls(document))].slice(0, MAX_SHEETS).map((url) => serviceLink("file", url));
  return { kind: "read", items: [], links, probes: [], text: document.text.slice(0, maxChars) };
}

function sheetUrls(document: PageDocument): string[] {
  try {
    const tree = document.isHtml ? document.tree : null;
    const found = tree ? findElements(tree, ({ name, attribs }) => name === "link" && isScreenSheet(attribs)) : [];
    return [...found].flatMap(({ attribs }) => {
      const url = document.resolve(attribs.href ?? "");
      return url && /^https?:$/.test(url.protocol) ? normalizeUrl(url, []) : [];
    });
  } catch (error) {
    // A page beyond the parser's limits still has its text.
    if (error instanceof PageError) return [];
    throw error;
  }
}

/** One for print that has an `onload` is a common way to load one for the screen late. */
function isScreenSheet({ rel = "", href = "", media = "", onload }: Record<string, string>): boolean {
  const words = rel.toLowerCase().split(/\s+/);
  const forPrint = media.trim().toLowerCase() === "print" && onload === undefined;
  return href.trim() !== "" && words.includes("stylesheet") && !words.includes("alternate") && !forPrint;
}
