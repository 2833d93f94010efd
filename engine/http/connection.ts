import type { Socket } from "node:net";
import { type buildConnector, Client, type Dispatcher } from "undici";
import { addHeader, type Head } from "./head.ts";
import { TidySocket } from "./tidy-socket.ts";

export const IDLE_MS = 10_000;

/**
 * One socket to one origin, carrying one exchange at a time. That holds for HTTP/2 too: when a shared session ends,
 * undici sends its other requests again by itself, outside the host's budget.
 */
export class Connection {
  readonly origin: string;
  readonly #client: Client;
  #socket: Socket | null = null;
  #tidy: TidySocket | null = null;
  /** Whether the socket has carried an exchange before the one in hand. */
  reused = false;
  /** Whether the server chose HTTP/2. */
  http2 = false;

  constructor(origin: string, connector: buildConnector.connector, onDisconnect: (connection: Connection) => void) {
    this.origin = origin;
    this.#client = new Client(origin, {
      connect: (options, done) => this.#connect(connector, options, done),
      headersTimeout: 0,
      bodyTimeout: 0,
      pingInterval: 0,
      keepAliveTimeout: IDLE_MS,
    }).on("disconnect", () => onDisconnect(this));
  }

  dispatch(options: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): void {
    this.#client.dispatch(options, handler);
  }

  /** Call just before a request is written. */
  startRequest(): void {
    this.#tidy?.expectResponse();
  }

  /** The head of the response that undici has just announced. */
  headOf(status: number, controller: Dispatcher.DispatchController): Head {
    if (this.#tidy?.head) return this.#tidy.head;
    const head: Head = { status, headers: {}, setCookies: [] };
    // Over HTTP/2, undici has encoded each latin1 value as UTF-8.
    const raw = (controller.rawHeaders as Buffer[]).map((bytes) => bytes.toString());
    for (let at = 0; at < raw.length; at += 2) addHeader(head, raw[at] ?? "", raw[at + 1] ?? "");
    return head;
  }

  destroy(): void {
    this.#client.destroy(null, () => {});
    // The client knows nothing of a socket that is still connecting.
    this.#socket?.destroy();
  }

  #connect(connector: buildConnector.connector, options: buildConnector.Options, done: buildConnector.Callback): void {
    this.reused = false;
    // undici's types leave out that its connector returns the socket, and that any duplex stream will do for one.
    const connect = connector as (...args: Parameters<typeof connector>) => Socket;
    this.#socket = connect(options, (error, socket) => {
      if (error) return done(error, null);
      this.http2 = "alpnProtocol" in socket && socket.alpnProtocol === "h2";
      this.#tidy = this.http2 ? null : new TidySocket(socket);
      done(null, (this.#tidy as Socket | null) ?? socket);
    });
  }
}
