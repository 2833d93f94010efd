// Invariant: a request is skipped as a trap only if every page that has linked to it did so as a suspect, and its
// pattern has been given up. All the evidence is in the store, so it holds through restarts and across workers.
import { crc32 } from "node:zlib";
import { writtenRedactor } from "../../../engine/secrets/written.ts";
import {
  addToScore,
  type Novelty,
  noteRecent,
  type PatternState,
  stateOf,
  trapReason,
} from "../../../engine/crawl/trap-scores.ts";
import type { Footprint } from "../../../spider/reading.ts";
import type { Link } from "../../../spider/request.ts";
import {
  addedParts,
  differsInPaging,
  kindOfPattern,
  mayBeAlias,
  withoutOnlyToken,
  mostRepeats,
  pathAddition,
  patternOf,
  shapeOf,
  type TrapKind,
  trapKindOf,
  type UrlShape,
  variesFilters,
} from "../../../spider/traps/url-shape.ts";
import { hostOf, withoutPasswords } from "../../../spider/url.ts";
import { historyOf, type RequestRow } from "../../ledger/request-row.ts";
import { allIn, type Table } from "../../sql/database.ts";
import type { RunHost } from "../../transaction/run-hosts.ts";
import type { RunTransaction } from "../../transaction/run-transaction.ts";
import { KINDS } from "../../../engine/request/kinds.ts";

const FOOTPRINTS: Table<{ run_id: number; hash: number }> = {
  name: "footprints",
  key: ["run_id", "hash"],
  fixed: [],
  mutable: [],
};
const ROW_BYTES = 16;
/** Added to the pattern of the links from a page that did show something new. They are judged apart from the others. */
const FROM_NEW = " +";

export interface LinkingPage {
  row: RequestRow;
  links: Link[];
  /** Missing where the page was not read in this run. */
  footprint?: Footprint;
  /** For a page that was not read: whether it showed nothing new when it was last read. */
  hadNothingNew?: boolean;
}

export interface TrapVerdict {
  /** It showed nothing new. */
  nothingNew: boolean;
  /** The pattern of each suspect link, by its key. */
  suspects: Map<string, string>;
}

/** A page that could be part of a trap, with the hashes that are looked up for it. */
interface TrapCandidate extends LinkingPage {
  kind: TrapKind;
  own: UrlShape;
  /** The pattern under which the page itself was a suspect. */
  foundIn: string | undefined;
  /** The footprint's `content` and `whole`, as far as it has them. */
  content: number[];
  /** Each link that has a random value, without it. */
  aliases: Map<Link, number>;
  pieces: number[];
  /** Of filters: what each link adds to the page's URL. */
  additions: Map<Link, number>;
  /** Of filters in the path: what the page offers to add, at its own depth and as pages above it would have. */
  offers: { here: number; above: number[] }[];
}

/** Scores the pages of one transaction, and says which of their links are suspects. By request id; most pages get no entry. */
export async function judgePages(
  tx: RunTransaction,
  pages: LinkingPage[],
  bodies?: RecentBodies,
): Promise<Map<number, TrapVerdict>> {
  const verdicts = new Map<number, TrapVerdict>();
  for (const { row, footprint } of pages) {
    if (footprint && !isComparedWhole(footprint) && bodies?.repeats(footprint.body, row.id)) noteDuplicate(tx, row);
  }
  const watched = tx.task.scope.allowTraps === true ? [] : pages.flatMap((page) => watch(page) ?? []);
  if (!watched.length) return verdicts;
  await tx.hosts.loadNames(watched.map(({ row }) => hostOf(row.url)));
  const wanted = watched.flatMap((page) => [...hashesOf(page), ...page.offers.flatMap(({ above }) => above)]);
  const text = "SELECT hash FROM footprints WHERE run_id = ? AND hash IN (?)";
  const stored = await allIn<{ hash: number }>(tx.sql, text, [tx.row.id], [...new Set(wanted)]);
  const seen = new Set(stored.map(({ hash }) => hash));
  const added: number[] = [];
  for (const page of watched) {
    const host = tx.hosts.find(hostOf(page.row.url));
    if (host) verdicts.set(page.row.id, judge(page, host, seen));
    if (page.footprint && isComparedWhole(page.footprint) && seen.has(page.content[0]!)) noteDuplicate(tx, page.row);
    for (const hash of hashesOf(page)) {
      if (!seen.has(hash)) added.push(hash);
      seen.add(hash);
    }
  }
  tx.progress.footprints = (tx.progress.footprints ?? 0) + added.length;
  tx.progress.storedBytes += added.length * ROW_BYTES;
  const rows = added.map((hash) => ({ run_id: tx.row.id, hash }));
  await tx.sql.insert(FOOTPRINTS, rows);
  return verdicts;
}

