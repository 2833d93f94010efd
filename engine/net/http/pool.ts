// The pool of kept-alive connections. Invariant: every connection is either in use or idle, and is listed under its
// route until it is discarded.
import { LRUCache } from "lru-cache";
import type { TlsSettings } from "../../../spider/task/task.ts";
import type { FetchRequest } from "../../ports/fetcher.ts";
import type { Guard } from "../../ports/guard.ts";
import type { ProxyAddress } from "../proxy/address.ts";
import { processDescriptors } from "../../resources/descriptors.ts";
import { HttpConnection, type ConnectionOwner } from "./connection.ts";
import { type Dialer, tlsKey } from "./dialer.ts";

const IDLE_MS = 10_000;
/** Not `max`, which allocates all its entries at once. Each webhook has a pool. */
const ORIGINS = { maxSize: 10_000, sizeCalculation: () => 1 };
/** How long requests wait for another's handshake, in the hope of sharing its connection. */
const HANDSHAKE_WAIT_MS = 5000;

/** Where a request goes, and how. */
export interface ConnectionRoute {
  /** Requests share a connection only if their keys are equal. */
  key: string;
  origin: string;
  proxy: ProxyAddress | null;
  guard: Guard | undefined;
  tls: TlsSettings | undefined;
}

export function routeTo(origin: string, proxy: ProxyAddress | null, { guard, tls }: FetchRequest): ConnectionRoute {
  // The credentials count, because providers choose the exit by the user name.
  const path = proxy ? JSON.stringify([origin, proxy.name, proxy.login]) : origin;
  // A kept connection is not checked again, so it stays with the guard and the certificates that it was made under.
  const guarded = guard ? `${path} ${guard.tenant}` : path;
  return { key: tls ? `${guarded}\n${tlsKey(tls)}` : guarded, origin, proxy, guard, tls };
}

/** What a request requires of its connection. */
export interface ConnectionNeeds {
  /** A connection that no earlier request has used. */
  fresh: boolean;
  http1: boolean;
}

interface Handshake {
  connection: HttpConnection;
  /** Resolves with whether the connection can be shared. */
  shared: Promise<boolean>;
  resolve: (shared: boolean) => void;
  timer: NodeJS.Timeout;
}

export class ConnectionPool implements ConnectionOwner {
  /** The one that was used last comes last. */
  readonly #byRoute = new Map<string, HttpConnection[]>();
  /** The longest idle first. */
  readonly #idle = new Set<HttpConnection>();
  /** Each closes its connection if that is idle. Restarting a timer costs much less than making one. */
  readonly #idleTimers = new Map<HttpConnection, NodeJS.Timeout>();
  /** By route: a connection that is being opened and may turn out to speak HTTP/2. */
  readonly #handshakes = new Map<string, Handshake>();
  /** The origins that did not choose HTTP/2, those where it failed, and those where it failed but nothing else works. */
  readonly #http2 = new LRUCache<string, "declined" | "broken" | "required">(ORIGINS);
  /** The origins whose answers undici has refused. */
  readonly #lenient = new LRUCache<string, true>(ORIGINS);
  readonly #dialer: Dialer;
  readonly #maxIdle: number;
  readonly #descriptors = processDescriptors();

  constructor(dialer: Dialer, maxIdle = Number.POSITIVE_INFINITY) {
    this.#maxIdle = maxIdle;
    this.#dialer = dialer;
  }

  /** A pending handshake to await before `lend`, since its connection may be shared. If it gives true, ask again. */
  handshakeFor(route: ConnectionRoute, needs: ConnectionNeeds): Promise<boolean> | null {
    const handshake = this.#handshakes.get(route.key);
    return handshake && !needs.http1 && !this.#find(route, needs) ? handshake.shared : null;
  }

  /** Returns the last used connection with room, as the least likely to have been closed, or else a new one. */
  lend(route: ConnectionRoute, needs: ConnectionNeeds): HttpConnection {
    const connection = this.#find(route, needs) ?? this.#open(route, needs);
    this.#leaveIdle(connection);
    connection.users += 1;
    return connection;
  }

