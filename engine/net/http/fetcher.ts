// The HTTP fetcher: takes a connection from the pool, sends one request, and decodes the response.
import { LRUCache } from "lru-cache";
import type { FetchFailure, Fetcher, FetchOutcome, FetchRequest } from "../../ports/fetcher.ts";
import { type ProxyAddress, loginHeaders } from "../proxy/address.ts";
import { promisesKeepAlive, forwardRefusal, requireProxy } from "../proxy/errors.ts";
import { unlessAborted } from "../../timers.ts";
import { standalone, ResponseReceiver, type Received } from "./response-receiver.ts";
import { decode } from "./codings.ts";
import type { PendingRequest, HttpConnection } from "./connection.ts";
import { Dialer } from "./dialer.ts";
import { FetchFault, failureOf } from "./failure.ts";
import { RefusedResponse } from "./http1.ts";
import { RefusedStream } from "./http2.ts";
import { DnsResolver } from "./dns.ts";
import { ConnectionPool, routeTo } from "./pool.ts";
import { EXPECT_BODY, outgoing, IDEMPOTENT } from "./request.ts";
import type { Outgoing, Receiver } from "./transport.ts";

export interface HttpFetcherOptions {
  /** PEM certificates to trust, instead of the usual authorities. */
  ca?: string;
  maxIdleConnections?: number;
  /** Instead of the system's resolver. */
  names?: DnsResolver;
}

/** Each call of `fetch` sends at most one request. If it should be repeated at once, the failure has `again` set. */
export function createHttpFetcher(options: HttpFetcherOptions = {}): Fetcher {
  return new HttpFetcher(options);
}

/** Whether the fetcher is sure to have no more use for a request's signal once it has given the response. */
export function releasesSignals(fetcher: Fetcher): boolean {
  return fetcher instanceof HttpFetcher;
}

class HttpFetcher implements Fetcher {
  readonly supports = { proxy: true, tls: true };
  readonly #pool: ConnectionPool;
  /** URLs whose next request gets a new connection, so that a page which kills connections cannot ask forever. */
  readonly #askedAgain = new LRUCache<string, true>({ maxSize: 4096, sizeCalculation: () => 1 });
  /** How often `close` has been called. */
  #closings = 0;

  constructor({ ca, names = new DnsResolver(), maxIdleConnections }: HttpFetcherOptions) {
    const dialer = new Dialer(ca, names, (request, signal) => this.fetch(request, signal));
    this.#pool = new ConnectionPool(dialer, maxIdleConnections);
  }

  async fetch(request: FetchRequest, signal: AbortSignal): Promise<FetchOutcome> {
    try {
      signal.throwIfAborted();
      const received = await this.#exchange(request, signal);
      if ("kind" in received) return received;
      const {
        head: { status, headers, setCookies },
        body,
        codings,
      } = received;
      const decoded = codings.length ? await decode(body, codings, request, signal) : body;
      return { kind: "response", status, headers, setCookies, body: standalone(decoded) };
    } catch (error) {
      if (!signal.aborted) return failureOf(error);
      return { kind: "failure", reason: "timeout", detail: "the request was not finished in time", transient: true };
    }
  }

  close(): Promise<void> {
    this.#closings += 1;
    this.#pool.close();
    return Promise.resolve();
  }

