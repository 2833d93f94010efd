// A page can spell the token's placeholder, in any encoding, to have the token sent where its writer likes. So whatever
// gives a request with a placeholder is done a second time, with a mark that no page can know in the place of each true
// one: in the response, in its request, and in the task's own rules and scripts. A placeholder that is left is forged.
import { randomInt } from "node:crypto";
import type { Json } from "../../spider/json.ts";
import { type Link, linkKey } from "../../spider/request.ts";
import { mapTexts } from "../../spider/task/load/plain.ts";
import type { Task } from "../../spider/task/task.ts";
import { parseHttpUrl } from "../../spider/url.ts";
import type { Hide } from "./masked-body.ts";
import { PLACEHOLDER, TOKEN_PLACEHOLDERS } from "./placeholders.ts";

const A = "A".charCodeAt(0);
const ESCAPED_CAPITAL_OR_DIGIT = /%[345][\da-f]/gi;

/** A mark has its placeholder's length and capitals, so that rules treat both alike. It never leaves the process. */
export const MARKS: ReadonlyMap<string, string> = new Map(
  TOKEN_PLACEHOLDERS.map((word) => [word, word.replace(/./g, () => String.fromCharCode(A + randomInt(26)))]),
);
const WORDS = new Map([...MARKS].map(([word, mark]) => [mark, word]));
const MARK = new RegExp([...WORDS.keys()].join("|"), "g");

/** The parts of a request that may lead to a placeholder being filled in. */
type Parts = Pick<Link, "url" | "body" | "headers"> & Partial<Pick<Link, "carry">>;

function textOf({ url, body, headers, carry }: Parts): string {
  return JSON.stringify([url, body, headers, carry]);
}

function withTexts<Part>(part: Part, change: Hide): Part {
  return mapTexts(part as Json, change) as Part;
}

export function holdsPlaceholder(parts: Parts): boolean {
  return textOf(parts).search(PLACEHOLDER) >= 0;
}

/** Use it on what the task or the ledger says, and never on a site's text. */
export function marked<Part>(part: Part): Part {
  return withTexts(part, (text) => text.replace(PLACEHOLDER, (word) => MARKS.get(word)!));
}

/** Null if the task's rules and scripts have no placeholder to mark. */
export function markedTask(task: Task): Task | null {
  const { rules, hooks, definition } = task;
  if (!task.login || JSON.stringify([rules, hooks, definition.scripts]).search(PLACEHOLDER) < 0) return null;
  return { ...task, ...marked({ rules, hooks, definition }) };
}

/** Whether the second time, in `again`, gave a mark for every placeholder of the first, and no placeholder. */
export function isAllMarked(first: Parts[], again: Parts[]): boolean {
  const count = (list: Parts[], pattern: RegExp): number => list.map(textOf).join().match(pattern)?.length ?? 0;
  return !again.some(holdsPlaceholder) && count(again, MARK) === count(first, PLACEHOLDER);
}

/** Marks as refused each link with a placeholder that the second reading, which gave `again`, does not bear out. */
export function withForgedRefused(links: Link[], again: Link[]): Link[] {
  if (isAllMarked(links, again)) return links;
  const unmarked = (link: Link): string => textOf(link).replace(MARK, (mark) => WORDS.get(mark)!);
  const genuine = new Set(again.filter((link) => !holdsPlaceholder(link)).map(unmarked));
  return links.map((link) => (holdsPlaceholder(link) && !genuine.has(textOf(link)) ? refused(link) : link));
}

/** Its word is changed, so that it is never filled in, and its row cannot take the place of the site's own link. */
function refused(link: Link): Link {
  const harmless = withTexts(link, (text) => text.replace(PLACEHOLDER, (word) => word.replace("MASKED", "FORGED")));
  return { ...harmless, key: linkKey(harmless), effect: "forged_token" };
}

/** Whether a redirect, as the second time gives it, still has a placeholder. */
export function isForgedRedirect(location: string, body: string | null, from: string): boolean {
  const url = parseHttpUrl(location, from)?.href.replace(ESCAPED_CAPITAL_OR_DIGIT, decodeURIComponent);
  return url === undefined || holdsPlaceholder({ url, body });
}
