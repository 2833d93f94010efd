import type { Readable } from "node:stream";
import type { Head } from "./head.ts";

/** A request as it goes out. Header names are in lower case, and values have one character for each byte. */
export interface Outgoing {
  method: string;
  path: string;
  headers: Map<string, string>;
  body: string | null;
}

/** Told of one response. Whatever follows the first `onEnd` or `onError` means nothing. */
export interface Receiver {
  onHead(head: Head): void;
  /** If it returns a promise, the transport stops reading until that resolves. */
  onData(piece: Buffer): Promise<void> | null;
  onEnd(): void;
  onError(error: unknown): void;
}

/** One version of HTTP on one connected socket. It never opens another, and never sends a request twice. */
export interface Transport {
  /** False once either side has closed it, or has said that it will. */
  readonly open: boolean;
  send(request: Outgoing, receiver: Receiver): void;
  destroy(): void;
}

export function pauseUntil(stream: Readable, wait: Promise<void> | null): void {
  if (!wait || stream.isPaused()) return;
  stream.pause();
  void wait.then(() => stream.resume());
}
