// Turns what a site sent into the result that is settled. #byKind() picks the steps for each kind of request. A page
// goes through #content(), #document() (where a reading thread applies its rule), #fromReading() and #page().
import { InputError } from "../../spider/input-error.ts";
import type { JsonObject } from "../../spider/json.ts";
import { isLoginUrl } from "../../spider/page/access/login-wall.ts";
import { withPatterns } from "../../spider/pattern.ts";
import type { Page, Reading } from "../../spider/reading.ts";
import { downloadEnding, UNKNOWN_TYPE } from "../../spider/file-types.ts";
import { fileReference, type Link } from "../../spider/request.ts";
import { createRouter, type Router } from "../../spider/router.ts";
import { hasCredentials } from "../../spider/task/credentials.ts";
import { parseHttpUrl } from "../../spider/url.ts";
import { BlockHandler } from "./blocks.ts";
import { mayBeBlock, mayBeReadable } from "../request/body-limits.ts";
import type { FetchResponse } from "../ports/fetcher.ts";
import { failed, type Lease, type Result, type Robots, skipped, targetOf } from "../ports/frontier.ts";
import { failedWithLinks, type PageReading, pageResult } from "./page-result.ts";
import { retryStoreCall } from "../crawl/retry-store-call.ts";
import { verdictOn } from "../net/proxy/rotation.ts";
import { unchanged } from "../recrawl/conditional.ts";
import { follow, isLoginPage, type Redirect, redirectOf } from "./redirect.ts";
import type { RenderResponse } from "../ports/renderer.ts";
import { parseRobots, robotsAllow } from "../politeness/robots.ts";
import type { Download, Downloader, DownloaderOptions } from "../request/downloader.ts";
import { sourceOf } from "../archive/replay-policy.ts";
import { failureResult, healthResult, statusFailure } from "./answer.ts";
import { afterResponse } from "./post-response.ts";
import { withoutForgery } from "./forgery-check.ts";
import { NO_CHROME } from "../chrome/browser/find.ts";

const ALLOW_ALL: Robots = { rules: [], crawlDelayMs: 0 };

/** One lease with its response. */
interface Visit extends Download {
  lease: Lease;
  outcome: RenderResponse;
  stop: AbortSignal;
}

/** The site gave something else in place of what was asked for. */
type Refusal = Extract<Reading, { kind: "blocked" | "logged_out" }>;

export class ResponseHandler {
  readonly #options: DownloaderOptions;
  readonly #downloader: Downloader;
  readonly #blocks: BlockHandler;
  readonly #route: Router;
  readonly #hasCredentials: boolean;

  constructor(options: DownloaderOptions, downloader: Downloader) {
    this.#options = options;
    this.#downloader = downloader;
    this.#blocks = new BlockHandler(options, options.cookies);
    this.#route = createRouter(options.task);
    this.#hasCredentials = hasCredentials(options.task);
  }

