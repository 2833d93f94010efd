import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { Client } from "undici";
import { FetchFault } from "./failure.ts";
import { TidySocket } from "./tidy-socket.ts";
import type { Outgoing, Receiver, Transport } from "./transport.ts";

export class Http1 implements Transport {
  readonly #socket: TidySocket;
  readonly #client: Client;

  constructor(origin: string, socket: Socket, idleMs: number) {
    this.#socket = new TidySocket(socket);
    this.#client = new Client(origin, {
      // undici wants its answer later, and takes any duplex stream for a socket.
      connect: (_options, done) =>
        queueMicrotask(() => {
          if (this.open) done(null, this.#socket as Duplex as Socket);
          else done(new FetchFault("connection_lost", "the server closed the connection", true), null);
        }),
      headersTimeout: 0,
      bodyTimeout: 0,
      keepAliveTimeout: idleMs,
    });
  }

  get open(): boolean {
    return !this.#socket.destroyed;
  }

  send(request: Outgoing, receiver: Receiver): void {
    this.#client.dispatch(request, {
      onRequestStart: () => this.#socket.expectResponse(),
      onResponseStart: () => {
        if (this.#socket.head) receiver.onHead(this.#socket.head);
      },
      onResponseData: (_controller, piece) => receiver.onData(piece),
      onResponseEnd: () => receiver.onEnd(),
      onResponseError: (_controller, error) => receiver.onError(error),
    });
  }

  destroy(): void {
    this.#client.destroy(null, () => {});
  }
}