/** Why a queued request is skipped as part of a trap, if it is. */
export function trapOf(row: RequestRow, { state }: RunHost): string | null {
  if (!state.traps || row.reserved) return null;
  const pattern = historyOf(row).trap;
  return pattern ? trapReason(state.traps, pattern) : null;
}

function watch(page: LinkingPage): TrapCandidate | null {
  const { row, links, footprint } = page;
  if (!KINDS[row.kind].readByRule || row.method !== "GET" || (footprint && !footprint.trap)) return null;
  const foundIn = historyOf(row).trap;
  const kind =
    footprint?.trap?.kind ??
    (isOfKind(foundIn, "filters")
      ? "filters"
      : trapKindOf(
          row.url,
          links.map(({ url }) => url),
        ));
  if (!kind) return null;
  const own = shapeOf(row.url);
  // One site's pages say nothing of another's, nor one rule's of another's.
  const seed = crc32(`${own.origin} ${row.rule}`);
  const salted = (hash: number): number => (hash ^ seed) >>> 0;
  const additions = new Map<Link, number>();
  const offers: TrapCandidate["offers"] = [];
  for (const link of kind === "filters" ? links : []) {
    const shape = shapeOf(link.url);
    if (differsInPaging(own, shape)) continue;
    additions.set(link, crc32(`${shape.origin} ${addedParts(own, shape).sort().join()} ${link.body}`, seed));
    const offered = pathAddition(own, shape);
    const at = (levelsUp: number): number => crc32(`${own.pathParts.length - levelsUp} ${offered}`, seed);
    if (offered) offers.push({ here: at(0), above: [at(1), at(2)] });
  }
  const { content, whole, pieces = [] } = footprint?.trap ?? {};
  const aliases = new Map<Link, number>();
  for (const link of kind === "duplicates" || whole !== undefined ? links : []) {
    const bare = withoutOnlyToken(link.url);
    if (bare) aliases.set(link, crc32(bare, seed));
  }
  return {
    ...page,
    kind,
    own,
    foundIn,
    content: [content ?? [], whole ?? []].flat().map(salted),
    aliases,
    pieces: pieces.map(salted),
    additions,
    offers,
  };
}

function hashesOf({ content, pieces, aliases, additions, offers }: TrapCandidate): number[] {
  return [...content, ...pieces, ...aliases.values(), ...additions.values(), ...offers.map(({ here }) => here)];
}

function judge(watched: TrapCandidate, host: RunHost, seen: Set<number>): TrapVerdict {
  const suspects = new Map<string, string>();
  let page = watched;
  if (page.kind === "filters" && !isOfKind(page.foundIn, "filters") && !combines(page, seen)) {
    if (!mayBeAlias(page.own)) return { nothingNew: false, suspects };
    page = { ...page, kind: "duplicates", content: page.content.slice(1) };
  }
  const state = stateOf((host.state.traps ??= {}), page.foundIn ?? patternOf(page.kind, page.own));
  const novelty = noveltyOf(page, state, seen);
  addToScore(state, novelty);
  // A page that `reload = false` skips counts twice, so that no run goes further into the trap than the last.
  if (page.hadNothingNew) addToScore(state, novelty);
  const allowed = new Set(page.footprint?.allowed);
  for (const link of page.links) {
    // An `increment` has its own end.
    if (!KINDS[link.kind].readByRule || link.method !== "GET" || link.previous || allowed.has(link.key)) continue;
    const shape = shapeOf(link.url);
    if (shape.origin !== page.own.origin || !isSuspect(page, link, novelty, seen)) continue;
    const pattern = patternOf(page.kind, page.kind === "filters" ? page.own : shape);
    suspects.set(link.key, novelty === "nothing" ? pattern : pattern + FROM_NEW);
  }
  return { nothingNew: novelty === "nothing", suspects };
}

