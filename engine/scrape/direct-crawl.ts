// Takes single requests through a crawl's Downloader and ResponseHandler, with no ledger. A trial's scratch store costs
// several times as much as a page. The fetcher must keep to the hosts' budgets, and each request gets one attempt.
// Invariant: as in a run, every hop has passed its host's robots.txt before it is sent.
import type { Reading } from "../../spider/reading.ts";
import { type Link, serviceLink } from "../../spider/request.ts";
import { hostOf, originOf } from "../../spider/url.ts";
import type { CrawlDependencies } from "../crawl/dependencies.ts";
import { SILENT } from "../log.ts";
import { robotsAllow, robotsFailure } from "../politeness/robots.ts";
import { failed, type Failure, type Lease, type Result, type Robots, skipped, targetOf } from "../ports/frontier.ts";
import { SKIP_REASONS } from "../ports/reasons.ts";
import type { PreviewDownloader } from "../preview/downloader.ts";
import type { PageReader } from "../read/page-reader.ts";
import { CookieJar } from "../request/cookie-jar.ts";
import { type Download, Downloader } from "../request/downloader.ts";
import { KINDS } from "../request/kinds.ts";
import type { RunScope } from "../request/scope.ts";
import type { BodyBudget } from "../resources/body-budget.ts";
import { processDescriptors } from "../resources/descriptors.ts";
import { GarbageMeter } from "../resources/garbage.ts";
import { answerOf } from "../response/answer.ts";
import { ResponseHandler } from "../response/response-handler.ts";
import type { Redactor } from "../secrets/redactor.ts";
import { MASK } from "../secrets/written.ts";
import { Alarm, unlessAborted } from "../timers.ts";

/** How often a request is sent again because a proxy or this machine was at fault. */
const MAX_RETURNS = 2;
const POLL_MS = 200;
const COLLECT_AFTER_BYTES = 32 * 1024 * 1024;

/** For all calls together, since one alone seldom reads that much. */
const garbage = new GarbageMeter(COLLECT_AFTER_BYTES);

export interface DirectCrawlOptions {
  /** Its fetcher and its renderer are those of `paced`. */
  dependencies: CrawlDependencies;
  paced: PreviewDownloader;
  scope: RunScope;
  /** By origin. It may outlast the crawl. */
  knownRobots: { get(origin: string): Robots | undefined; set(origin: string, robots: Robots): void };
  bodies: BodyBudget;
  /** It is told the token that a login gets. */
  redactor: Redactor;
  /** Every method throws this signal's reason once it has aborted. */
  stop: AbortSignal;
}

/** What became of one request, after its redirects. */
export interface Fetched {
  /** The last that was sent or refused. */
  link: Link;
  result: Extract<Result, { kind: "page" | "robots" | "skipped" | "failed" }>;
  /** Absent where that was not sent. */
  download?: Download;
  reading?: Reading;
}

export class DirectCrawl {
  readonly #options: DirectCrawlOptions;
  readonly #downloader: Downloader;
  readonly #handler: ResponseHandler;
  readonly #readings = new WeakMap<Link, Reading>();
  readonly #robots = new Map<string, Promise<Robots | Failure>>();
  readonly #alarms = new Set<Alarm>();
  #login: Promise<Fetched> | undefined;
  #lastId = 0;

  constructor(options: DirectCrawlOptions) {
    const { dependencies, scope, redactor } = options;
    this.#options = options;
    const read: PageReader = async (page, signal) => {
      const reading = await dependencies.read(page, signal);
      this.#readings.set(page.request, reading);
      return reading;
    };
    const parts = {
      ...dependencies,
      read,
      // A copy of robots.txt serves many calls, which must not share its cookies.
      ownJar: ({ link }: Lease) => (link.kind === "robots" ? new CookieJar() : undefined),
      runId: 0,
      scope,
      cookies: new CookieJar((token) => redactor.addToken(token, MASK)),
      hide: redactor.hide,
      log: SILENT,
      descriptors: processDescriptors(),
      onReady: () => this.#alarms.forEach((alarm) => alarm.ringWithin(0)),
    };
    this.#downloader = new Downloader(parts);
    this.#handler = new ResponseHandler(parts, this.#downloader);
  }

  start(): void {
    this.#downloader.start();
  }

  close(): Promise<void> {
    return this.#downloader.close();
  }

