// Invariant: once a link is cut its sockets are destroyed, it makes no more, and every call on it has ended.
import { setMaxListeners } from "node:events";
import { connect, isIP, type Socket, type TcpNetConnectOpts } from "node:net";
import { type ConnectionOptions, connect as connectTls } from "node:tls";
import type { Reach } from "../../engine/reach.ts";

export interface Endpoint {
  host: string;
  port: number;
  tls: boolean;
  /** In PEM form; it takes the place of the system's authorities. */
  ca?: string;
}

/** The connections of one sink or intake to its broker. Whatever a driver does, they end together and at once. */
export class Link {
  readonly #reach: Reach;
  readonly #life = new AbortController();

  constructor(reach: Reach) {
    this.#reach = reach;
    // A listener for each socket, and Kafka has a socket for each broker.
    setMaxListeners(0, this.#life.signal);
  }

  /** For a driver that calls `net.connect` or `tls.connect` itself. */
  optionsFor({ host, port, tls, ca }: Endpoint): TcpNetConnectOpts & ConnectionOptions {
    const { signal } = this.#life;
    signal.throwIfAborted();
    const options = { ...this.#reach.to(host, port), signal, noDelay: true };
    return tls ? { ...options, ca, servername: isIP(host) ? undefined : host } : options;
  }

  dial(endpoint: Endpoint): Socket {
    const options = this.optionsFor(endpoint);
    // Drivers stop listening after the first error.
    return (endpoint.tls ? connectTls(options) : connect(options)).setNoDelay().on("error", () => {});
  }

  /** The first reason stands, and is what every call then fails with. */
  readonly cut = (reason: unknown): void => this.#life.abort(reason);

  readonly close = async (): Promise<void> => this.cut(new Error("the connection was closed"));

  /** A call that fails or is aborted cuts the link, since the broker's state is then unknown. */
  async call<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const life = this.#life.signal;
    const giveUp = (): void => this.cut(signal?.reason);
    if (signal?.aborted) giveUp();
    life.throwIfAborted();
    let stop!: () => void;
    const stopped = new Promise<never>((_, reject) => (stop = reject));
    life.addEventListener("abort", stop);
    signal?.addEventListener("abort", giveUp);
    try {
      return await Promise.race([stopped, work()]);
    } catch (error) {
      this.cut(error);
      throw life.reason;
    } finally {
      life.removeEventListener("abort", stop);
      signal?.removeEventListener("abort", giveUp);
    }
  }
}
