import { LRUCache } from "lru-cache";
import type { FetchFailure, Fetcher, FetchOutcome, FetchRequest } from "../fetcher.ts";
import { requireProxy } from "../proxy/address.ts";
import { promisesKeepAlive } from "../proxy/blame.ts";
import { standalone } from "./body.ts";
import { decode } from "./codings.ts";
import type { Connection } from "./connection.ts";
import { Dialer } from "./dialer.ts";
import { Exchange, type Received } from "./exchange.ts";
import { failureOf } from "./failure.ts";
import type { Names } from "./names.ts";
import { Pool } from "./pool.ts";
import { outgoing } from "./request.ts";
import { forwardedReceiver, forwardedRequest, forwards } from "./route.ts";

export interface HttpFetcherOptions {
  /** PEM certificates to trust, instead of the usual authorities. */
  ca?: string;
  maxIdleConnections?: number;
  /** Instead of the system's resolver. */
  names?: Names;
}

const IDEMPOTENT = new Set(["GET", "HEAD", "OPTIONS", "PUT", "DELETE"]);

/** Each call of `fetch` sends at most one request: where a repeat is due, the outcome asks for it with `again`. */
export function createHttpFetcher(options: HttpFetcherOptions = {}): Fetcher {
  return new HttpFetcher(new Pool(new Dialer(options.ca, options.names), options.maxIdleConnections));
}

class HttpFetcher implements Fetcher {
  readonly #pool: Pool;
  /** URLs whose next request gets a new connection, so that a page which kills connections cannot ask forever. */
  readonly #askedAgain = new LRUCache<string, true>({ max: 4096 });

  constructor(pool: Pool) {
    this.#pool = pool;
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
    this.#pool.close();
    return Promise.resolve();
  }

  async #exchange(request: FetchRequest, signal: AbortSignal): Promise<Received | FetchFailure> {
    const url = new URL(request.url);
    const { origin } = url;
    const message = outgoing(request, url);
    const proxy = request.proxy === undefined ? null : requireProxy(request.proxy);
    const forwarder = proxy && forwards(proxy, url) ? proxy : null;
    const connection = this.#pool.lend(origin, proxy, request.guard, this.#askedAgain.delete(request.url));
    const exchange = new Exchange(request);
    const abort = (): void => exchange.abort(signal.reason);
    signal.addEventListener("abort", abort);
    let reusable = false;
    try {
      if (forwarder)
        connection.send(
          forwardedRequest(message, origin, forwarder),
          forwardedReceiver(exchange, forwarder),
          request.holdMs,
        );
      else connection.send(message, exchange, request.holdMs);
      const received = await exchange.received;
      // Some servers say goodbye to an idle connection with a 408, which then looks like the next request's answer.
      if (received.head.status === 408 && connection.reused && IDEMPOTENT.has(request.method)) {
        const detail = "the server had timed the connection out";
        return this.#again(request, { kind: "failure", reason: "connection_lost", detail, transient: true });
      }
      reusable = received.drained && (!forwarder || promisesKeepAlive(received.head.headers));
      return received;
    } catch (error) {
      if (signal.aborted) throw error;
      return this.#judge(request, connection, failureOf(error), exchange.head !== null);
    } finally {
      signal.removeEventListener("abort", abort);
      if (reusable) this.#pool.keep(connection);
      else this.#pool.discard(connection);
    }
  }

  /** Tells a failure of the connection from a failure of the page. */
  #judge(request: FetchRequest, connection: Connection, failure: FetchFailure, answered: boolean): FetchFailure {
    if (failure.local) this.#pool.closeIdle();
    if (!failure.transient || failure.local || failure.reason === "proxy") return failure;
    // HTTP/1.1 is the more forgiving: of odd headers, and of a server whose HTTP/2 is broken.
    const http2Failed = connection.http2 && !connection.reused && failure.reason === "connection_lost";
    if (http2Failed) this.#pool.avoidHttp2(connection.origin);
    const noAttempt = !answered && (connection.reused || http2Failed);
    return noAttempt && IDEMPOTENT.has(request.method) ? this.#again(request, failure) : failure;
  }

  #again(request: FetchRequest, failure: FetchFailure): FetchFailure {
    this.#askedAgain.set(request.url, true);
    return { ...failure, again: true };
  }
}