  release(connection: HttpConnection): void {
    connection.users -= 1;
    if (connection.users > 0) return;
    const siblings = this.#byRoute.get(connection.route);
    if (!siblings || !connection.open) return this.#discard(connection);
    if (siblings.at(-1) !== connection) siblings.push(...siblings.splice(siblings.lastIndexOf(connection), 1));
    this.#idle.add(connection);
    if (!this.#idleTimers.get(connection)?.refresh())
      this.#idleTimers.set(connection, setTimeout(() => this.#discardIfIdle(connection), IDLE_MS).unref());
    this.#descriptors.idle += 1;
    for (const oldest of this.#idle) {
      if (this.#idle.size <= this.#maxIdle && !this.#descriptors.hasTooManyIdle) break;
      this.#discard(oldest);
    }
  }

  /** New connections to this origin will not offer HTTP/2. */
  avoidHttp2(origin: string): void {
    if (this.#http2.get(origin) !== "required") this.#http2.set(origin, "broken");
  }

  /** Undoes `avoidHttp2` permanently. Returns whether that had been called for this origin. */
  requireHttp2(origin: string): boolean {
    const known = this.#http2.get(origin);
    if (known === "broken") this.#http2.set(origin, "required");
    return known === "broken" || known === "required";
  }

  closeIdle(): void {
    for (const connection of this.#idle) this.#discard(connection);
  }

  close(): void {
    for (const connection of [...this.#byRoute.values()].flat()) this.#discard(connection);
  }

  needsLenientReader(origin: string): boolean {
    return this.#lenient.get(origin) ?? false;
  }

  onRefusal(origin: string): void {
    this.#lenient.set(origin, true);
  }

  onProtocol(connection: HttpConnection): void {
    const { url, http2 } = connection;
    if (!this.#endHandshake(connection, http2)) return;
    if (!http2 && !this.#http2.has(url.origin)) this.#http2.set(url.origin, "declined");
  }

  onClose(connection: HttpConnection): void {
    this.#discardIfIdle(connection);
  }

  #find({ key }: ConnectionRoute, { fresh, http1 }: ConnectionNeeds): HttpConnection | undefined {
    return this.#byRoute
      .get(key)
      ?.findLast((each) => each.hasRoom && !(fresh && each.reused) && !(http1 && each.http2));
  }

  #open({ key, origin, proxy, guard, tls }: ConnectionRoute, { http1 }: ConnectionNeeds): HttpConnection {
    const known = this.#http2.get(origin);
    const dialRoute = { key, url: new URL(origin), allowH2: !http1 && known !== "broken", guard, tls };
    const connection = new HttpConnection(dialRoute.url, key, this.#dialer.opener(dialRoute, proxy), this);
    const siblings = this.#byRoute.get(key) ?? [];
    siblings.push(connection);
    this.#byRoute.set(key, siblings);
    if (
      dialRoute.url.protocol === "https:" &&
      dialRoute.allowH2 &&
      known !== "declined" &&
      !this.#handshakes.has(key)
    ) {
      let resolve!: Handshake["resolve"];
      const shared = new Promise<boolean>((done) => (resolve = done));
      const timer = setTimeout(() => this.#endHandshake(connection, false), HANDSHAKE_WAIT_MS).unref();
      this.#handshakes.set(key, { connection, shared, resolve, timer });
    }
    return connection;
  }

  /** Returns false if no request could have been waiting for this connection. */
  #endHandshake(connection: HttpConnection, shared: boolean): boolean {
    const handshake = this.#handshakes.get(connection.route);
    if (handshake?.connection !== connection) return false;
    this.#handshakes.delete(connection.route);
    clearTimeout(handshake.timer);
    handshake.resolve(shared);
    return true;
  }

  #discardIfIdle(connection: HttpConnection): void {
    if (this.#idle.has(connection)) this.#discard(connection);
  }

  #discard(connection: HttpConnection): void {
    clearTimeout(this.#idleTimers.get(connection));
    this.#idleTimers.delete(connection);
    this.#leaveIdle(connection);
    this.#endHandshake(connection, false);
    const siblings = this.#byRoute.get(connection.route) ?? [];
    const index = siblings.lastIndexOf(connection);
    if (index >= 0) siblings.splice(index, 1);
    if (!siblings.length) this.#byRoute.delete(connection.route);
    connection.destroy();
  }

  #leaveIdle(connection: HttpConnection): void {
    if (this.#idle.delete(connection)) this.#descriptors.idle -= 1;
  }
}
