// Which requests a page session (page-session.ts) takes. Its caller chooses them from crawled pages, so they are judged
// as the links of a run are, and always by the guard against links that act on the site.
import type { PageFailure, PageRequest } from "../../spider/learn/page-source.ts";
import { ActionGuard } from "../../spider/page/access/action-links.ts";
import { withPatterns } from "../../spider/pattern.ts";
import type { Page } from "../../spider/reading.ts";
import type { Effect, Link } from "../../spider/request.ts";
import { createRouter, type Router } from "../../spider/router.ts";
import type { Rule } from "../../spider/rule.ts";
import { parseTask } from "../../spider/task/parse.ts";
import { ENCODED_REFERENCE, secretUses } from "../../spider/task/secrets.ts";
import type { Task } from "../../spider/task/task.ts";
import { normalizeUrl, originOf, parseHttpUrl } from "../../spider/url.ts";
import { SKIP_REASONS, type SkipReason } from "../ports/reasons.ts";
import { type RunScope, withoutTrust } from "../request/scope.ts";
import { type SeedScan, scopeOf } from "./start.ts";
import { holdsPlaceholder } from "../secrets/forged-token.ts";

export interface SessionStart {
  scope: RunScope;
  /** The first of the task's seeds. A request for one keeps its headers. */
  seeds: Link[];
  /** URLs that the user has named or a run has fetched, which are therefore not taken for actions. */
  named: string[];
  /** Whether a host joins the scope when a rendered page has loaded JSON from it. It gets no credentials. */
  admitsApis: boolean;
}

/** The rule of the requests that name none. No task can have a rule of this name. */
const ANY_RULE = "(any)";
const MAX_SEEDS = 1000;

export async function sessionStart(
  task: Task,
  options: Pick<SessionStart, "named" | "admitsApis"> & Pick<SeedScan, "uploads">,
): Promise<SessionStart> {
  const { named, admitsApis, uploads } = options;
  const seeds: Link[] = [];
  const scope = await scopeOf(task, { maxSeeds: MAX_SEEDS, uploads }, (more) => {
    for (const seed of more.slice(0, MAX_SEEDS)) seeds.push(seed);
  });
  return { scope, seeds, named, admitsApis };
}

let linksRule: Rule | undefined;

/** The task with rules that take any content and only list its links. They keep their Chrome settings. */
export function sessionTask(task: Task): Task {
  const reader = (linksRule ??= parseTask({ name: "session", rules: { page: { follow: "a[href], area[href]" } } })
    .rules[0]!);
  const plain = { name: ANY_RULE, chrome: { ...task.rules[0]!.chrome, waitFor: null, actions: [], capture: null } };
  const rules = [plain, ...task.rules].map(
    ({ name, chrome }): Rule => ({
      ...reader,
      name,
      accept: "anything",
      // So that Chrome is used if there is one, and not missed if there is none. Each request names its fetcher.
      fetcher: "auto",
      chrome: { ...chrome, screenshot: null, capture: chrome.capture ?? [] },
    }),
  );
  const fetching = { ...task.fetching, urlFetchers: [] };
  return { ...task, rules, fetching, itemPipeline: [], roams: true };
}

export class SessionScope {
  readonly #task: Task;
  readonly #start: SessionStart;
  readonly #route: Router;
  readonly #guard: ActionGuard;
  readonly #named: Set<string>;
  /** What the markup of the pages so far says of their links, by URL. */
  readonly #effects = new Map<string, Effect>();
  /** The URLs in which the placeholder of the login's token is known to stand for the token. */
  readonly #takeToken = new Set<string>();
  /** The secrets that the task itself puts into the URLs and bodies of pages. */
  readonly #sentSecrets: Set<string>;

  constructor(task: Task, start: SessionStart) {
    this.#task = task;
    this.#start = start;
    this.#route = createRouter(task);
    this.#guard = new ActionGuard(task);
    const named = [...start.named, ...start.seeds.map(({ url }) => url)].flatMap((url) => parseHttpUrl(url) ?? []);
    this.#named = new Set(named.map((url) => normalizeUrl(url, task.scope.dropParams)));
    const sent = secretUses(task.definition).filter(({ place, path }) => /url|body/.test(place) && path[0] !== "login");
    this.#sentSecrets = new Set(sent.map(({ name }) => name));
  }

  async admit(request: PageRequest): Promise<{ link: Link } | { failure: PageFailure }> {
    const url = parseHttpUrl(request.url);
    if (!url) return { failure: { reason: "fetch_error", detail: "it is not a whole http(s) URL" } };
    const { payload, headers, fetcher = "http" } = request;
    const stray = this.#straySecret(`${url.href} ${payload?.body ?? ""} ${JSON.stringify(headers ?? {})}`);
    if (stray) return { failure: { reason: "fetch_error", detail: `the task does not send ${stray} in a request` } };
    const rule = this.#task.rules.find(({ name }) => name === request.rule)?.name ?? ANY_RULE;
    const link = this.#route(url, { rule, payload, fetcher });
    const refusal = await withPatterns(this.#task, () => this.#refusal({ ...link, headers }));
    if (refusal) return { failure: { reason: refusal, detail: SKIP_REASONS[refusal].en } };
    const seed = this.#start.seeds.find((each) => each.url === link.url && each.method === link.method);
    return { link: { ...link, headers: { ...seed?.headers, ...headers }, credentialsId: seed?.credentialsId } };
  }

  /** Notes what a page shows: which of its links act on the site, and where its scripts get their data. */
  learnFrom({ rendering }: Page, links: Link[]): void {
    for (const { url, effect = "none", method } of links) {
      // A link that scripts would send by another method is only a page if it is fetched by GET.
      if (method === "GET" && effect !== "none") this.#effects.set(url, effect);
    }
    this.allowToken(rendering?.captured ?? []);
    if (!this.#start.admitsApis) return;
    this.#start.scope.addSeedOrigins((rendering?.captured ?? []).map(({ url }) => withoutTrust(originOf(url).origin)));
  }

  allowToken(requests: { url: string }[]): void {
    for (const url of requests.flatMap((request) => parseHttpUrl(request.url) ?? []))
      this.#takeToken.add(normalizeUrl(url, this.#task.scope.dropParams));
  }

  #refusal(link: Link): SkipReason | null {
    if (!/^(GET|HEAD|POST)$/.test(link.method)) return "action";
    const isNamed = this.#named.has(link.url);
    const mayHaveToken = isNamed || this.#takeToken.has(link.url);
    if (this.#task.login && !mayHaveToken && holdsPlaceholder(link)) return "forged_token";
    const effect = isNamed ? "none" : (this.#effects.get(link.url) ?? this.#guard.effectOf(link.url));
    return this.#start.scope.refusal({ ...link, effect }, { fromSeed: isNamed });
  }

  /** A page could spell out a reference, and so have a secret sent where the task would never put it. */
  #straySecret(text: string): string | undefined {
    const names = [...text.matchAll(ENCODED_REFERENCE)].map(([, name]) => name!);
    return names.find((name) => !this.#sentSecrets.has(name));
  }
}