  async #exchange(request: FetchRequest, signal: AbortSignal): Promise<Received | FetchFailure> {
    const url = new URL(request.url);
    const message = outgoing(request, url);
    const proxy = request.proxy === undefined ? null : requireProxy(request.proxy);
    const forwarder = proxy && forwards(proxy, url) ? proxy : null;
    const route = routeTo(url.origin, proxy, request);
    // Over HTTP/2 undici cannot send a body with a method that usually has none.
    const http1 = Boolean(message.body) && !EXPECT_BODY.has(message.method);
    const needs = { fresh: this.#askedAgain.delete(request.url), http1 };
    const closings = this.#closings;
    for (let mayWait = true; ; ) {
      signal.throwIfAborted();
      if (this.#closings !== closings) throw new FetchFault("fetch_error", "the fetcher was closed", true);
      const handshake: Promise<boolean> | null = mayWait ? this.#pool.handshakeFor(route, needs) : null;
      if (handshake) {
        mayWait = (await unlessAborted(handshake, signal)) === true;
        continue;
      }
      const outcome = await this.#send(this.#pool.lend(route, needs), request, message, forwarder, signal);
      if (outcome) return outcome;
    }
  }

  /** Returns null if a connection that was open has closed before the request was written. */
  async #send(
    connection: HttpConnection,
    request: FetchRequest,
    message: Outgoing,
    forwarder: ProxyAddress | null,
    signal: AbortSignal,
  ): Promise<Received | FetchFailure | null> {
    const wasOpen = connection.open;
    const exchange = new ResponseReceiver(request);
    const call: PendingRequest = {
      request: forwarder ? forwardedRequest(message, connection.url.origin, forwarder) : message,
      receiver: forwarder ? forwardedReceiver(exchange, forwarder) : exchange,
      holdMs: request.holdMs,
      sent: false,
    };
    const abort = (): void => exchange.abort(signal.reason);
    signal.addEventListener("abort", abort);
    // An HTTP/2 connection that has failed a request or let it time out may be dead, so it gets no more either.
    let reusable = false;
    try {
      connection.send(call);
      const received = await exchange.received;
      const { http2, reused } = connection;
      // Some servers close an idle connection with a 408, which then looks like the response to the next request.
      if (received.head.status === 408 && reused && !http2 && IDEMPOTENT.has(request.method)) {
        const detail = "the server had timed the connection out";
        return this.#again(request, { kind: "failure", reason: "connection_lost", detail, transient: true });
      }
      reusable = http2 || (received.drained && (!forwarder || promisesKeepAlive(received.head.headers)));
      connection.reused = true;
      return received;
    } catch (error) {
      if (signal.aborted) throw error;
      const failure = failureOf(error);
      if (wasOpen && !call.sent && failure.reason === "connection_lost") return null;
      reusable = connection.http2 && failure.reason === "too_large";
      // A server that refuses a connection's very first stream may refuse them all.
      if (error instanceof RefusedStream && wasOpen) return { ...failure, again: true };
      if (error instanceof RefusedResponse && IDEMPOTENT.has(request.method)) return this.#again(request, failure);
      return this.#classifyFailure(request, connection, failure, { wasOpen, answered: exchange.head !== null });
    } finally {
      signal.removeEventListener("abort", abort);
      connection.finish(call);
      if (!reusable) connection.retired = true;
      this.#pool.release(connection);
    }
  }

  /** Tells a failure of the connection from a failure of the page. */
  #classifyFailure(
    request: FetchRequest,
    connection: HttpConnection,
    failure: FetchFailure,
    { wasOpen, answered }: { wasOpen: boolean; answered: boolean },
  ): FetchFailure {
    const { origin } = connection.url;
    if (failure.local) this.#pool.closeIdle();
    // The server speaks nothing but HTTP/2, and has not seen the request.
    if (failure.reason === "tls" && /NO_APPLICATION_PROTOCOL/.test(failure.detail) && this.#pool.requireHttp2(origin))
      return { ...failure, transient: true, again: true };
    if (!failure.transient || failure.local || failure.reason === "proxy") return failure;
    // HTTP/1.1 is the more forgiving: of odd headers, and of a server whose HTTP/2 is broken.
    const http2Failed = connection.http2 && !wasOpen && !connection.reused && failure.reason === "connection_lost";
    if (http2Failed) this.#pool.avoidHttp2(origin);
    const noAttempt = !answered && (wasOpen || connection.reused || http2Failed);
    return noAttempt && IDEMPOTENT.has(request.method) ? this.#again(request, failure) : failure;
  }

  #again(request: FetchRequest, failure: FetchFailure): FetchFailure {
    this.#askedAgain.set(request.url, true);
    return { ...failure, again: true };
  }
}

/** Whether the request is sent to the proxy as plain HTTP, and not through a tunnel. */
function forwards(proxy: ProxyAddress, url: URL): boolean {
  return proxy.kind !== "socks5" && url.protocol === "http:";
}

function forwardedRequest(request: Outgoing, origin: string, proxy: ProxyAddress): Outgoing {
  const headers = new Map([...request.headers, ...Object.entries(loginHeaders(proxy))]);
  return { ...request, path: origin + request.path, headers };
}

/** Turns an error page that the proxy itself has made into a failure, so that it is not taken for the site's page. */
function forwardedReceiver(receiver: Receiver, proxy: ProxyAddress): Receiver {
  return {
    onHead(head) {
      const refusal = forwardRefusal(proxy, head.status, head.headers);
      if (refusal) receiver.onError(refusal);
      else receiver.onHead(head);
    },
    onData: (piece) => receiver.onData(piece),
    onEnd: () => receiver.onEnd(),
    onError: (error) => receiver.onError(error),
  };
}
