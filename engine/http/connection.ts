import { originOf } from "../../spider/url.ts";
import type { Opener } from "./dialer.ts";
import { Http1 } from "./http1.ts";
import { Http2 } from "./http2.ts";
import type { Outgoing, Receiver, Transport } from "./transport.ts";

/**
 * One socket to one origin, opened by its first request. It carries one exchange at a time, under HTTP/2 too,
 * so that giving up an exchange is just closing its socket, and no page's trouble reaches another.
 */
export class Connection {
  readonly origin: string;
  /** Equal for connections that can stand in for each other: to one origin, through one proxy or none, under one guard. */
  readonly route: string;
  /** Whether it has carried an exchange before the one in hand. */
  reused = false;
  readonly #opener: Opener;
  readonly #onClose: (connection: Connection) => void;
  #closeSocket: (() => void) | null = null;
  #transport: Transport | null = null;
  /** Not in a closure, through which an idle connection would keep its last response in memory. */
  #unsent: { request: Outgoing; receiver: Receiver; holdMs: (() => number) | undefined } | null = null;
  #holdTimer: NodeJS.Timeout | undefined;

  constructor(origin: string, route: string, opener: Opener, onClose: (connection: Connection) => void) {
    this.origin = origin;
    this.route = route;
    this.#opener = opener;
    this.#onClose = onClose;
  }

  get open(): boolean {
    return this.#transport?.open ?? false;
  }

  get http2(): boolean {
    return this.#transport instanceof Http2;
  }

  send(request: Outgoing, receiver: Receiver, holdMs?: () => number): void {
    this.#unsent = { request, receiver, holdMs };
    if (this.#transport) this.#sendWhenDue();
    else this.#connect();
  }

  #connect(): void {
    const onError = (error: unknown): void => this.#unsent?.receiver.onError(error);
    this.#closeSocket = this.#opener((socket) => {
      socket.on("close", () => this.#onClose(this));
      const http2 = "alpnProtocol" in socket && socket.alpnProtocol === "h2";
      try {
        this.#transport = http2 ? new Http2(this.origin, socket) : new Http1(originOf(this.origin).host, socket);
      } catch (fault) {
        return onError(fault);
      }
      this.#sendWhenDue();
    }, onError);
  }

  #sendWhenDue(): void {
    if (!this.#unsent) return;
    const { request, receiver, holdMs } = this.#unsent;
    const waitMs = holdMs?.() ?? 0;
    if (waitMs > 0) {
      this.#holdTimer = setTimeout(() => this.#sendWhenDue(), waitMs);
      return;
    }
    this.#unsent = null;
    try {
      this.#transport?.send(request, receiver);
    } catch (fault) {
      receiver.onError(fault);
    }
  }

  destroy(): void {
    clearTimeout(this.#holdTimer);
    this.#transport?.destroy();
    this.#closeSocket?.();
  }
}
