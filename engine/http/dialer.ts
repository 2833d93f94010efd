import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls, createSecureContext, type SecureContext } from "node:tls";
import { LRUCache } from "lru-cache";
import type { Guard } from "../guard.ts";
import { type Endpoint, endpointOf } from "../proxy/address.ts";
import { destination } from "./destination.ts";
import { Names } from "./names.ts";

/** Opens one socket, on which the origin's HTTP can be spoken. The function it returns closes it, at any stage. */
export type Opener = (onOpen: (socket: Socket) => void, onError: (error: unknown) => void) => () => void;

/** One way to one origin. Connections and TLS sessions pass only between requests with the same `key`. */
export interface Way {
  key: string;
  url: URL;
  allowH2: boolean;
  guard: Guard | undefined;
}

const MAX_SESSION_BYTES = 8 * 1024 * 1024;

/** Connects to sites. Addresses and TLS sessions are kept, since a wide crawl opens a connection for most pages. */
export class Dialer {
  readonly ca: string | undefined;
  readonly names: Names;
  readonly #sessions = new LRUCache<string, Buffer>({
    maxSize: MAX_SESSION_BYTES,
    sizeCalculation: (session) => session.length,
  });
  #context: SecureContext | undefined;

  constructor(ca: string | undefined, names = new Names()) {
    this.names = names;
    this.ca = ca;
  }

  /** Straight to the origin, or over `tunnel` if there is one. */
  opener(way: Way, tunnel?: Socket): Opener {
    const { url, guard } = way;
    const secure = url.protocol === "https:";
    return (onOpen, onError) => {
      const address = tunnel ? endpointOf(url) : destination(endpointOf(url), this.names, guard);
      const socket = secure ? this.#connectTls(way, address, tunnel) : connect(address);
      let open = false;
      socket.setNoDelay().on("error", (error) => open || onError(error));
      socket.once(secure ? "secureConnect" : "connect", () => {
        open = true;
        onOpen(socket);
      });
      return () => socket.destroy();
    };
  }

  #connectTls({ key, allowH2 }: Way, address: Endpoint, tunnel?: Socket): Socket {
    const socket = connectTls({
      ...address,
      socket: tunnel,
      secureContext: (this.#context ??= createSecureContext({ ca: this.ca })),
      servername: isIP(address.host) ? undefined : address.host,
      ALPNProtocols: allowH2 ? ["http/1.1", "h2"] : ["http/1.1"],
      // A resumed session would show the site that two proxies carry one client.
      session: tunnel ? undefined : this.#sessions.get(key),
    });
    if (tunnel) return socket;
    // A session that is resumed is not checked against the name again, so only one that has passed is kept.
    let latest: Buffer | undefined;
    const keep = (): void => {
      if (socket.authorized && latest?.length) this.#sessions.set(key, latest);
    };
    socket.on("session", (session: Buffer) => {
      latest = session;
      keep();
    });
    return socket.once("secureConnect", keep).once("error", () => this.#sessions.delete(key));
  }
}
