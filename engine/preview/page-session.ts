// A session is a trial (trial.ts) that stays open, and fetches each page as it is asked for. Its pages share robots.txt,
// cookies and a login, and are screened for blocks as in a run, but no rule is applied to them.
// Invariant: every fetch is answered, by its row in the scratch ledger or by the end of the session.
import { type PageAnswer, type PageRequest, type PageSource, pageRequestKey } from "../../spider/learn/page-source.ts";
import type { Page } from "../../spider/reading.ts";
import { type Link, requestKey } from "../../spider/request.ts";
import { originOf } from "../../spider/url.ts";
import { Crawl } from "../crawl/crawl.ts";
import type { CrawlParts } from "../crawl/parts.ts";
import { type Lease, type Outcome, targetOf } from "../ports/frontier.ts";
import { OPEN_STATES, type RequestRecord } from "../ports/ledger.ts";
import type { Store } from "../ports/store.ts";
import type { PageReader } from "../read/page-reader.ts";
import { CookieJar } from "../request/cookie-jar.ts";
import { type RunScope, withoutTrust } from "../request/scope.ts";
import { hideInJson, type Redactor } from "../secrets/redactor.ts";
import { withClaims, withOutcomes } from "./observe-trial.ts";
import { contentBytes } from "./response-cache.ts";
import { SessionScope, type SessionStart } from "./session-scope.ts";
import { type TrialSetup, withTrialRun } from "./trial.ts";
import { holdsPlaceholder } from "../secrets/forged-token.ts";

export interface SessionPlan extends SessionStart {
  /** Past any of these, a new request fails as `max_pages`. */
  limits: { pages: number; sizeBytes: number; timeMs: number };
  /** Called for each request that is admitted. */
  onPage?: () => void;
}

export interface PageSession extends PageSource {
  /** Aborts with the error that ends the session early. */
  readonly signal: AbortSignal;
  /** The pages have saved secrets hidden already. Whatever is shown of them must have written credentials hidden too. */
  readonly redactor: Redactor;
  /** How many requests it has taken. */
  readonly count: number;
}

export type SessionWork<T> = (session: PageSession) => Promise<T>;

/** More would only queue for the host's budget, where a request's wait is limited. */
const PAGES_AT_ONCE = 2;

interface Visit {
  link: Link;
  jar?: CookieJar;
  page?: Page;
  /** Null once it is answered. */
  answer: ((answer: PageAnswer) => void) | null;
}

/** `setup` is that of a `sessionTask`. */
export function withPageSession<T>(setup: TrialSetup, plan: SessionPlan, work: SessionWork<T>): Promise<T> {
  const scratch = trustingOnly(plan.scope, setup.scratch);
  return withTrialRun({ ...setup, scratch }, { seeds: [], standing: true }, async (parts) => {
    const session = new Session(setup, plan, parts);
    const crawling = session.crawl();
    try {
      const result = await work(session);
      session.signal.throwIfAborted();
      return result;
    } finally {
      session.end();
      await crawling;
    }
  });
}

class Session implements PageSession {
  readonly signal: AbortSignal;
  readonly redactor: Redactor;
  readonly canRender: boolean;
  readonly #plan: SessionPlan;
  readonly #parts: CrawlParts;
  readonly #scope: SessionScope;
  readonly #crawl: Crawl;
  readonly #hasSecrets: boolean;
  readonly #answers = new Map<string, Promise<PageAnswer>>();
  /** In the order of their rows in the ledger. */
  readonly #visits: Visit[] = [];
  /** By the request that the reader got, which is the one after redirects. */
  readonly #read = new WeakMap<Link, Page>();
  readonly #jars = new Map<string, CookieJar>();
  readonly #failing = new AbortController();
  readonly #ending = new AbortController();
  #sizeBytes = 0;
  #hops = 0;

