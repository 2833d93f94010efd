// Points the SQL views of tasks at their new runs. The views are a convenience: the account may lack the right to make
// them, or a person's query may hold them for long. So a run waits for its views only briefly.
import { parseOnNode } from "../../spider/offload/parse.ts";
import type { Task } from "../../spider/task/task.ts";
import { aboutRun, type Log, messageOf, withFields } from "../log.ts";
import type { Run } from "../ports/run.ts";
import type { Store } from "../ports/store.ts";
import { sleep, unlessAborted } from "../timers.ts";
import { retryStoreCall } from "./retry-store-call.ts";

const WAIT_MS = 2000;
const BATCH = 50;
/** When more runs than this start within `quietMs`, they go first and their views follow. */
export const CROWD = 20;
/**
 * A crowd's views wait until no run has started for `quietMs`, and then `msPerRun` for each, in which workers open
 * them. None waits longer than `mostMs`.
 */
const CROWD_WAIT = { quietMs: 2000, msPerRun: 5, mostMs: 15_000 };

interface Entry {
  run: Run;
  task: Task;
  at: number;
  done: () => void;
}

/** Each tenant has one change of the schema under way at a time. */
export class ViewQueue {
  readonly #store: Store;
  readonly #log: Log;
  readonly #stop: AbortSignal;
  readonly #waiting = new Map<string, Entry[]>();
  /** When each tenant's last few runs started, the earliest first. */
  readonly #starts = new Map<string, number[]>();

  constructor(store: Store, log: Log, stop: AbortSignal) {
    this.#store = store;
    this.#log = log;
    this.#stop = stop;
  }

  /** Resolves when the run may start, and never rejects. */
  async publish(run: Run, task: Task): Promise<void> {
    this.#starts.set(run.tenant, [...(this.#starts.get(run.tenant) ?? []).slice(-CROWD), performance.now()]);
    const line = this.#waiting.get(run.tenant) ?? [];
    const published = new Promise<void>((done) => line.push({ run, task, at: performance.now(), done }));
    if (!this.#waiting.has(run.tenant)) void this.#serve(run.tenant, line);
    if (!this.#isCrowded(run.tenant, line)) await unlessAborted(published, AbortSignal.timeout(WAIT_MS));
  }

  /** Publishes what an earlier leader still had in its queue when it stopped. Never rejects. */
  async catchUp(): Promise<void> {
    const { runs } = this.#store;
    const persist = <T>(call: () => Promise<T>): Promise<T> => retryStoreCall(call, this.#stop, this.#log);
    for (const run of await persist(() => runs.aheadOfViews()).catch(() => [])) {
      if (this.#stop.aborted) return;
      try {
        await this.publish(run, await parseOnNode(await persist(() => runs.definition(run.id))));
      } catch (error) {
        this.#log.debug("Could not create the views of the run's items", { ...aboutRun(run), cause: messageOf(error) });
      }
      await sleep(0, this.#stop);
    }
  }

  #isCrowded(tenant: string, line: Entry[]): boolean {
    const starts = this.#starts.get(tenant) ?? [];
    return line.length > CROWD || (starts.length > CROWD && performance.now() - starts[0]! < CROWD_WAIT.quietMs);
  }

  async #serve(tenant: string, line: Entry[]): Promise<void> {
    this.#waiting.set(tenant, line);
    while (line.length && !this.#stop.aborted) {
      const quietMs = CROWD_WAIT.quietMs + line.length * CROWD_WAIT.msPerRun;
      const dueAt = Math.min(line.at(-1)!.at + quietMs, line[0]!.at + CROWD_WAIT.mostMs);
      const waitMs = this.#isCrowded(tenant, line) ? dueAt - performance.now() : 0;
      if (waitMs > 0) await sleep(waitMs, this.#stop);
      else await this.#write(line.splice(0, BATCH));
      // The embedded store never yields by itself.
      if (line.length) await sleep(0, this.#stop);
    }
    this.#waiting.delete(tenant);
    for (const { done } of line) done();
  }

  async #write(batch: Entry[]): Promise<void> {
    const log = withFields(this.#log, aboutRun(batch[0]!.run));
    try {
      await retryStoreCall(() => this.#store.runs.publishViews(batch), this.#stop, log);
    } catch (error) {
      // One view that cannot be made must not cost the others theirs.
      if (batch.length > 1 && !this.#stop.aborted) for (const entry of batch) await this.#write([entry]);
      else log.warn("Could not create the views of the run's items", { cause: messageOf(error) });
    }
    for (const { done } of batch) done();
  }
}
