import { mayRead } from "../spider/page/content.ts";
import type { Reading } from "../spider/reading.ts";
import type { Link } from "../spider/request.ts";
import { createRouter, type Router } from "../spider/router.ts";
import type { Task } from "../spider/task/task.ts";
import type { Cookies } from "./cookies.ts";
import type { Fetcher, FetchOutcome, FetchResponse } from "./fetcher.ts";
import { type Answer, failed, type Lease, type NewItem, type Result, targetOf } from "./frontier.ts";
import { finishItems, type ItemHook } from "./items.ts";
import { messageOf } from "./log.ts";
import { retryAfterMs } from "./politeness/slowdown.ts";
import type { PageReader } from "./read/page-reader.ts";
import { follow, REDIRECT_STATUSES } from "./redirect.ts";
import { address } from "./request-headers.ts";
import { parseRobots, type Robots } from "./robots.ts";
import type { RunScope } from "./scope.ts";
import { unlessAborted } from "./waits.ts";

/** The parts that a crawl is put together from. */
export interface Equipment {
  task: Task;
  fetcher: Fetcher;
  read: PageReader;
  /** Resolves when `read` has done its start-up. */
  warm: Promise<void>;
  hooks: ItemHook[];
}

const MAX_REPEATS = 4;
/** robots.txt and sitemaps have limits of their own, whatever the task allows a page. */
const SERVICE_BODY_BYTES = 50 * 1024 * 1024;
/** A row must fit one statement of any store. */
const MAX_ITEM_BYTES = 7 * 1024 * 1024;
const MAX_LINK_BYTES = 1024 * 1024;
const ALLOW_ALL: Robots = { rules: [], crawlDelayMs: 0 };

/** Takes one lease through its exchange with the site, and makes a result of the answer. */
export class Visitor {
  readonly #equipment: Equipment;
  readonly #scope: RunScope;
  readonly #cookies: Cookies;
  readonly #route: Router;

  constructor(equipment: Equipment, scope: RunScope, cookies: Cookies) {
    this.#equipment = equipment;
    this.#scope = scope;
    this.#cookies = cookies;
    this.#route = createRouter(equipment.task);
  }