  constructor({ secretScope, stop }: TrialSetup, plan: SessionPlan, parts: CrawlParts) {
    this.signal = AbortSignal.any([stop, this.#failing.signal]);
    this.redactor = secretScope.redactor;
    this.canRender = parts.renderer !== null;
    this.#plan = plan;
    this.#parts = parts;
    this.#scope = new SessionScope(parts.task, plan);
    this.#hasSecrets = secretScope.values.size > 0;
    const { store } = withOutcomes(parts, async (outcome) => this.#noteOutcome(outcome));
    this.#crawl = new Crawl({
      ...parts,
      store: withClaims(store, (claim) => this.#answerClosed().then(() => claim)),
      read: (page, signal) => this.#screen(page, signal),
      ownJar: (lease) => this.#visitOf(lease)?.jar,
      capacity: () => PAGES_AT_ONCE,
    });
  }

  get count(): number {
    return this.#visits.length;
  }

  get remaining(): number {
    const { pages, sizeBytes } = this.#plan.limits;
    return this.#ending.signal.aborted || this.#sizeBytes >= sizeBytes ? 0 : pages - this.count;
  }

  async fetch(request: PageRequest): Promise<PageAnswer> {
    const key = pageRequestKey(request);
    if (!this.#answers.has(key)) this.#answers.set(key, this.#visit(request, key));
    const answer = await this.#answers.get(key)!;
    this.signal.throwIfAborted();
    return answer;
  }

  /** Works until the session ends or its time is up. It never rejects. */
  async crawl(): Promise<void> {
    const timer = setTimeout(() => this.end(), this.#plan.limits.timeMs);
    const stop = AbortSignal.any([this.signal, this.#ending.signal]);
    await this.#crawl.run(stop).catch((error: unknown) => this.#failing.abort(error));
    clearTimeout(timer);
    this.end();
    for (const visit of this.#visits) visit.answer?.(this.#spent());
  }

  end(): void {
    this.#ending.abort();
  }

  async #visit(request: PageRequest, identity: string): Promise<PageAnswer> {
    const admitted = await this.#scope.admit(request);
    if ("failure" in admitted) return admitted;
    if (this.remaining === 0) return this.#spent();
    const link = withOwnKey(admitted.link, identity);
    const jar = this.#jarNamed(request.jar);
    const answered = new Promise<PageAnswer>((answer) => this.#visits.push({ link, jar, answer }));
    this.#plan.onPage?.();
    await this.#parts.store.runs.addSeeds(this.#parts.runId, [link]);
    this.#crawl.wake();
    return answered;
  }

  #jarNamed(name: string | undefined): CookieJar | undefined {
    if (name === undefined || this.#parts.task.login) return undefined;
    if (!this.#jars.has(name)) this.#jars.set(name, new CookieJar());
    return this.#jars.get(name);
  }

  #visitOf(lease: Lease): Visit | undefined {
    return this.#visits.find(({ link }) => link.key === lease.link.key);
  }

  #spent(): PageAnswer {
    const { pages, sizeBytes, timeMs } = this.#plan.limits;
    const detail = `at most ${pages} pages and ${sizeBytes / 2 ** 20} MB are fetched, within ${timeMs / 1000} s`;
    return { failure: { reason: "max_pages", detail } };
  }

  /** Keeps the page. The crawl gets only the links that it must check for a forged token, and follows none. */
  async #screen(page: Page, signal: AbortSignal): ReturnType<PageReader> {
    const reading = await this.#parts.read(page, signal);
    if (page.request.kind !== "page" || !("links" in reading)) return reading;
    // Without its links, nothing would tell which of them act on the site.
    if (reading.kind === "failed") return { ...reading, links: [] };
    this.#scope.learnFrom(page, reading.links);
    this.#read.set(page.request, page);
    return {
      kind: "read",
      items: [],
      links: this.#parts.task.login ? reading.links.filter(holdsPlaceholder) : [],
      probes: [],
    };
  }

  #noteOutcome(outcome: Outcome): Outcome {
    const { lease, result } = outcome;
    // Two requests that are redirected to one URL each get their page.
    if (result.kind === "hop" && lease.link.kind === "page") {
      const link = withOwnKey(result.hop.link, `hop ${this.#hops++}`);
      return { ...outcome, result: { ...result, hop: { ...result.hop, link } } };
    }
    const visit = this.#visitOf(lease);
    const page = this.#read.get(targetOf(lease));
    if (visit && page && result.kind === "page") {
      visit.page = page;
      this.#sizeBytes += contentBytes(page);
    }
    if (result.kind !== "page" || targetOf(lease).kind !== "page") return outcome;
    this.#scope.allowToken(result.links.filter(({ effect }) => effect !== "forged_token"));
    return { ...outcome, result: { ...result, links: [] } };
  }

  /** A claim follows every settle, and closes some requests itself, such as those that robots.txt forbids. */
  async #answerClosed(): Promise<void> {
    if (!this.#visits.some(({ answer }) => answer)) return;
    const { store, runId } = this.#parts;
    // The end of a redirect has a row too, which has a parent.
    const rows = await store.ledger.requests(runId, {}, { after: "", limit: 2 * this.count });
    const asked = rows.map(({ request }) => request).filter(({ parentId }) => parentId === null);
    for (const [index, request] of asked.entries()) {
      const visit = this.#visits[index];
      if (!visit?.answer || OPEN_STATES.includes(request.state)) continue;
      visit.answer(this.#answerOf(visit, request));
      visit.answer = null;
    }
  }

  #answerOf({ page }: Visit, { reason, detail }: RequestRecord): PageAnswer {
    if (!page) return { failure: { reason: reason ?? "fetch_error", detail: detail ?? "" } };
    // The body is copied, since a view would take all of its buffer along to a thread.
    const { body, ...rest } = page;
    if (!this.#hasSecrets) return { page: { ...rest, body: new Uint8Array(body) } };
    const { hide } = this.redactor;
    const hidden = Buffer.from(hide(Buffer.from(body).toString("latin1")), "latin1");
    return { page: { ...hideInJson(rest, hide), body: new Uint8Array(hidden) } };
  }
}

/** The ledger takes two requests for one if they differ only in their headers or their fetcher. */
function withOwnKey(link: Link, identity: string): Link {
  return { ...link, key: requestKey(link.kind, identity, link.method, link.url, link.body) };
}

/** A session's requests enter the ledger as seeds, but only the origins of the task's own seeds get its credentials. */
function trustingOnly(scope: RunScope, store: Store): Store {
  const narrowed = (origin: string): string => (scope.trusts(originOf(origin)) ? origin : withoutTrust(origin));
  return withClaims(store, async (claim) => ({ ...claim, seedOrigins: claim.seedOrigins.map(narrowed) }));
}
