import { onAbort } from "../engine/timers.ts";

/** Crawls that begin in one turn of the event loop share their transactions. */
const BATCH = 50;
/**
 * The next batch begins when no more than these have yet to make their first claim. Opening it keeps the thread busy,
 * and would make the claims of the last one miss their slots.
 */
const STRAGGLERS = 10;
/** A crawl that is slow to begin holds up the next for no longer than this. */
const PATIENCE_MS = 2000;

interface Line {
  waiting: (() => void)[];
  opening: number;
  isAdmitting: boolean;
}

/**
 * Lets crawls begin a batch at a time. Thousands at once would queue at the store ahead of the heartbeat and of the
 * crawls that are under way.
 */
export class Openings {
  readonly #lines = new Map<string, Line>();

  /** Resolves at the run's turn, to a function that ends the turn. It also ends when `over` aborts. */
  async enter(tenant: string, over: AbortSignal): Promise<() => void> {
    const line = this.#lines.get(tenant) ?? { waiting: [], opening: 0, isAdmitting: false };
    this.#lines.set(tenant, line);
    await new Promise<void>((begin) => {
      line.waiting.push(begin);
      this.#admitSoon(line);
    });
    let hasEnded = false;
    const end = (): void => {
      if (hasEnded) return;
      hasEnded = true;
      clearTimeout(timer);
      line.opening -= 1;
      if (line.waiting.length) this.#admitSoon(line);
      else if (!line.opening) this.#lines.delete(tenant);
    };
    const timer = setTimeout(end, PATIENCE_MS);
    onAbort(over, end);
    return end;
  }

  /** Not at once, since the embedded store never yields by itself. */
  #admitSoon(line: Line): void {
    if (line.isAdmitting || line.opening > STRAGGLERS) return;
    line.isAdmitting = true;
    setImmediate(() => {
      line.isAdmitting = false;
      const batch = line.waiting.splice(0, BATCH);
      line.opening += batch.length;
      for (const begin of batch) begin();
      if (line.waiting.length) this.#admitSoon(line);
    });
  }
}
