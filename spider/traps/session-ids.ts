// Session ids in URLs. Some are known by their name. Any other shows itself by riding on nearly all of a page's links.

/** Parameter names that frameworks use only for session ids. */
const SURE_NAMES = "phpsessid|jsessionid|aspsessionid\\w*|cfid|cftoken|oscsid|zenid|xtcsid|modsid|sessid";
const SURE_PAIR = new RegExp(`^(?:${SURE_NAMES})=`, "i");
const WRITTEN_ID = new RegExp(`\\b(${SURE_NAMES})=[\\w.,%-]+`, "gi");
/** Parameter names that may hold a session id, but may also identify a story or a conference's session. */
const LIKELY_NAME = /^(?:s|\w{0,6}sid|\w*sess(?:ion)?[-_]?(?:id|key|token)?)$/i;
/** Java's form, and ASP.NET's `/(S(…))/`. */
const PATH_ID = /;(?:jsessionid|phpsessid|sessionid|sessid|sid)=[^/;?#]*|\/\((?:[a-z]\([\w-]+\))+\)(?=\/)/gi;
const NAMED_IN_PATH = /(?:^|[^a-z])(?:s|sid|sess(?:ion)?(?:[-_]?id)?)[-_/=~]$/i;
const MAY_HAVE_ID = /[?;(]|\d[a-zA-Z]\w*\d|[a-z][A-Z]\w*[A-Z]/;
const MAY_NAME_ID = new RegExp(`[;(]|[?&](?:${SURE_NAMES})=`, "i");
/** The share of a page's links to its own site that must carry an id. */
const NEARLY_ALL = 0.8;

/** The ids that one page's links carry, besides those that are known by name. */
export interface SessionIds {
  /** Query parameters to drop, as `name=value`. */
  pairs: ReadonlySet<string>;
  /**
   * An id in the path cannot be dropped, since the site may need it. Where the page gives out a new one, its links keep
   * the page's own instead, so that the crawl stays in one session.
   */
  inPath: { given: string; kept: string } | null;
}

export const NO_IDS: SessionIds = { pairs: new Set(), inPath: null };

export function isEmpty({ pairs, inPath }: SessionIds): boolean {
  return pairs.size === 0 && inPath === null;
}

/** A quick test that rules out most URLs. */
export function mayHaveSessionId(url: string): boolean {
  return MAY_HAVE_ID.test(url);
}

/** The same test for the ids that are known by name, which are all that is removed from a link to another origin. */
export function mayNameSessionId(url: string): boolean {
  return MAY_NAME_ID.test(url);
}

/** Whether a value looks drawn at random. */
export function isToken(value: string): boolean {
  if (value.length < 8 || !/^[\w,.=%-]+$/.test(value)) return false;
  if (/^[\da-f-]{16,}$|^[a-z\d]{20,}$/i.test(value)) return true;
  // Slugs have numbers too, but as words of their own.
  return (value.match(/[a-z]\d|\d[a-z]|[a-z][A-Z]/g)?.length ?? 0) >= (/^[\da-f]+$/.test(value) ? 1 : 2);
}

/** Removes the session ids from a link on the page at `from`. One that `from` has too came from a seed, and stays. */
export function withoutSessionIds(url: URL, from: string, { pairs, inPath }: SessionIds = NO_IDS): URL {
  let path = url.pathname.replace(PATH_ID, (id) => (from.includes(id) ? id : ""));
  if (inPath) path = path.replace(inPath.given, inPath.kept);
  const written = pairsOf(url);
  const kept = written.filter((pair) => !pairs.has(pair) && (!SURE_PAIR.test(pair) || from.includes(pair)));
  if (path === url.pathname && kept.length === written.length) return url;
  const clean = new URL(url);
  clean.pathname = path;
  if (kept.length < written.length) clean.search = kept.length ? `?${kept.join("&")}` : "";
  return clean;
}

/** The page that a redirect leads to. One that only adds a session id leads to the same page. */
export function redirectTarget(url: URL, from: string): URL {
  const pairs = pairsOf(url).filter((pair) => LIKELY_NAME.test(nameOf(pair)) && isToken(valueOf(pair)));
  const bare = withoutSessionIds(url, from, { pairs: new Set(pairs), inPath: null });
  return bare.href === from ? bare : withoutSessionIds(url, from);
}

/** `hrefs` are the page's links as written. */
export function findSessionIds(page: URL, hrefs: string[], resolve: (href: string) => URL | null): SessionIds {
  const targets = targetsOf(page, new Set(hrefs), resolve);
  if (!targets) return NO_IDS;
  const common = (valuesOf: (link: URL) => string[]): [value: string, carriers: URL[]][] => {
    const found = new Map<string, URL[]>();
    for (const link of targets) {
      for (const value of new Set(valuesOf(link))) (found.get(value) ?? found.set(value, []).get(value)!).push(link);
    }
    return [...found].filter(([, carriers]) => carriers.length >= NEARLY_ALL * targets.length);
  };
  const commonNames = common((link) => pairsOf(link).map(nameOf));
  const written = commonNames.length > 0 ? pairsByName(targets) : null;
  const pairs = new Set(
    commonNames.flatMap(([name, carriers]) => idPairs(page, name, [...written!.get(name)!], carriers)),
  );
  for (const [given, carriers] of common(tokensInPath)) {
    const before = carriers[0]!.pathname.slice(0, carriers[0]!.pathname.indexOf(given));
    const own = page.pathname.startsWith(before) && /^[a-z\d]+/i.exec(page.pathname.slice(before.length))?.[0];
    const kept = own && own.length === given.length ? own : given;
    // Else it may name a document, of which these are the parts.
    const isId = NAMED_IN_PATH.test(before)
      ? carriers.length >= 3
      : kept !== given && before === "/" && carriers.length >= 5;
    if (isId) return { pairs, inPath: { given, kept } };
  }
  return { pairs, inPath: null };
}

/** The different pages of the same origin that the links lead to. Null as soon as too many of them carry no id. */
function targetsOf(page: URL, hrefs: Set<string>, resolve: (href: string) => URL | null): URL[] | null {
  const { origin } = page;
  const targets = new Map<string, URL>();
  const maxPlain = Math.ceil((1 - NEARLY_ALL) * hrefs.size);
  let plainCount = 0;
  for (const href of hrefs) {
    const link = resolve(href);
    if (link?.origin !== origin) continue;
    const target = withoutSessionIds(link, page.href);
    const address = target.pathname + target.search;
    const isPlain = !targets.has(address) && target.search === "" && tokensInPath(target).length === 0;
    if (isPlain && ++plainCount > maxPlain) return null;
    targets.set(address, target);
  }
  return [...targets.values()];
}

function tokensInPath({ pathname }: URL): string[] {
  return pathname.match(/[a-z\d]{8,}/gi)?.filter(isToken) ?? [];
}

function pairsByName(links: URL[]): Map<string, Set<string>> {
  const byName = new Map<string, Set<string>>();
  for (const pair of links.flatMap(pairsOf)) {
    const name = nameOf(pair);
    if (!byName.get(name)?.add(pair)) byName.set(name, new Set([pair]));
  }
  return byName;
}

/** Returns the pairs, which are all those of this name in the links, if they are session ids. */
function idPairs(page: URL, name: string, pairs: string[], carriers: URL[]): string[] {
  const isRandom = pairs.every((pair) => isToken(valueOf(pair)));
  // This rules out the filters that a shop repeats on every link, before each link is rewritten for each of them.
  const mayBeId = LIKELY_NAME.test(name) ? isRandom || pairs.length === 1 : isRandom && pairs.length === 1;
  if (!mayBeId) return [];
  const ids = { pairs: new Set(pairs), inPath: null };
  if (pairsOf(page).some((pair) => ids.pairs.has(pair))) return [];
  const bare = carriers.map((link) => withoutSessionIds(link, page.href, ids));
  const paths = new Set(bare.map(({ pathname }) => pathname)).size;
  // No site passes a story's id to its home page.
  const leadsBack = bare.some(({ href }) => href === page.href || href === `${page.origin}/`);
  const isEverywhere = leadsBack && paths >= 3;
  if (!LIKELY_NAME.test(name)) return isEverywhere ? pairs : [];
  if (pairs.length > 1) return isEverywhere && paths === bare.length ? pairs : [];
  if (!isRandom) return isEverywhere && /sess/i.test(name) ? pairs : [];
  // One story may link to the next and to its comments.
  if (page.searchParams.has(name)) return paths >= 4 || isEverywhere ? pairs : [];
  return paths >= 2 || bare.length >= 3 || (leadsBack && bare[0]!.href !== page.href) ? pairs : [];
}

/** A value without the ids, for an item's key and hash: a field may hold a link as the page wrote it. */
export function maskSessionIds(text: string, { pairs, inPath }: SessionIds): string {
  const ids = inPath ? [...pairs, inPath.given, inPath.kept] : [...pairs];
  return ids.reduce((masked, id) => masked.replaceAll(id, ""), text.replace(WRITTEN_ID, "$1="));
}

function pairsOf({ search }: URL): string[] {
  return search ? search.slice(1).split("&") : [];
}

function nameOf(pair: string): string {
  const end = pair.indexOf("=");
  return end < 0 ? pair : pair.slice(0, end);
}

function valueOf(pair: string): string {
  return pair.slice(nameOf(pair).length + 1);
}