  /** `mayFollow` narrows the scope for the request's redirects. */
  async fetch(link: Link, mayFollow?: (url: string) => boolean): Promise<Fetched> {
    const { dependencies, paced } = this.#options;
    const { login } = dependencies.task;
    if (login) {
      const { result } = await (this.#login ??= this.#follow({ ...serviceLink("login", login.url), ...login.payload }));
      if (result.kind === "failed") {
        const { reason, detail } = result.failure;
        return ended(
          link,
          failed(reason === "address_refused" ? reason : "login_failed", `the login failed: ${detail}`),
        );
      }
    }
    paced.expectPage();
    return this.#follow(link, mayFollow);
  }

  /** False if a robots.txt that has been read forbids the URL. */
  mayFetch(url: string): boolean {
    const robots = this.#options.knownRobots.get(originOf(url).origin);
    return !robots || robotsAllow(robots, url);
  }

  async #follow(link: Link, mayFollow?: (url: string) => boolean): Promise<Fetched> {
    let lease = newLease(++this.#lastId, link);
    for (let returns = 0; ; ) {
      const target = targetOf(lease);
      const refusal = await this.#checkRobots(lease);
      if (refusal) return ended(target, refusal);
      const { download, result } = await this.#exchange(lease);
      const sent = { download, reading: this.#readings.get(target) };
      switch (result.kind) {
        case "hop": {
          const { hop, render = lease.render } = result;
          if (mayFollow?.(hop.url) === false)
            return ended(target, skipped("out_of_scope", `redirects to ${hop.link.url}`), sent);
          lease = { ...lease, hop, render, host: hostOf(hop.url) };
          break;
        }
        case "render":
          lease = { ...lease, render: result.why };
          break;
        case "again":
          lease = { ...lease, repeats: lease.repeats + 1 };
          break;
        case "returned":
          if (returns++ === MAX_RETURNS) return ended(target, failureOf(download), sent);
          lease = { ...lease };
          break;
        case "logged_out":
          return ended(target, failed("login_failed", result.detail), sent);
        default:
          return ended(target, result, sent);
      }
    }
  }

  async #exchange(lease: Lease): Promise<{ download: Download; result: Result }> {
    const { bodies, paced, stop } = this.#options;
    await this.#untilReady(lease);
    const memory = bodies.reserve();
    let isWorthCopying = false;
    try {
      const download = await this.#downloader.send(lease, () => 0, memory, stop);
      stop.throwIfAborted();
      const { outcome } = download;
      const sizeBytes = outcome.kind === "response" ? outcome.body.length : 0;
      memory.complete(sizeBytes);
      const result = await unlessAborted(this.#handler.handle(lease, download, stop), stop);
      if (result === "aborted") throw stop.reason;
      garbage.add(sizeBytes);
      const answer = result.kind === "failed" && result.failure.reason === "blocked" && answerOf(outcome);
      if (answer) await paced.reportBlock(lease.host, { ...answer, blocked: true });
      // A block page or a login wall may come with status 200, so only reading shows that an answer is sound.
      const isBlock = this.#readings.get(targetOf(lease))?.kind === "blocked";
      isWorthCopying = !isBlock && ["page", "hop", "render"].includes(result.kind);
      return { download, result };
    } finally {
      if (!isWorthCopying && lease.link.kind === "page") paced.forgetPage();
      memory.release();
    }
  }

  /** Waits for the task's hooks and its proxies. */
  async #untilReady(lease: Lease): Promise<void> {
    const { stop } = this.#options;
    for (stop.throwIfAborted(); !this.#downloader.ready(lease); stop.throwIfAborted()) {
      const alarm = new Alarm();
      this.#alarms.add(alarm);
      await alarm.sleep(POLL_MS);
      this.#alarms.delete(alarm);
    }
  }

  /** Returns the request's result if it may not be sent. Otherwise it gives the lease its host's rules. */
  async #checkRobots(lease: Lease): Promise<Result | null> {
    const { dependencies, paced } = this.#options;
    if (!dependencies.task.politeness.respectRobotsTxt || !KINDS[lease.link.kind].obeysRobots) return null;
    const url = lease.hop?.url ?? lease.link.url;
    const { origin } = originOf(url);
    if (!this.#robots.has(origin)) this.#robots.set(origin, this.#readRobots(origin));
    const robots = await this.#robots.get(origin)!;
    if ("reason" in robots) return failed(robots.reason, robots.detail);
    paced.crawlDelaysMs.set(lease.host, robots.crawlDelayMs);
    lease.robots = robots;
    return robotsAllow(robots, url) ? null : skipped("robots", SKIP_REASONS.robots.en);
  }

  async #readRobots(origin: string): Promise<Robots | Failure> {
    const { knownRobots } = this.#options;
    const known = knownRobots.get(origin);
    if (known) return known;
    const url = `${origin}/robots.txt`;
    const { link, result } = await this.#follow(serviceLink("robots", url));
    if (result.kind === "failed") return robotsFailure(url, result.failure, hostOf(link.url) === hostOf(url));
    if (result.kind !== "robots") throw new Error(`robots.txt has ended as ${result.kind}`);
    knownRobots.set(origin, result.robots);
    return result.robots;
  }
}

function newLease(id: number, link: Link): Lease {
  const unbooked = { token: 0, session: 0, delayMs: null, bookedAt: 0, probe: false, alone: false };
  return { ...unbooked, id, link, hop: null, host: hostOf(link.url), depth: 0, seed: true, repeats: 0, render: null };
}

/** No request here is conditional, and `#follow` has dealt with the other kinds of result. */
function ended(link: Link, result: Result, sent?: Pick<Fetched, "download" | "reading">): Fetched {
  return { link, result: result as Fetched["result"], ...sent };
}

function failureOf({ outcome }: Download): Result {
  const detail = outcome.kind === "failure" ? outcome.detail : "it was not sent";
  return failed("fetch_error", detail);
}

/** Why a request gave no page, in the ledger's words. Null if it gave one. */
export function reasonOf({ result }: Fetched): { reason: string; detail: string } | null {
  if (result.kind !== "failed" && result.kind !== "skipped") return null;
  const { reason, detail } = result.kind === "failed" ? result.failure : result;
  return { reason, detail };
}