function isOfKind(pattern: string | undefined, kind: TrapKind): boolean {
  return pattern !== undefined && kindOfPattern(pattern) === kind;
}

function noveltyOf(
  { kind, footprint, hadNothingNew, content: [content], pieces }: TrapCandidate,
  state: PatternState,
  seen: Set<number>,
): Novelty {
  if (!footprint || content === undefined) return hadNothingNew ? "nothing" : "new";
  const isRecent = kind === "calendar" && noteRecent(state, content);
  if (kind === "filters" || (kind === "calendar" && pieces.length > 0))
    return pieces.every((hash) => seen.has(hash)) ? "nothing" : "new";
  if (!seen.has(content)) return "new";
  return kind === "calendar" && !isRecent ? "repeat" : "nothing";
}

function isSuspect(page: TrapCandidate, link: Link, novelty: Novelty, seen: Set<number>): boolean {
  const shape = shapeOf(link.url);
  const nothingNew = novelty === "nothing";
  switch (page.kind) {
    case "calendar":
      return novelty !== "new" && shape.undated !== shape.address;
    case "growing":
      return nothingNew && (shape.segments.length > 2 || mostRepeats(shape) > 1);
    case "duplicates":
      return nothingNew ? mayBeAlias(shape) : seen.has(page.aliases.get(link) ?? -1);
    case "filters": {
      const addition = page.additions.get(link);
      if (addition !== undefined) return seen.has(addition) && hasFilters(page.own, shape);
      // The list of one filter is paged to its end, and so is any list while its pages bring something new.
      return nothingNew && (page.foundIn !== undefined || page.content.slice(0, 1).every((hash) => seen.has(hash)));
    }
  }
}

/** Folders have links that lengthen their paths too. Only filters offer again what the page above them offered. */
function combines({ own, links, offers }: TrapCandidate, seen: Set<number>): boolean {
  if (offers.filter(({ above }) => above.some((hash) => seen.has(hash))).length >= 2) return true;
  const shapes = links.map(({ url }) => shapeOf(url));
  return variesFilters(own, shapes);
}

/** Whether a link has more than one filter, or takes the page's query along to another path. */
function hasFilters(own: UrlShape, link: UrlShape): boolean {
  const kept = link.pathParts.filter((part) => own.pathParts.includes(part)).length;
  if (link.queryParts.length >= 2 || (link.pathParts.length >= 3 && kept >= 2)) return true;
  return link.address.includes("?") && (kept >= 2 || kept < link.pathParts.length);
}

const BODY_SLOTS = 2 ** 14;

/** The bodies that one process has seen recently, to count the URLs that repeat one. Old entries are overwritten. */
export class RecentBodies {
  /** A body's hash, then the id of the first request that gave it. */
  #slots: Uint32Array | undefined;
  /** The table is made for the second body, since a crawl that only starts or wakes often has no more than one. */
  #first: [body: number, requestId: number] | undefined;

  /** Notes a body, and returns whether another request gave it. */
  repeats(body: number, requestId: number): boolean {
    if (!this.#first) {
      this.#first = [body, requestId];
      return false;
    }
    if (!this.#slots) {
      this.#slots = new Uint32Array(2 * BODY_SLOTS);
      this.repeats(...this.#first);
    }
    const at = 2 * (body % BODY_SLOTS);
    const firstId = this.#slots[at] === body ? this.#slots[at + 1] : 0;
    if (!firstId) [this.#slots[at], this.#slots[at + 1]] = [body, requestId];
    return Boolean(firstId) && firstId !== requestId;
  }
}

/** Whether the store can tell that the page is a copy, even where its links differ. */
function isComparedWhole({ trap }: Footprint): boolean {
  return trap?.kind === "duplicates" || trap?.kind === "growing";
}

function noteDuplicate({ progress, task }: RunTransaction, { url }: RequestRow): void {
  const shown = (): string => withoutPasswords(writtenRedactor(task.definition).hide(url)).slice(0, 200);
  (progress.duplicates ??= { count: 0, example: shown() }).count += 1;
}
