import { LRUCache } from "lru-cache";
import type { Guard } from "../guard.ts";
import type { ProxyAddress } from "../proxy/address.ts";
import { processDescriptors } from "../resources/descriptors.ts";
import { Connection } from "./connection.ts";
import type { Dialer } from "./dialer.ts";
import { proxyOpener } from "./route.ts";

const IDLE_MS = 10_000;
const MAX_HTTP1_ORIGINS = 10_000;

/** Every open connection is either lent to one exchange or idle. A route with no idle connection has no entry. */
export class Pool {
  readonly #lent = new Set<Connection>();
  /** Each with the timer that closes it, the longest idle first. */
  readonly #idle = new Map<Connection, NodeJS.Timeout>();
  readonly #idleByRoute = new Map<string, Connection[]>();
  readonly #http1Origins = new LRUCache<string, true>({ max: MAX_HTTP1_ORIGINS });
  readonly #dialer: Dialer;
  readonly #maxIdle: number;
  readonly #descriptors = processDescriptors();

  constructor(dialer: Dialer, maxIdle = Number.POSITIVE_INFINITY) {
    this.#maxIdle = maxIdle;
    this.#dialer = dialer;
  }

  /** The connection that was used last, being the least likely to have been closed; or a new one. */
  lend(origin: string, proxy: ProxyAddress | null, guard: Guard | undefined, fresh: boolean): Connection {
    // The credentials count, because providers choose the exit by the user name.
    const path = proxy ? JSON.stringify([origin, proxy.name, proxy.login]) : origin;
    // A kept connection is not checked again, so it stays with the guard that it has passed.
    const route = guard ? `${path} ${guard.tenant}` : path;
    const kept = fresh ? undefined : this.#idleByRoute.get(route)?.findLast((idle) => idle.open);
    const connection = kept ?? this.#open(origin, proxy, guard, route);
    this.#leaveIdle(connection);
    this.#lent.add(connection);
    return connection;
  }

  keep(connection: Connection): void {
    if (!this.#lent.delete(connection) || !connection.open) return connection.destroy();
    connection.reused = true;
    this.#idle.set(connection, setTimeout(() => this.discard(connection), IDLE_MS).unref());
    const siblings = this.#idleByRoute.get(connection.route) ?? [];
    siblings.push(connection);
    this.#idleByRoute.set(connection.route, siblings);
    this.#descriptors.idle += 1;
    for (const oldest of this.#idle.keys()) {
      if (this.#idle.size <= this.#maxIdle && !this.#descriptors.hasTooManyIdle) break;
      this.discard(oldest);
    }
  }

  discard(connection: Connection): void {
    this.#lent.delete(connection);
    this.#leaveIdle(connection);
    connection.destroy();
  }

  /** New connections to this origin will not offer HTTP/2. */
  avoidHttp2(origin: string): void {
    this.#http1Origins.set(origin, true);
  }

  closeIdle(): void {
    for (const connection of this.#idle.keys()) this.discard(connection);
  }

  close(): void {
    for (const connection of this.#lent) this.discard(connection);
    this.closeIdle();
  }

  #open(origin: string, proxy: ProxyAddress | null, guard: Guard | undefined, route: string): Connection {
    const way = { key: route, url: new URL(origin), allowH2: !this.#http1Origins.get(origin), guard };
    const open = proxy ? proxyOpener(way, proxy, this.#dialer) : this.#dialer.opener(way);
    return new Connection(origin, route, open, (connection) => {
      if (this.#idle.has(connection)) this.discard(connection);
    });
  }

  #leaveIdle(connection: Connection): void {
    clearTimeout(this.#idle.get(connection));
    if (!this.#idle.delete(connection)) return;
    this.#descriptors.idle -= 1;
    const siblings = this.#idleByRoute.get(connection.route) ?? [];
    siblings.splice(siblings.lastIndexOf(connection), 1);
    if (!siblings.length) this.#idleByRoute.delete(connection.route);
  }
}
