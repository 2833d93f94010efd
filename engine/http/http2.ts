import { type ClientHttp2Session, connect, constants, type IncomingHttpHeaders } from "node:http2";
import type { Socket } from "node:net";
import { FetchFault } from "./failure.ts";
import { addHeader, type Head } from "./head.ts";
import { MAX_HEAD_BYTES } from "./response-parser.ts";
import { type Outgoing, pauseUntil, type Receiver, type Transport } from "./transport.ts";

/** A paused stream still takes in this much, which no budget counts. */
const WINDOW_BYTES = 256 * 1024;

/**
 * On Node's own client. undici's takes a stream that the server cancelled for a whole body,
 * and drops the response in hand when a server retires the session in good order.
 */
export class Http2 implements Transport {
  readonly #session: ClientHttp2Session;

  constructor(origin: string, socket: Socket) {
    this.#session = connect(origin, {
      createConnection: () => socket,
      settings: { enablePush: false, initialWindowSize: WINDOW_BYTES, maxHeaderListSize: MAX_HEAD_BYTES },
    });
    this.#session.on("connect", () => this.open && this.#session.setLocalWindowSize(WINDOW_BYTES));
    // The stream in hand gets the same error.
    this.#session.on("error", () => {});
  }

  get open(): boolean {
    return !this.#session.closed && !this.#session.destroyed;
  }

  send({ method, path, headers, body }: Outgoing, receiver: Receiver): void {
    const { host, ...fields } = Object.fromEntries(headers);
    if (host) fields[":authority"] = host;
    if (body !== null) fields["content-length"] = String(Buffer.byteLength(body));
    const stream = this.#session.request({ ...fields, ":method": method, ":path": path }, { endStream: body === null });
    const lose = (): void => {
      receiver.onError(
        new FetchFault("connection_lost", `the HTTP/2 stream was closed (code ${stream.rstCode})`, true),
      );
    };
    let answered = false;
    this.#session.ref();
    stream.on("response", (fields) => {
      answered = true;
      receiver.onHead(headOf(fields));
    });
    stream.on("data", (piece: Buffer) => pauseUntil(stream, receiver.onData(piece)));
    stream.on("end", () => {
      // Node ends the data of a broken stream too.
      if (!answered || stream.destroyed || stream.rstCode !== constants.NGHTTP2_NO_ERROR) return lose();
      this.#session.unref();
      receiver.onEnd();
    });
    stream.on("error", (error) => receiver.onError(error));
    stream.on("close", () => stream.readableEnded || lose());
    if (body !== null) stream.end(body);
  }

  destroy(): void {
    this.#session.destroy();
  }
}

function headOf({ ":status": status, ...fields }: IncomingHttpHeaders): Head {
  const head: Head = { status: Number(status), headers: {}, setCookies: [] };
  for (const [name, values = []] of Object.entries(fields)) {
    for (const value of [values].flat()) addHeader(head, name, value);
  }
  return head;
}