  /** Throws only when the blob store cannot be written, or no page can be read. */
  async handle(lease: Lease, download: Download, stop: AbortSignal): Promise<Result> {
    const { outcome, via, auto, proxy, instead, unmasked, fetchedAt = nowInIso() } = download;
    if (instead) return instead;
    let result: Result;
    if (outcome.kind === "failure") result = failureResult(lease, outcome);
    else if (download.conditional && outcome.status === 304) result = await unchanged(lease, this.#options, stop);
    else result = await this.#byKind({ via, auto, proxy, fetchedAt, lease, outcome, stop });
    if (proxy && !stop.aborted) this.#downloader.proxies?.report(proxy, verdictOn(outcome, result));
    return unmasked ? withoutForgery(result, { lease, unmasked, fetchedAt, stop }, this.#options) : result;
  }

  #byKind(visit: Visit): Result | Promise<Result> {
    switch (targetOf(visit.lease).kind) {
      case "page":
      case "sitemap":
      case "login":
        return this.#content(visit, (checked) => this.#document(checked));
      case "file":
        return this.#content(visit, (checked) => this.#file(checked));
      case "robots":
        return this.#robots(visit.lease, visit.outcome);
      case "health":
        return healthResult(visit.outcome.status);
    }
  }

  /** The steps that documents and files share: the `post_response` hook, redirects and error statuses. */
  async #content(visit: Visit, onSuccess: (visit: Visit) => Promise<Result>): Promise<Result> {
    const { task, callHook } = this.#options;
    const { lease } = visit;
    if (task.hooks.post_response !== undefined) {
      const outcome = await afterResponse(callHook, targetOf(lease), visit.outcome, visit.stop);
      if (outcome.kind !== "response") return outcome;
      visit = { ...visit, outcome };
    }
    const { status, rendering } = visit.outcome;
    const request = targetOf(lease);
    const redirect = redirectOf(visit.outcome);
    if (redirect) return this.#redirect(visit, redirect);
    if (request.previous && (status === 404 || status === 410))
      return skipped("end_of_pages", `the site answered ${status}`);
    if (rendering && this.#leadsToLogin(request, rendering.url))
      return this.#loggedOut(lease, "its script went to the login page");
    return status >= 200 && status < 300 ? onSuccess(visit) : this.#error(visit);
  }

  /** A page, a sitemap or a step of a login that came with a 2xx status. */
  async #document(visit: Visit): Promise<Result> {
    const { headers } = visit.outcome;
    if (!mayBeReadable(this.#options.task, targetOf(visit.lease), headers))
      return skipped("unsupported_content", `the rule cannot read ${headers["content-type"]}`);
    const reading = await this.#readingOf(visit);
    return isRefusal(reading) ? this.#refused(visit, reading) : this.#fromReading(visit, reading);
  }

  async #file(visit: Visit): Promise<Result> {
    const { headers, body } = visit.outcome;
    const type = headers["content-type"];
    const reading = /html/i.test(type ?? "") ? await this.#readingOf(visit) : null;
    if (reading && isRefusal(reading)) return this.#refused(visit, reading);
    const { link } = visit.lease;
    const ending = downloadEnding(headers, [targetOf(visit.lease).url, link.url]);
    await this.#saveBlob(fileReference(link), body, type ?? UNKNOWN_TYPE, visit.stop, ending);
    return { kind: "page", items: [], links: [], probes: [], blobBytes: body.length };
  }

  /** RFC 9309, 2.3.1: a file that is not there allows everything, and a server in trouble allows nothing. */
  async #robots(lease: Lease, response: FetchResponse): Promise<Result> {
    const { status, body } = response;
    if (status >= 500 || status === 429) return statusFailure(status, true);
    if (status < 300) return { kind: "robots", robots: parseRobots(body, this.#options.task.fetching.userAgent) };
    const redirect = redirectOf(response);
    const hop = redirect && (await this.#follow(lease, redirect));
    return hop?.kind === "hop" ? hop : { kind: "robots", robots: ALLOW_ALL };
  }

  /** Any other status than a success or a redirect. */
  async #error(visit: Visit): Promise<Result> {
    const { task } = this.#options;
    const { status, headers } = visit.outcome;
    const reading = mayBeBlock(task, status, headers) ? await this.#readingOf(visit) : null;
    if (reading && isRefusal(reading)) return this.#refused(visit, reading);
    if (status === 401 && task.login) return this.#loggedOut(visit.lease, "the site answered 401");
    return statusFailure(status, task.fetching.retry.statusCodes.includes(status));
  }

  #readingOf({ lease, outcome: { status, headers, body, rendering }, fetchedAt, stop }: Visit): Promise<Reading> {
    const request = targetOf(lease);
    const submitted = request.kind === "login" && (lease.hop?.submitted === true || !this.#options.task.login?.form);
    const page: Page = {
      request,
      askedUrl: lease.hop ? lease.link.url : undefined,
      fetchedAt,
      status,
      headers,
      body,
      rendering,
      submitted,
      account: lease.account,
    };
    const reading = this.#options.read(page, stop);
    const { tokenMask } = this.#options.cookies;
    return tokenMask.isEmpty || request.kind === "login" ? reading : reading.then((read) => tokenMask.reading(read));
  }

  async #refused({ lease, outcome, via, auto, proxy, stop }: Visit, { kind, detail }: Refusal): Promise<Result> {
    if (kind === "logged_out") return this.#loggedOut(lease, detail);
    // Many checks let any browser through.
    const untried = auto && via.fetcher === "http" && this.#options.renderer;
    if (untried) return { kind: "render", why: `auto: by HTTP it was ${detail}` };
    return this.#blocks.resultOf(lease, outcome, proxy, detail, stop);
  }

  async #fromReading(visit: Visit, reading: Exclude<Reading, Refusal>): Promise<Result> {
    switch (reading.kind) {
      case "unsupported":
        return skipped("unsupported_content", reading.detail);
      case "repeated":
        return skipped("end_of_pages", "it gives the same as the page before");
      case "redirect":
        return this.#redirect(visit, sentOnBy(reading));
      case "submit":
        return this.#redirect(visit, { ...sentOnBy(reading), payload: reading.payload, submits: true });
      default:
        if (visit.lease.link.kind === "login" && reading.kind === "read") return this.#loggedIn(visit, reading);
        return (visit.auto ? this.#needsChrome(visit, reading) : null) ?? this.#page(visit, reading);
    }
  }

  /** The token is committed with the login's outcome, like its cookies. */
  #loggedIn({ outcome }: Visit, { token: found }: Extract<Reading, { kind: "read" }>): Result {
    const { task, cookies } = this.#options;
    const { token_headers: headers, token_lifetime: lifetime } = task.definition.login as JsonObject;
    const isExpected = (headers ?? lifetime) !== undefined;
    if (isExpected && !found) return failed("login_failed", "the answer has no token; say where it is in login.token");
    const token = found && (found.isCertain || isExpected || !outcome.setCookies?.length) ? found : null;
    cookies.setToken(token?.value ?? null);
    return { kind: "page", items: [], links: [], probes: [], lifetimeMs: token?.lifetimeMs ?? undefined };
  }

