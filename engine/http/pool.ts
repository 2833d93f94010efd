import { LRUCache } from "lru-cache";
import { buildConnector } from "undici";
import { Connection, IDLE_MS } from "./connection.ts";

const MAX_IDLE_CONNECTIONS = 256;
const MAX_HTTP1_ORIGINS = 10_000;

/** Every open connection is either lent to one exchange or idle. An origin with no idle connection has no entry. */
export class Pool {
  readonly #lent = new Set<Connection>();
  /** Each with the timer that closes it, the longest idle first. */
  readonly #idle = new Map<Connection, NodeJS.Timeout>();
  readonly #idleByOrigin = new Map<string, Connection[]>();
  readonly #http1Origins = new LRUCache<string, true>({ max: MAX_HTTP1_ORIGINS });
  readonly #connectAny: buildConnector.connector;
  readonly #connectHttp1: buildConnector.connector;

  constructor(ca: string | undefined) {
    this.#connectAny = buildConnector({ ca, timeout: 0, allowH2: true });
    this.#connectHttp1 = buildConnector({ ca, timeout: 0, allowH2: false });
  }

  /** The connection that was used last, being the least likely to have been closed; or a new one. */
  lend(origin: string, fresh: boolean): Connection {
    const kept = fresh ? undefined : this.#idleByOrigin.get(origin)?.findLast((idle) => idle.open);
    const connection = kept ?? this.#open(origin);
    this.#leaveIdle(connection);
    this.#lent.add(connection);
    return connection;
  }

  keep(connection: Connection): void {
    if (!this.#lent.delete(connection) || !connection.open) return connection.destroy();
    connection.reused = true;
    this.#idle.set(connection, setTimeout(() => this.discard(connection), IDLE_MS).unref());
    const siblings = this.#idleByOrigin.get(connection.origin) ?? [];
    siblings.push(connection);
    this.#idleByOrigin.set(connection.origin, siblings);
    const [oldest] = this.#idle.keys();
    if (oldest && this.#idle.size > MAX_IDLE_CONNECTIONS) this.discard(oldest);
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

  close(): void {
    for (const connection of [...this.#lent, ...this.#idle.keys()]) this.discard(connection);
  }

  #open(origin: string): Connection {
    const connector = this.#http1Origins.get(origin) ? this.#connectHttp1 : this.#connectAny;
    return new Connection(origin, connector, (connection) => {
      if (this.#idle.has(connection)) this.discard(connection);
    });
  }

  #leaveIdle(connection: Connection): void {
    clearTimeout(this.#idle.get(connection));
    if (!this.#idle.delete(connection)) return;
    const siblings = this.#idleByOrigin.get(connection.origin) ?? [];
    siblings.splice(siblings.lastIndexOf(connection), 1);
    if (!siblings.length) this.#idleByOrigin.delete(connection.origin);
  }
}
