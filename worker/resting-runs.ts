// Invariant: however many runs rest, the worker asks the store about them all at once, and has one timer for them.
import { type Log, messageOf } from "../engine/log.ts";
import type { Rest } from "../engine/ports/rests.ts";
import { Alarm, onAbort } from "../engine/timers.ts";

/** How often the store is asked. A look costs more with each resting run, so hundreds are asked about less often. */
const LOOK_MS = { least: 250, perRun: 0.5, most: 500 };
/** The least time between two rounds of waking, so that runs which are due close together share one. */
const TICK_MS = 20;
/** The longest that a line stands still because one of its runs was woken in vain. */
const MAX_LINE_STOP_MS = 5000;
const MAX_BATCH = 16;

interface Sleeper {
  rest: Rest;
  dueAt: number;
  latestAt: number;
  wake: () => void;
}

/** Runs that wait for one budget are woken a few at a time, since its next slot serves only one of them. */
interface Line {
  openAt: number;
  /** How many the next round wakes. It doubles until one of them finds nothing. */
  batch: number;
}

export interface RestingRunsOptions {
  /** Returns the runs whose rests have ended early. */
  ended: (rests: ReadonlyMap<number, Rest>) => Promise<number[]>;
  log: Log;
}

/** A worker's runs that have nothing to do. */
export class RestingRuns {
  readonly #options: RestingRunsOptions;
  /** In the order in which their rests began. */
  readonly #sleepers = new Map<number, Sleeper>();
  readonly #lines = new Map<string, Line>();
  readonly #alarm = new Alarm();
  #isWatching = false;
  #isAsking = false;

  constructor(options: RestingRunsOptions) {
    this.#options = options;
  }

  /** Resolves when the rest is over, or `stop` aborts. `inVain` says that the run's last waking led to nothing. */
  wait(runId: number, rest: Rest, inVain: boolean, stop: AbortSignal): Promise<void> {
    if (stop.aborted) return Promise.resolve();
    const now = performance.now();
    if (inVain && rest.line !== null)
      this.#lines.set(rest.line, { openAt: now + Math.min(Math.max(rest.forMs, TICK_MS), MAX_LINE_STOP_MS), batch: 1 });
    return new Promise((resolve) => {
      const wake = (): void => {
        this.#sleepers.delete(runId);
        forget();
        resolve();
        if (!this.#sleepers.size) this.#alarm.ringWithin(0);
      };
      const forget = onAbort(stop, wake);
      const latestAt = now + (rest.mostMs ?? Number.POSITIVE_INFINITY);
      this.#sleepers.set(runId, { rest, dueAt: now + rest.forMs, latestAt, wake });
      this.#alarm.ringWithin(Math.min(Math.max(rest.forMs, TICK_MS), this.#lookMs));
      if (!this.#isWatching) void this.#watch();
    });
  }

  get #lookMs(): number {
    return Math.min(Math.max(this.#sleepers.size * LOOK_MS.perRun, LOOK_MS.least), LOOK_MS.most);
  }

  async #watch(): Promise<void> {
    this.#isWatching = true;
    for (let lookAt = performance.now() + this.#lookMs; this.#sleepers.size; ) {
      const now = performance.now();
      if (now >= lookAt - TICK_MS) {
        lookAt = now + this.#lookMs;
        if (!this.#isAsking) void this.#wakeChanged();
      }
      await this.#alarm.sleep(Math.max(Math.min(this.#wakeDue(now), lookAt) - now, TICK_MS));
    }
    this.#lines.clear();
    this.#isWatching = false;
  }

  /** Returns when the next one is due. */
  #wakeDue(now: number): number {
    let nextAt = Number.POSITIVE_INFINITY;
    /** How many each line with a due run has woken. */
    const woken = new Map<string, number>();
    for (const { rest, dueAt, latestAt, wake } of this.#sleepers.values()) {
      if (dueAt > now) nextAt = Math.min(nextAt, dueAt);
      else if (rest.line === null || latestAt <= now) wake();
      else {
        const { openAt = 0, batch = 1 } = this.#lines.get(rest.line) ?? {};
        const count = woken.get(rest.line) ?? 0;
        const goes = openAt <= now && count < batch;
        woken.set(rest.line, count + Number(goes));
        if (goes) wake();
        else nextAt = Math.min(nextAt, openAt);
      }
    }
    for (const [name, { openAt }] of this.#lines) if (openAt <= now && !woken.has(name)) this.#lines.delete(name);
    for (const [name, count] of woken)
      if (count) this.#lines.set(name, { openAt: now, batch: Math.min(2 * count, MAX_BATCH) });
    return nextAt;
  }

  async #wakeChanged(): Promise<void> {
    const rests = new Map<number, Rest>();
    for (const [runId, { rest }] of this.#sleepers) rests.set(runId, rest);
    this.#isAsking = true;
    try {
      for (const runId of await this.#options.ended(rests)) {
        const sleeper = this.#sleepers.get(runId);
        if (sleeper?.rest === rests.get(runId)) sleeper?.wake();
      }
    } catch (error) {
      this.#options.log.debug("Cannot look at the waiting runs just now", { cause: messageOf(error) });
    }
    this.#isAsking = false;
  }
}