  /** Under `auto`, learns from the page. Returns a result if the page needs Chrome, and null if this reading stands. */
  #needsChrome({ lease, via }: Visit, reading: PageReading): Result | null {
    const choice = this.#downloader.auto;
    const hasChrome = this.#options.renderer !== null;
    if (via.fetcher === "chrome") {
      if (lease.render) choice.learn(lease, reading.wantsScripts ? "chrome_futile" : "chrome_helped");
      return null;
    }
    if (!reading.wantsScripts) {
      if (reading.kind === "read") choice.learn(lease, "http_worked");
      return null;
    }
    // A list that lacks only some of its links may just be on its last page.
    const partial = reading.kind === "read" && reading.items.length === 0 && reading.links.length > 0;
    if (partial && !hasChrome) return null;
    const lack = reading.kind === "failed" ? reading.detail : `${partial ? "a follow" : "the rule"} found nothing`;
    if (!hasChrome) return failedWithLinks(reading, "no_chrome", `${lack}, and the page has scripts. ${NO_CHROME}`);
    const worthIt = reading.kind === "failed" || choice.worthRendering(lease);
    return worthIt ? { kind: "render", why: `auto: by HTTP ${lack}, and the page has scripts` } : null;
  }

  /**
   * The last step for a page or a sitemap: blocks, refreshes and the choice of Chrome are already decided. A check on a
   * page's own content belongs here, and fails it with `failedWithLinks`.
   */
  async #page({ lease, outcome: { screenshot }, fetchedAt, stop }: Visit, reading: PageReading): Promise<Result> {
    const { task, hooks } = this.#options;
    const page = targetOf(lease);
    const format = screenshot && task.rules.find(({ name }) => name === page.rule)?.chrome.screenshot?.format;
    const reference = format ? `screenshots/${page.key}.${format}` : null;
    const result = await pageResult(reading, page, hooks, reference, fetchedAt);
    // Before the settle, so that no item ever names a picture that is not there.
    if (screenshot && reference && result.kind === "page" && result.items.length) {
      await this.#saveBlob(reference, screenshot, `image/${format}`, stop);
      result.blobBytes = screenshot.length;
    }
    return result;
  }

  async #redirect({ lease, via, auto }: Visit, redirect: Redirect): Promise<Result> {
    const { task } = this.#options;
    const from = targetOf(lease);
    if (this.#leadsToLogin(from, redirect.location)) return this.#loggedOut(lease, "it redirects to the login page");
    if (!task.fetching.followRedirects && from.kind !== "login" && !redirect.actionsDone) {
      return skipped("redirect_not_followed", `redirects to ${redirect.location}`);
    }
    const result = await this.#follow(lease, redirect);
    if (this.#endsAtLogin(lease, result)) return this.#loggedOut(lease, "it redirects to a login page");
    // A chain of redirects that has needed Chrome stays in Chrome.
    return result.kind === "hop" && auto && via.fetcher === "chrome" && via.why
      ? { ...result, render: via.why }
      : result;
  }

  async #follow(lease: Lease, redirect: Redirect): Promise<Result> {
    const { task, scope } = this.#options;
    try {
      return await withPatterns(task, () => follow(lease, redirect, this.#route, scope));
    } catch (error) {
      if (error instanceof InputError) return failed("bad_redirect", error.message);
      throw error;
    }
  }

  /**
   * Whether a redirect ends at a login page that may not be fetched. One that may is judged by its content instead,
   * since it may redirect straight back.
   */
  #endsAtLogin({ link, robots }: Lease, result: Result): boolean {
    const { task } = this.#options;
    const to = result.kind === "hop" ? result.hop.link : result.kind === "skipped" ? result.target : undefined;
    if (!to || link.kind === "login" || !task.detectLoginPages || !this.#hasCredentials) return false;
    const [asked, target] = [new URL(link.url), new URL(to.url)];
    if (!isLoginUrl(target) || isLoginUrl(asked)) return false;
    return result.kind === "skipped" || (!!robots && target.origin === asked.origin && !robotsAllow(robots, to.url));
  }

  /** Only a task with a login can open another session. */
  #loggedOut({ link }: Lease, detail: string): Result {
    const { task } = this.#options;
    if (link.kind === "login" || !sourceOf(task).mayDiffer) return failed("login_failed", detail);
    return task.login
      ? { kind: "logged_out", detail }
      : failed("login_failed", `${detail}; the task's credentials may have expired, and it has no login to renew them`);
  }

  #leadsToLogin(from: Link, location: string): boolean {
    const { login } = this.#options.task;
    if (!login || from.kind === "login" || isLoginPage(new URL(from.url), login.url)) return false;
    const to = parseHttpUrl(location, from.url);
    return to !== null && isLoginPage(to, login.url);
  }

  #saveBlob(
    reference: string,
    bytes: Uint8Array,
    contentType: string,
    stop: AbortSignal,
    ending?: string,
  ): Promise<void> {
    const { blobs, runId, log } = this.#options;
    return retryStoreCall(() => blobs.put(runId, reference, bytes, contentType, ending), stop, log);
  }
}

let latestSecond = { second: 0, prefix: "" };

/** The same as `new Date().toISOString()`, which is slow enough to show in a fast crawl's profile. */
function nowInIso(): string {
  const now = Date.now();
  const second = Math.floor(now / 1000);
  if (second !== latestSecond.second)
    latestSecond = { second, prefix: new Date(now).toISOString().slice(0, -"000Z".length) };
  return `${latestSecond.prefix}${String(now % 1000).padStart(3, "0")}Z`;
}

function sentOnBy({ url, referrerPolicy }: Extract<Reading, { kind: "redirect" | "submit" }>): Redirect {
  return { location: url, status: 303, byPage: true, referrerPolicy };
}

function isRefusal(reading: Reading): reading is Refusal {
  return reading.kind === "blocked" || reading.kind === "logged_out";
}
