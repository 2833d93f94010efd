import type { Socket } from "node:net";
import { FetchFault } from "./failure.ts";
import type { Head } from "./head.ts";
import { ResponseParser } from "./response-parser.ts";
import { type Outgoing, pauseUntil, type Receiver, type Transport } from "./transport.ts";

/** A server that says how long it keeps a connection is not asked in the last moments of that time. */
const KEEP_ALIVE_MARGIN_MS = 1500;
/** A server may give up on a client that reads nothing for this long, and its close then looks like the body's end. */
const MAX_SAFE_PAUSE_MS = 25_000;
const EXPECT_BODY = new Set(["POST", "PUT", "PATCH"]);

/** HTTP/1.1 straight on the socket. Node's and undici's parsers refuse answers that browsers take. */
export class Http1 implements Transport {
  readonly #host: string;
  readonly #socket: Socket;
  #exchange: { parser: ResponseParser; receiver: Receiver } | null = null;
  #usableUntil = Number.POSITIVE_INFINITY;
  #pausedTooLong = false;

  constructor(host: string, socket: Socket) {
    this.#host = host;
    this.#socket = socket;
    socket.on("data", (bytes: Buffer) => this.#receive(bytes));
    socket.on("end", () => {
      if (this.#exchange?.parser.endsWithConnection && !this.#pausedTooLong) this.#finish(false);
      else this.#lose();
    });
    socket.on("pause", () => {
      const pausedAt = performance.now();
      socket.once("resume", () => (this.#pausedTooLong ||= performance.now() - pausedAt > MAX_SAFE_PAUSE_MS));
    });
    socket.on("error", (error) => this.#fail(error));
    socket.on("close", () => this.#lose());
  }

  get open(): boolean {
    return !this.#socket.destroyed && performance.now() < this.#usableUntil;
  }

  send({ method, path, headers, body }: Outgoing, receiver: Receiver): void {
    let head = `${method} ${path} HTTP/1.1\r\nhost: ${headers.get("host") ?? this.#host}\r\nconnection: keep-alive\r\n`;
    for (const [name, value] of headers) if (name !== "host") head += `${name}: ${value}\r\n`;
    if (body || EXPECT_BODY.has(method)) head += `content-length: ${Buffer.byteLength(body ?? "")}\r\n`;
    this.#pausedTooLong = false;
    const listener = {
      onHead: (received: Head) => receiver.onHead(received),
      onData: (piece: Buffer) => pauseUntil(this.#socket, receiver.onData(piece)),
    };
    this.#exchange = { parser: new ResponseParser(listener, method === "HEAD"), receiver };
    if (this.#socket.destroyed) return this.#lose();
    this.#socket.ref();
    if (body) this.#socket.write(Buffer.concat([Buffer.from(`${head}\r\n`, "latin1"), Buffer.from(body)]));
    else this.#socket.write(`${head}\r\n`, "latin1");
  }

  destroy(): void {
    this.#socket.destroy();
  }

  #receive(bytes: Buffer): void {
    if (!this.#exchange) return this.destroy();
    const { parser } = this.#exchange;
    try {
      const used = parser.write(bytes);
      if (!parser.done) return;
      this.#usableUntil = performance.now() + parser.keepAliveMs - KEEP_ALIVE_MARGIN_MS;
      // Bytes left over on either side would be taken for part of the next exchange.
      this.#finish(this.open && used === bytes.length && this.#socket.writableLength === 0);
    } catch (error) {
      this.#fail(error);
    }
  }

  #finish(keep: boolean): void {
    if (keep) this.#socket.resume().unref();
    else this.destroy();
    this.#takeReceiver()?.onEnd();
  }

  #lose(): void {
    if (this.#exchange) this.#fail(new FetchFault("connection_lost", "the server closed the connection", true));
    else this.destroy();
  }

  #fail(error: unknown): void {
    this.destroy();
    this.#takeReceiver()?.onError(error);
  }

  #takeReceiver(): Receiver | undefined {
    const receiver = this.#exchange?.receiver;
    this.#exchange = null;
    return receiver;
  }
}
