import type { Socket } from "node:net";
import type { buildConnector } from "undici";
import { Http1 } from "./http1.ts";
import { Http2 } from "./http2.ts";
import type { Outgoing, Receiver, Transport } from "./transport.ts";

export const IDLE_MS = 10_000;

/** undici's types leave out that its connector returns the socket. */
type Connector = (...args: Parameters<buildConnector.connector>) => Socket;

/**
 * One socket to one origin, opened by its first request. It carries one exchange at a time, under HTTP/2 too,
 * so that giving up an exchange is just closing its socket, and no page's trouble reaches another.
 */
export class Connection {
  readonly origin: string;
  /** Whether it has carried an exchange before the one in hand. */
  reused = false;
  readonly #connector: Connector;
  readonly #onClose: (connection: Connection) => void;
  #socket: Socket | null = null;
  #transport: Transport | null = null;

  constructor(origin: string, connector: buildConnector.connector, onClose: (connection: Connection) => void) {
    this.origin = origin;
    this.#connector = connector as Connector;
    this.#onClose = onClose;
  }

  get open(): boolean {
    return this.#transport?.open ?? false;
  }

  get http2(): boolean {
    return this.#transport instanceof Http2;
  }

  send(request: Outgoing, receiver: Receiver): void {
    if (this.#transport) return this.#transport.send(request, receiver);
    const { host, hostname, protocol, port } = new URL(this.origin);
    const address = { host, hostname: hostname.replace(/^\[|\]$/g, ""), protocol, port };
    this.#socket = this.#connector(address, (error, socket) => {
      if (error) return receiver.onError(error);
      try {
        const http2 = "alpnProtocol" in socket && socket.alpnProtocol === "h2";
        this.#transport = http2 ? new Http2(this.origin, socket) : new Http1(this.origin, socket, IDLE_MS);
        this.#transport.send(request, receiver);
      } catch (fault) {
        receiver.onError(fault);
      }
    }).on("close", () => this.#onClose(this));
  }

  destroy(): void {
    this.#transport?.destroy();
    this.#socket?.destroy();
  }
}
