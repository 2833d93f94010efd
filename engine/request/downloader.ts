import { loginAs } from "../../spider/task/credentials.ts";
import type { ChromeSettings } from "../../spider/task/chrome.ts";
import type { TlsSettings } from "../../spider/task/task.ts";
import { type Origin, originOf } from "../../spider/url.ts";
import type { AutoChoice } from "./auto-choice.ts";
import { maxBodyBytes, wantsBody } from "./body-limits.ts";
import { NO_CHROME } from "../chrome/browser/find.ts";
import type { CookieJar } from "./cookie-jar.ts";
import { Deadline } from "./deadline.ts";
import { FetcherPlanner, type Plan } from "./fetcher-planner.ts";
import { releasesSignals } from "../net/http/fetcher.ts";
import type { CrawlDependencies } from "../crawl/dependencies.ts";
import type { FetchFailure, FetchFailureReason, FetchRequest } from "../ports/fetcher.ts";
import { type Lease, type Result, targetOf } from "../ports/frontier.ts";
import { type Log, messageOf } from "../log.ts";
import { type EnvironmentProxies, environmentProxiesFor, fetchByEnvironment } from "../net/proxy/environment.ts";
import { createProxyPool, type ProxyPool } from "../net/proxy/pool.ts";
import { addConditions } from "../recrawl/conditional.ts";
import type { RenderResponse, RenderSession } from "../ports/renderer.ts";
import { address, forHttp, mayHaveToken, withChromeAgent, withToken } from "./headers.ts";
import { type Prepared, RequestHooks } from "./hooks.ts";
import { withReferer } from "./referer.ts";
import type { BodyReservation } from "../resources/body-budget.ts";
import type { DescriptorBudget } from "../resources/descriptors.ts";
import type { RunScope } from "./scope.ts";
import { holdsPlaceholder } from "../secrets/forged-token.ts";
import { withTokenFilled } from "../secrets/placeholders.ts";
import { onAbort } from "../timers.ts";
import { sourceOf } from "../archive/replay-policy.ts";
import { hideProxy } from "../net/proxy/errors.ts";

export interface DownloaderOptions extends CrawlDependencies {
  runId: number;
  scope: RunScope;
  cookies: CookieJar;
  log: Log;
  descriptors: DescriptorBudget;
  /** Masks the task's credentials. */
  hide?: (text: string) => string;
  /** A tab or a proxy has become free, or the hooks are done with a request. */
  onReady: () => void;
}

export interface Download extends Plan {
  outcome: RenderResponse | FetchFailure;
  proxy: string | null;
  /** The result, where the download does not count: a hook kept it from being sent, or this machine was at fault. */
  instead?: Result;
  /** Whether it was sent with the validators of an earlier run. */
  conditional?: boolean;
  /** What was given to the fetcher. */
  sent?: FetchRequest;
  /** The response as it came, where `outcome` has had the login's token taken out. */
  unmasked?: RenderResponse;
  /** In ISO 8601, where an archive and the page's items must agree on it. */
  fetchedAt?: string;
}

/** How many ms a request must still wait, or null if it must not be sent. */
export type SendGate = () => number | null;

interface Sending extends Pick<Download, "via" | "proxy"> {
  holdMs: () => number;
  reserveBody: BodyReservation["resize"];
  deadlineAt: () => number;
  prepared?: Prepared;
  onSend: (request: FetchRequest, conditional: boolean) => void;
}

/** A server may hang up on a client that has read nothing for this long. */
const LONG_HOLD_MS = 5000;
const SHORTAGE_WARNING_MS = 60_000;

/** Picks a lease's fetcher and proxy, and sends one request within the deadline. It follows no redirect. */
export class Downloader {
  readonly auto: AutoChoice;
  readonly proxies: ProxyPool | null;
  readonly #options: DownloaderOptions;
  readonly #planner: FetcherPlanner;
  /** Those of answered requests, to be used again: making one costs as much as sending a request. */
  readonly #spareControllers: AbortController[] = [];
  readonly #hooks: RequestHooks | null;
  readonly #environmentProxies: EnvironmentProxies | null;
  readonly #tlsFor: ((origin: Origin) => TlsSettings) | undefined;
  #session: RenderSession | undefined;
  /** The account whose pages the session has rendered. */
  #account: number | undefined;
  #closingEarlier: Promise<unknown> | undefined;
  #warnedAt = Number.NEGATIVE_INFINITY;

