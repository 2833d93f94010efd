// Invariant: a message is acknowledged only after the transaction that stored it, as a request or as set aside. Whatever
// goes wrong before that, the source is closed, and the broker gives the message again.
import { setImmediate } from "node:timers/promises";
import { type Log, messageOf } from "../log.ts";
import { DeposedError, StateError, StoreError } from "../store.ts";
import { onAbort, sleep, unlessAborted } from "../waits.ts";
import type { Taken } from "./intakes.ts";
import type { Message, Source } from "./source.ts";

const BATCH = 256;
/** For a broker to answer any one call. */
const CALL_MS = 20_000;
/** For what is stored to be acknowledged, and the source closed, after a stop. */
const GRACE_MS = 1000;
const HELD_POLL_MS = 500;
/** Brokers drop a consumer that holds messages and asks for none, so a pump that is held for longer lets go. */
const HELD_OPEN_MS = 10_000;
const BACKOFF_MS = { first: 250, most: 30_000 };

export interface PumpParts {
  open(signal: AbortSignal): Promise<Source>;
  room(): Promise<number>;
  read(messages: Message[]): Taken;
  accept(taken: Taken): Promise<void>;
  /** Null says that the broker answers. */
  report(trouble: string | null): Promise<void>;
  log: Log;
}

/** Moves one intake's messages into the ledger until `stop` aborts. It never throws. */
export async function pump(parts: PumpParts, stop: AbortSignal): Promise<void> {
  let failures = 0;
  const answered = (): Promise<void> => {
    failures = 0;
    return parts.report(null);
  };
  while (!stop.aborted) {
    try {
      if ((await parts.room()) > 0) await drain(parts, answered, stop);
      else await sleep(HELD_POLL_MS, stop);
    } catch (error) {
      if (stop.aborted) return;
      // These are the run's or the store's doing, and say nothing of the broker.
      const isOurs = error instanceof StateError || error instanceof StoreError || error instanceof DeposedError;
      const skip = (cause: unknown): void =>
        parts.log.debug("Cannot store an intake's work just now", { cause: messageOf(cause) });
      if (isOurs) skip(error);
      else await parts.report(messageOf(error)).catch(skip);
      const windowMs = Math.min(BACKOFF_MS.first * 2 ** failures++, BACKOFF_MS.most);
      await sleep(windowMs * (0.5 + Math.random() / 2), stop);
    }
  }
}

/** The life of one connection. */
async function drain(parts: PumpParts, answered: () => Promise<void>, stop: AbortSignal): Promise<void> {
  const source = await inTime(stop, 0, async (signal) => {
    const opened = await parts.open(signal);
    if (signal.aborted) await opened.close();
    return opened;
  });
  try {
    for (let roomAt = performance.now(); !stop.aborted && performance.now() - roomAt < HELD_OPEN_MS; ) {
      const room = await parts.room();
      if (room <= 0) {
        await sleep(HELD_POLL_MS, stop);
        continue;
      }
      const messages = await inTime(stop, 0, (signal) => source.take(Math.min(room, BATCH), signal));
      if (messages.length) {
        await parts.accept(parts.read(messages));
        await inTime(stop, GRACE_MS, () => source.acknowledge());
      }
      await answered();
      roomAt = performance.now();
      await setImmediate();
    }
  } finally {
    await inTime(stop, GRACE_MS, () => source.close()).catch(() => {});
  }
}

/** Gives up on a call, whether or not it heeds its signal, when it is late or `graceMs` after a stop. */
async function inTime<T>(stop: AbortSignal, graceMs: number, call: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const late = new AbortController();
  const giveUpIn = (ms: number): NodeJS.Timeout => setTimeout(() => late.abort(), ms);
  const timers = [giveUpIn(stop.aborted ? graceMs : CALL_MS)];
  const forget = onAbort(stop, () => timers.push(giveUpIn(graceMs)));
  try {
    const result = await unlessAborted(call(late.signal), late.signal);
    if (result === "aborted") throw new Error(`the broker did not answer within ${CALL_MS / 1000} s`);
    return result;
  } finally {
    forget();
    timers.forEach(clearTimeout);
  }
}
