// The two ways to talk to a browser. One of our own has only a pipe, so that nothing else can reach its debugger.
import { EventEmitter } from "node:events";
import type { Readable, Writable } from "node:stream";

const CONNECT_MS = 15_000;

export interface WireEvent {
  method: string;
  params: object;
  sessionId?: string;
}

export interface Wire {
  send(method: string, params: object, sessionId?: string): Promise<unknown>;
  on(event: "event", listener: (event: WireEvent) => void): unknown;
  on(event: "disconnect", listener: () => void): unknown;
  close(): unknown;
}

type Message = WireEvent & { id?: number; result?: unknown; error?: { message: string; data?: string } };

/** Each message is JSON, ended by a zero byte. */
export class PipeWire extends EventEmitter implements Wire {
  readonly #commands: Writable;
  readonly #waiting = new Map<number, (answer: Message) => void>();
  #lastId = 0;
  #unfinished = "";

  constructor(commands: Writable, answers: Readable) {
    super();
    this.#commands = commands;
    answers.setEncoding("utf8").on("data", (text: string) => this.#read(text));
    answers.on("close", () => this.emit("disconnect"));
  }

  send(method: string, params: object, sessionId?: string): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const id = ++this.#lastId;
      const settle = ({ result, error }: Message): void =>
        error ? reject(new Error(error.data ? `${error.message} (${error.data})` : error.message)) : resolve(result);
      this.#waiting.set(id, settle);
      this.#commands.write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
    });
  }

  close(): void {
    this.#commands.destroy();
  }

  #read(text: string): void {
    const pieces = text.split("\0");
    pieces[0] = this.#unfinished + pieces[0];
    this.#unfinished = pieces.pop() ?? "";
    // A turn for each, so that whoever awaits an answer goes on before the events that follow it.
    for (const piece of pieces) setImmediate(() => this.#take(JSON.parse(piece) as Message));
  }

  #take(message: Message): void {
    if (message.id === undefined) return void this.emit("event", message);
    this.#waiting.get(message.id)?.(message);
    this.#waiting.delete(message.id);
  }
}

export async function socketWire(target: string): Promise<Wire> {
  const { default: CDP } = await import("chrome-remote-interface");
  return new Promise((resolve, reject) => {
    let late = false;
    const timer = setTimeout(() => {
      late = true;
      reject(new Error("its socket did not open"));
    }, CONNECT_MS);
    // Commands are sent by name, so the library need not fetch the protocol's description.
    CDP({ target, protocol: { version: { major: "1", minor: "3" }, domains: [] } })
      .then((client) => (late ? client.close() : resolve(client as Wire)))
      .finally(() => clearTimeout(timer))
      .catch(reject);
  });
}