  constructor(options: DownloaderOptions) {
    const { task, log, guard, onReady } = options;
    this.#options = options;
    this.#planner = new FetcherPlanner(task, onReady);
    this.auto = this.#planner.auto;
    this.#hooks = task.hooks.pre_request || task.hooks.page_interaction ? new RequestHooks(options) : null;
    const pools = guard?.pools ?? options.proxyPools;
    this.proxies = task.fetching.proxy && createProxyPool(task.fetching.proxy, { log, guard, pools, onUp: onReady });
    this.#environmentProxies = guard ? null : environmentProxiesFor(task);
    const { tls } = task.fetching;
    if (tls) {
      // The client certificate is a credential, so only the seeds' origins are shown it.
      const anonymous = { ...tls, client: null };
      this.#tlsFor = (origin) => (options.scope.trusts(origin) ? tls : anonymous);
    }
  }

  start(): void {
    if (!sourceOf(this.#options.task).contactsSites) return;
    this.proxies?.start();
    this.#openSession();
  }

  #openSession(): void {
    const { renderer, task, cookies, runId, guard, onReady } = this.#options;
    this.#session = renderer?.open({
      cookies,
      userAgent: task.fetching.userAgent,
      seed: `${task.name}/${runId}`,
      guard,
      tlsFor: this.#tlsFor,
      environmentProxies: this.#environmentProxies,
      onReady,
    });
  }

  async close(): Promise<void> {
    this.proxies?.close();
    this.#hooks?.close();
    await Promise.all([this.#session?.close(), this.#closingEarlier]);
  }

  /** Whether all the task's proxies are down. A run with proxies never connects directly. */
  get lacksProxy(): boolean {
    return this.proxies?.peek() === null && this.proxies.refusal === null;
  }

  needsTab(lease: Lease): boolean {
    return this.#session !== undefined && this.#plan(lease).via.fetcher === "chrome";
  }

  /** Whether the request would go out at once. */
  ready(lease: Lease): boolean {
    if (this.lacksProxy || this.#planner.choiceFor(lease) === null) return false;
    if (this.#hooks?.ready(lease, this.#plan(lease).via.fetcher === "chrome") === false) return false;
    if (!this.#session || this.proxies?.refusal || this.#plan(lease).via.fetcher === "http") return true;
    if (this.#account !== undefined && this.#account !== lease.account) {
      // Pages keep tokens in their own storage too, so each account gets fresh browser contexts.
      this.#closingEarlier = Promise.allSettled([this.#session.close(), this.#closingEarlier]).then(() => {});
      this.#openSession();
    }
    this.#account = lease.account;
    return this.#session.ready(this.#chromeSettings(lease), this.proxies?.peek() ?? null);
  }

  /**
   * Ends at the deadline or at `stop`, even if the fetcher does not. Waits for the host's pace (`hold`) and for `memory`
   * move the deadline.
   */
  async send(lease: Lease, hold: SendGate, memory: BodyReservation, stop: AbortSignal): Promise<Download> {
    const { timeoutMs } = this.#options.task.fetching;
    const { via, auto } = this.#plan(lease);
    const choice = this.#planner.choiceFor(lease);
    if (choice instanceof Error)
      return { via, auto, proxy: null, outcome: fetchFailure("fetch_error", choice.message, false) };
    const refusal = this.proxies?.refusal;
    if (refusal) return { via, auto, proxy: null, outcome: fetchFailure("address_refused", refusal, false) };
    const hooked = this.#hooks?.take(lease);
    if (hooked && hooked.kind !== "prepared")
      return { via, auto, proxy: null, outcome: fetchFailure("fetch_error", "it was not sent"), instead: hooked };
    const proxy = this.proxies?.take() ?? null;
    if (this.proxies && !proxy) return { via, auto, proxy, outcome: fetchFailure("proxy", "no proxy is up") };
    const controller = this.#spareControllers.pop() ?? new AbortController();
    let sent: FetchRequest | undefined;
    let conditional = false;
    let unmasked: RenderResponse | undefined;
    const startedAt = performance.now();
    let ended = false;
    let hasPassedGate = false;
    return new Promise((resolve) => {
      const end = (outcome: Download["outcome"], instead?: Result): void => {
        if (ended) return;
        ended = true;
        deadline.cancel();
        forget();
        const { longestPauseMs } = deadline;
        if (!instead && outcome.kind === "failure" && this.#isOurFault(outcome, startedAt, longestPauseMs))
          instead = { kind: "returned", sent: true };
        // A shorter hold is less likely to be the cause, so it earns only the few repeats of `again`.
        else if (outcome.kind === "failure" && outcome.reason === "connection_lost" && longestPauseMs > 0)
          outcome = { ...outcome, again: true };
        if (proxy && outcome.kind === "failure" && outcome.refused) this.proxies?.refuse(proxy, outcome.detail);
        if (proxy && this.#options.guard?.trustsProxy(proxy)) outcome = hideProxy(outcome, proxy, targetOf(lease).url);
        if (outcome.kind === "response" && via.fetcher === "http" && releasesSignals(this.#options.fetcher))
          this.#spareControllers.push(controller);
        resolve({ via, auto, proxy, outcome, instead, sent, conditional, unmasked });
      };
      const giveUp = (): void => {
        end(fetchFailure("timeout", `no whole answer within ${timeoutMs / 1000} s`));
        controller.abort();
      };
      const deadline = new Deadline(timeoutMs, giveUp);
      const holdMs = (): number => {
        const waitMs = controller.signal.aborted ? null : hold();
        hasPassedGate ||= waitMs === 0;
        if (waitMs === null) {
          end(fetchFailure("fetch_error", "it was not sent"), { kind: "returned", sent: hasPassedGate });
          controller.abort();
        } else if (waitMs > 0) deadline.extend(waitMs);
        // A cancelled request must not get 0, which would send it.
        return waitMs ?? 1;
      };
      const forget = onAbort(stop, giveUp);
      const sending: Sending = {
        via,
        proxy,
        holdMs,
        reserveBody: (sizeBytes, mostBytes) => deadline.pauseFor(memory.resize(sizeBytes, mostBytes)),
        deadlineAt: () => deadline.at,
        prepared: hooked?.request,
        onSend: (request, asks) => void ([sent, conditional] = [request, asks]),
      };
      const fetching = this.#fetch(lease, sending, controller.signal);
      this.#masked(lease, fetching, (response) => (unmasked = response)).then(end, (error) =>
        end(fetchFailure("fetch_error", messageOf(error))),
      );
    });
  }

  /** Takes the login's token out of the response. A login's own answer keeps it, since it may give the same one again. */
  #masked(
    lease: Lease,
    fetching: Promise<Download["outcome"]>,
    keep: (unmasked: RenderResponse) => void,
  ): Promise<Download["outcome"]> {
    const { tokenMask } = this.#options.cookies;
    if (tokenMask.isEmpty || targetOf(lease).kind === "login") return fetching;
    return fetching.then(async (got) => {
      if (got.kind === "failure") return got;
      keep(got);
      return tokenMask.response(got, lease);
    });
  }

  /** Whether this machine caused the failure. It then costs no attempt, and counts against neither host nor proxy. */
  #isOurFault({ local, reason, detail }: FetchFailure, startedAt: number, longestHoldMs: number): boolean {
    const { descriptors, log } = this.#options;
    if (local) {
      descriptors.reportShortage();
      if (performance.now() - this.#warnedAt < SHORTAGE_WARNING_MS) return true;
      this.#warnedAt = performance.now();
      log.warn("This machine is short of open files or ports, so fewer requests are sent at a time", { cause: detail });
      return true;
    }
    // A resolver that cannot open a socket says that the name does not exist.
    if (reason === "dns") return descriptors.hadShortageSince(startedAt);
    return reason === "connection_lost" && longestHoldMs >= LONG_HOLD_MS;
  }

  #plan(lease: Lease): Plan {
    return this.#planner.plan(lease, this.#session !== undefined);
  }

  async #fetch(
    lease: Lease,
    { via, proxy, holdMs, reserveBody, deadlineAt, prepared, onSend }: Sending,
    signal: AbortSignal,
  ): Promise<Download["outcome"]> {
    const { task, fetcher, scope, guard, ownJar, hide } = this.#options;
    const cookies = ownJar?.(lease) ?? this.#options.cookies;
    const link = targetOf(lease);
    let addressed = withReferer(
      prepared?.addressed ?? address(lease, task.fetching, scope),
      lease,
      task.fetching,
      hide,
    );
    // After the hooks, which must not see it.
    const token = link.kind === "login" ? null : cookies.token;
    let body = prepared ? prepared.body : link.body;
    if (token && holdsPlaceholder({ ...addressed, body })) {
      const isNamed = lease.link.namesOrigin && !lease.hop?.crossed;
      if (!isNamed && !mayHaveToken(addressed.url, lease, task, scope)) return tokenRefusal(addressed.url);
      const filled = withTokenFilled({ ...addressed, body }, token, link.contentType);
      [addressed, body] = [{ ...addressed, url: filled.url, headers: filled.headers }, filled.body];
    }
    if (token) addressed = withToken(addressed, lease, token, task, scope);
    const sent = via.fetcher === "chrome" ? addressed : forHttp(addressed, task.fetching.userAgent, cookies);
    const conditional = via.fetcher === "http" && !!lease.earlier && addConditions(sent.headers, lease.earlier);
    const request = {
      url: sent.url,
      kind: link.kind,
      headers: sent.headers,
      method: link.method,
      body,
      proxy: proxy ?? undefined,
      tls: this.#tlsFor?.(originOf(sent.url)),
      holdMs,
      reserveBody,
      guard,
      maxBodyBytes: maxBodyBytes(task, link),
      wantsBody: (status: number, headers: Record<string, string>) => wantsBody(task, link, status, headers),
    };
    if (task.archive || conditional) onSend(request, conditional);
    if (via.fetcher === "chrome") {
      if (!this.#session) return fetchFailure("no_chrome", NO_CHROME, false);
      let [settings, actionsDone] = [this.#chromeSettings(lease), lease.hop?.actionsDone ?? 0];
      if (prepared?.actions) {
        // The hook is asked anew for each document, so none of its actions has been done.
        actionsDone = Math.min(actionsDone, settings.actions.length);
        settings = { ...settings, actions: [...settings.actions, ...prepared.actions] };
      }
      const { ownCookie } = addressed;
      const { charset, userAgent } = task.fetching;
      request.headers = withChromeAgent(request.headers, userAgent, settings.userAgent);
      return this.#session.render({ ...request, ownCookie, charset, settings, actionsDone, deadlineAt }, signal);
    }
    // Every plain HTTP request is sent here, directly unless a proxy applies.
    const outcome = await fetchByEnvironment(fetcher, request, signal, this.#environmentProxies);
    if (outcome.kind === "failure") return outcome;
    if (outcome.setCookies?.length) cookies.accept(sent.url, outcome.setCookies);
    const fits = outcome.body.length <= request.maxBodyBytes;
    return fits ? outcome : fetchFailure("too_large", `the body is over ${request.maxBodyBytes} bytes`, false);
  }

  #chromeSettings(lease: Lease): ChromeSettings {
    const { kind, rule } = targetOf(lease);
    const { login, rules } = this.#options.task;
    const settings =
      kind === "login"
        ? login && loginAs(login, lease.account).chrome
        : rules.find(({ name }) => name === rule)?.chrome;
    if (!settings) throw new Error(`a ${kind} request for "${rule}" cannot be rendered`);
    return settings;
  }
}

function tokenRefusal(url: string): FetchFailure {
  const detail = `the login's token is not sent to ${originOf(url).origin}, which is no origin of a seed or of the login`;
  return fetchFailure("fetch_error", detail, false);
}

function fetchFailure(reason: FetchFailureReason, detail: string, transient = true): FetchFailure {
  return { kind: "failure", reason, detail, transient };
}
