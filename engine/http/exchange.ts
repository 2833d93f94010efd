import type { Dispatcher } from "undici";
import type { FetchRequest } from "../fetcher.ts";
import { Body } from "./body.ts";
import { codingsOf, maxCodedBytes } from "./codings.ts";
import type { Connection } from "./connection.ts";
import { FetchFault, tooLarge } from "./failure.ts";
import { announcedBytes, type Head } from "./head.ts";

/** An unwanted body is read on, to keep its connection, only while that is cheaper than opening another. */
const MAX_DRAIN_BYTES = 64 * 1024;
const MAX_DRAIN_MS = 100;

export interface Received {
  head: Head;
  /** As it came; empty when it was not wanted. */
  body: Buffer;
  codings: string[];
  /** Whether the response was read to its end, so that the connection can carry another. */
  drained: boolean;
}

/** Takes one response from undici. `received` settles once; the owner then keeps or discards the connection. */
export class Exchange implements Dispatcher.DispatchHandler {
  readonly received: Promise<Received>;
  /** Null until the server has answered. */
  head: Head | null = null;
  readonly #request: FetchRequest;
  readonly #connection: Connection;
  #resolve!: (received: Received) => void;
  #reject!: (error: unknown) => void;
  /** Null while no body is wanted. */
  #body: Body | null = null;
  #codings: string[] = [];
  #announcedBytes: number | null = null;
  #maxBytes = MAX_DRAIN_BYTES;
  #seenBytes = 0;
  #drainTimer: NodeJS.Timeout | undefined;

  constructor(request: FetchRequest, connection: Connection) {
    this.#request = request;
    this.#connection = connection;
    this.received = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
  }

  onRequestStart(): void {
    this.#connection.startRequest();
  }

  onResponseStart(controller: Dispatcher.DispatchController, status: number): void {
    try {
      this.#begin(this.#connection.headOf(status, controller));
    } catch (error) {
      this.#body = null;
      this.#reject(error);
    }
  }

  onResponseData(_controller: Dispatcher.DispatchController, piece: Buffer): void {
    this.#seenBytes += piece.length;
    if (this.#seenBytes > this.#maxBytes) this.#overflow();
    else this.#body?.append(piece);
  }

  onResponseEnd(controller: Dispatcher.DispatchController): void {
    // undici checks the length for HTTP/1 only.
    if (this.#seenBytes < (this.#announcedBytes ?? 0)) this.onResponseError(controller, this.#cutShort());
    else this.#finish(true);
  }

  onResponseError(_controller: Dispatcher.DispatchController, error: Error): void {
    if (!this.head) this.#reject(error);
    else if (!this.#body) this.#finish(false);
    else this.#reject(error instanceof FetchFault ? error : this.#cutShort());
  }

  abort(reason: unknown): void {
    this.#reject(reason);
  }

  #begin(head: Head): void {
    const { method, maxBodyBytes } = this.#request;
    this.head = head;
    this.#announcedBytes = method === "HEAD" ? 0 : announcedBytes(head);
    if (this.#request.wantsBody(head.status, head.headers)) {
      this.#codings = codingsOf(head.headers);
      this.#maxBytes = this.#codings.length ? maxCodedBytes(maxBodyBytes) : maxBodyBytes;
      this.#body = new Body(this.#announcedBytes);
    } else {
      this.#drainTimer = setTimeout(() => this.#finish(false), MAX_DRAIN_MS).unref();
    }
    if ((this.#announcedBytes ?? 0) > this.#maxBytes) this.#overflow();
  }

  #overflow(): void {
    if (this.#body) this.#reject(tooLarge(this.#request.maxBodyBytes));
    else this.#finish(false);
  }

  #finish(drained: boolean): void {
    clearTimeout(this.#drainTimer);
    const body = this.#body?.bytes ?? Buffer.alloc(0);
    if (this.head) this.#resolve({ head: this.head, body, codings: this.#codings, drained });
  }

  #cutShort(): FetchFault {
    const announced = this.#announcedBytes === null ? "" : ` of ${this.#announcedBytes}`;
    return new FetchFault("connection_lost", `the body broke off after ${this.#seenBytes}${announced} bytes`, true);
  }
}
