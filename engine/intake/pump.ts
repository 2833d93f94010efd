// Moves messages from a broker to the store. Invariant: a message is acknowledged only after the transaction that
// stored it, as a request or as unreadable. A broker may drop a message that it has had to deliver too often, so the
// pump takes only what there is room for, stores what it has taken even after a stop, and takes nothing more while the
// store refuses.
import { setImmediate } from "node:timers/promises";
import { type Log, messageOf } from "../log.ts";
import { DeposedError, QuotaError, StateError, StoreError } from "../ports/errors.ts";
import { onAbort, sleep, unlessAborted } from "../timers.ts";
import type { Taken } from "../ports/intakes.ts";
import type { Message, IntakeSource } from "./source.ts";

const BATCH = 256;
/** The timeout of any one call to a broker. */
const CALL_MS = 20_000;
/** After a stop, the last take, its acknowledgement and the closing each get this long. */
const GRACE_MS = 1000;
const FULL_POLL_MS = 500;
/** Brokers drop idle connections, so a pump that has no room for this long disconnects. It holds no messages then. */
const FULL_DISCONNECT_MS = 10_000;
const BACKOFF_MS = { first: 250, most: 30_000 };

export interface PumpParts {
  open(signal: AbortSignal): Promise<IntakeSource>;
  room(): Promise<number>;
  /** How long it may wait for a message before it asks again. By default about a second. */
  patienceMs?(): number | undefined;
  read(messages: Message[]): Taken | Promise<Taken>;
  accept(taken: Taken): Promise<void>;
  /** Records what is wrong with the broker, or null once it works. */
  report(trouble: string | null): Promise<void>;
  log: Log;
}

/** Moves one intake's messages into the ledger until `stop` aborts. It never throws. */
export async function pump(parts: PumpParts, stop: AbortSignal): Promise<void> {
  let failures = 0;
  let wasRefused = false;
  while (!stop.aborted) {
    try {
      if ((await parts.room()) <= 0) {
        await waitForRoom(parts, stop);
        continue;
      }
      // Tests the store with an empty batch, so that no message is returned to the broker twice for the same refusal.
      if (wasRefused) await parts.accept({ links: [], unreadable: [] });
      wasRefused = false;
      await drain(parts, () => (failures = 0), stop);
    } catch (error) {
      if (stop.aborted) return;
      wasRefused ||= isFinal(error);
      await reportError(parts, error);
      await backOff(failures++, stop);
    }
  }
}

function waitForRoom(parts: PumpParts, stop: AbortSignal): Promise<void> {
  return sleep(Math.max(FULL_POLL_MS, (parts.patienceMs?.() ?? 0) / 10), stop);
}

/** Whether the run takes no more messages from this process, however long it waits. */
function isFinal(error: unknown): boolean {
  return error instanceof DeposedError || (error instanceof StateError && !(error instanceof QuotaError));
}

async function reportError(parts: PumpParts, error: unknown): Promise<void> {
  // These are the run's or the store's doing, and say nothing of the broker.
  const isOurs = error instanceof StateError || error instanceof StoreError || error instanceof DeposedError;
  const skip = (cause: unknown): void =>
    parts.log.debug("Cannot store an intake's work just now", { cause: messageOf(cause) });
  if (isOurs) skip(error);
  else await parts.report(messageOf(error)).catch(skip);
}

function backOff(failures: number, stop: AbortSignal): Promise<void> {
  const windowMs = Math.min(BACKOFF_MS.first * 2 ** failures, BACKOFF_MS.most);
  return sleep(windowMs * (0.5 + Math.random() / 2), stop);
}

/** Keeps a batch until the store takes it. Handing it back and taking it again would use up its deliveries. */
async function store(parts: PumpParts, taken: Taken, stop: AbortSignal): Promise<void> {
  for (let failures = 0; ; failures++) {
    try {
      return await parts.accept(taken);
    } catch (error) {
      if (stop.aborted || isFinal(error)) throw error;
      await reportError(parts, error);
      await backOff(failures, stop);
    }
  }
}

/** Opens one connection, and moves messages until it fails, the run has no room for long, or `stop` aborts. */
async function drain(parts: PumpParts, answered: () => void, stop: AbortSignal): Promise<void> {
  const source = await withDeadline(stop, 0, async (signal) => {
    const opened = await parts.open(signal);
    if (signal.aborted) await opened.close();
    return opened;
  });
  const forget = onAbort(stop, () => source.hurry?.());
  const takeGraceMs = source.hurry ? GRACE_MS : 0;
  try {
    for (let roomAt = performance.now(); !stop.aborted && performance.now() - roomAt < FULL_DISCONNECT_MS; ) {
      const room = await parts.room();
      if (room <= 0 || stop.aborted) {
        await waitForRoom(parts, stop);
        continue;
      }
      const waitMs = parts.patienceMs?.();
      const take = (signal: AbortSignal): Promise<Message[]> => source.take(Math.min(room, BATCH), signal, waitMs);
      const messages = await withDeadline(stop, takeGraceMs, take, CALL_MS + (waitMs ?? 0));
      if (messages.length) {
        await store(parts, await parts.read(messages), stop);
        await withDeadline(stop, GRACE_MS, () => source.acknowledge());
      }
      answered();
      await parts.report(null);
      roomAt = performance.now();
      await setImmediate();
    }
  } finally {
    forget();
    await withDeadline(stop, GRACE_MS, () => source.close()).catch(() => {});
  }
}

/** Gives up on a call, whether or not it heeds its signal, when it is late or `graceMs` after a stop. */
async function withDeadline<T>(
  stop: AbortSignal,
  graceMs: number,
  call: (signal: AbortSignal) => Promise<T>,
  limitMs = CALL_MS,
): Promise<T> {
  const late = new AbortController();
  const giveUpIn = (ms: number): NodeJS.Timeout => setTimeout(() => late.abort(), ms);
  const timers = [giveUpIn(stop.aborted ? graceMs : limitMs)];
  const forget = onAbort(stop, () => timers.push(giveUpIn(graceMs)));
  try {
    const result = await unlessAborted(call(late.signal), late.signal);
    if (result === "aborted") throw new Error(`the broker did not answer within ${Math.round(limitMs / 1000)} s`);
    return result;
  } finally {
    forget();
    timers.forEach(clearTimeout);
  }
}