  /** Ends at the deadline or at `stop`, even if the fetcher does not. */
  async fetch(lease: Lease, stop: AbortSignal): Promise<FetchOutcome> {
    const { task, fetcher } = this.#equipment;
    const link = targetOf(lease);
    const deadline = new AbortController();
    const abort = (): void => deadline.abort();
    const timer = setTimeout(abort, task.fetching.timeoutMs);
    stop.addEventListener("abort", abort);
    try {
      const request = {
        ...address(lease, task.fetching, this.#scope, this.#cookies),
        method: link.method,
        body: link.body,
        maxBodyBytes: link.kind === "page" ? task.fetching.maxBodyBytes : SERVICE_BODY_BYTES,
        wantsBody: (status: number, headers: Record<string, string>) =>
          isSuccess(status) && this.#mayRead(link, headers),
      };
      const outcome = await unlessAborted(fetcher.fetch(request, deadline.signal), deadline.signal);
      if (outcome === "aborted" || deadline.signal.aborted) {
        return {
          kind: "failure",
          reason: "timeout",
          detail: `no whole answer within ${task.fetching.timeoutMs / 1000} s`,
          transient: true,
        };
      }
      if (outcome.kind === "failure") return outcome;
      if (outcome.setCookies?.length) this.#cookies.accept(request.url, outcome.setCookies);
      if (outcome.body.length <= request.maxBodyBytes) return outcome;
      return {
        kind: "failure",
        reason: "too_large",
        detail: `the body is over ${request.maxBodyBytes} bytes`,
        transient: false,
      };
    } catch (error) {
      return { kind: "failure", reason: "fetch_error", detail: messageOf(error), transient: true };
    } finally {
      clearTimeout(timer);
      stop.removeEventListener("abort", abort);
    }
  }

  async conclude(lease: Lease, outcome: FetchOutcome, stop: AbortSignal): Promise<Result> {
    if (outcome.kind === "failure") {
      return outcome.again && lease.repeats < MAX_REPEATS
        ? { kind: "again" }
        : failed(outcome.reason, outcome.detail, outcome.transient);
    }
    const { task, read } = this.#equipment;
    const { status, headers, body } = outcome;
    const request = targetOf(lease);
    if (request.kind === "robots") return this.#robots(lease, outcome);
    if (isRedirect(outcome)) {
      const location = headers.location ?? "";
      if (task.fetching.followRedirects) return follow(lease, { location, status }, this.#route, this.#scope);
      return { kind: "skipped", reason: "redirect_not_followed", detail: `redirects to ${location}` };
    }
    if (request.previous && (status === 404 || status === 410)) return endOfPages(`the site answered ${status}`);
    if (!isSuccess(status)) return statusFailure(status, task.fetching.retry.statusCodes.includes(status));
    if (!this.#mayRead(request, headers)) return unsupported(`the rule cannot read ${headers["content-type"]}`);
    return this.#resultOf(lease, await read({ request, status, headers, body }, stop));
  }

  async #resultOf(lease: Lease, reading: Reading): Promise<Result> {
    if (reading.kind === "unsupported") return unsupported(reading.detail);
    if (reading.kind === "repeated") return endOfPages("it gives the same as the page before");
    if (reading.kind === "redirect")
      return follow(lease, { location: reading.url, status: 303 }, this.#route, this.#scope);
    const { links, probes } = reading;
    if (links.some(isOversized))
      return failed("too_large", `a link's body and carried values are over ${MAX_LINK_BYTES} bytes`);
    const failure = (reason: "too_large" | "hook_error", detail: string): Result => {
      return { kind: "failed", failure: { reason, detail, transient: false }, links, probes };
    };
    if (reading.kind === "failed") {
      return {
        kind: "failed",
        failure: { reason: reading.reason, detail: reading.detail, transient: false },
        links,
        probes,
      };
    }
    let items: NewItem[];
    try {
      items = await finishItems(reading.items, targetOf(lease), this.#equipment.hooks);
    } catch (error) {
      return failure("hook_error", messageOf(error));
    }
    const tooLarge = items.some(({ json }) => Buffer.byteLength(json) > MAX_ITEM_BYTES);
    return tooLarge
      ? failure("too_large", `an item is over ${MAX_ITEM_BYTES} bytes`)
      : { kind: "page", items, links, probes };
  }

  /** RFC 9309, 2.3.1: a file that is not there allows everything, and a server in trouble allows nothing. */
  #robots(lease: Lease, response: FetchResponse): Result {
    const { status, headers, body } = response;
    if (status >= 500 || status === 429) return statusFailure(status, true);
    if (isSuccess(status))
      return { kind: "robots", robots: parseRobots(body, this.#equipment.task.fetching.userAgent) };
    const hop =
      isRedirect(response) && follow(lease, { location: headers.location ?? "", status }, this.#route, this.#scope);
    return hop && hop.kind === "hop" ? hop : { kind: "robots", robots: ALLOW_ALL };
  }

  #mayRead({ kind, rule }: Link, headers: Record<string, string>): boolean {
    const known = kind === "page" && this.#equipment.task.rules.find(({ name }) => name === rule);
    return !known || mayRead(known, headers);
  }
}

export function answerOf(outcome: FetchOutcome): Answer | null {
  if (outcome.kind === "failure") return null;
  const { status, headers } = outcome;
  const validator = (value: string | undefined): string | null => (value && value.length <= 256 ? value : null);
  return {
    status,
    retryAfterMs: retryAfterMs(headers, Date.now()),
    etag: validator(headers.etag),
    lastModified: validator(headers["last-modified"]),
  };
}

function isSuccess(status: number): boolean {
  return status >= 200 && status < 300;
}

function isRedirect({ status, headers }: FetchResponse): boolean {
  return REDIRECT_STATUSES.includes(status) && headers.location !== undefined;
}

function isOversized({ body, carry }: Link): boolean {
  return (body !== null || carry !== null) && Buffer.byteLength(JSON.stringify([body, carry])) > MAX_LINK_BYTES;
}

function statusFailure(status: number, transient: boolean): Result {
  return failed(`http_${status}`, `the site answered ${status}`, transient);
}

function endOfPages(detail: string): Result {
  return { kind: "skipped", reason: "end_of_pages", detail };
}

function unsupported(detail: string): Result {
  return { kind: "skipped", reason: "unsupported_content", detail };
}
