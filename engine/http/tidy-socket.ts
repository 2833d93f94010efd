import type { Socket } from "node:net";
import { Duplex } from "node:stream";
import type { Head } from "./head.ts";
import { Tidier } from "./tidier.ts";

type Done = (error?: Error | null) => void;

/** An HTTP/1 socket as undici sees it: requests pass unchanged, and each response goes through a Tidier. */
export class TidySocket extends Duplex {
  readonly #socket: Socket;
  #tidier: Tidier | null = null;

  constructor(socket: Socket) {
    super({ decodeStrings: false });
    this.#socket = socket;
    socket.on("data", (bytes: Buffer) => this.#receive(bytes));
    socket.on("end", () => this.push(null));
    // Wrapped, or undici would take a reset for the proper end of a body with no announced length.
    socket.on("error", (cause) => this.destroy(new Error("The socket failed", { cause })));
  }

  /** The head of the response in hand, once it is whole. */
  get head(): Head | null {
    return this.#tidier?.head ?? null;
  }

  /** Call before each request is written. */
  expectResponse(): void {
    this.#tidier = new Tidier((bytes) => this.push(bytes, "latin1"));
  }

  ref(): void {
    this.#socket.ref();
  }

  unref(): void {
    this.#socket.unref();
  }

  /** Nothing to ask for: the socket flows, because an exchange never pauses and stops at its size limit. */
  override _read(): void {}

  override _write(bytes: Buffer | string, encoding: BufferEncoding, done: Done): void {
    this.#socket.write(bytes, encoding, done);
  }

  override _destroy(error: Error | null, done: Done): void {
    this.#socket.destroy();
    done(error);
  }

  #receive(bytes: Buffer): void {
    try {
      if (this.#tidier) this.#tidier.write(bytes);
      else this.destroy();
    } catch (error) {
      this.destroy(error as Error);
    }
  }
}
