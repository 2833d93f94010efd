// Invariant: a cursor moves only after the sink has answered, and a batch is noted before it is written. So whenever
// the process dies, the next one repeats at most that one batch, exactly.
import { setImmediate } from "node:timers/promises";
import { type SinkPlan, sinksOf } from "../../spider/task/sinks.ts";
import { type Log, messageOf } from "../log.ts";
import type { Store } from "../store.ts";
import { nextBatch } from "./batch.ts";
import { type Delivery, lagOf } from "./deliveries.ts";
import { Outlet, SinkError, type Ways } from "./outlet.ts";

const TURN_MS = 1000;
const FIRST_PAUSE_MS = 250;
const IDLE_MS = 30_000;

export interface FeedOptions {
  store: Store;
  ways: Ways;
  log: Log;
  /** The longest pause before a sink that is down is tried again. */
  maxPauseMs: number;
}

/** Feeds one sink of one task, a turn at a time. */
export class Feed {
  /** When its last turn ended. */
  servedAt = 0;
  /** In a row. */
  failures = 0;
  readonly #options: FeedOptions;
  #known: { version: number; plan: SinkPlan | undefined; connect: () => Outlet } | undefined;
  #outlet: Outlet | undefined;
  #retryAt = 0;
  #waitingSince: number | undefined;

  constructor(options: FeedOptions) {
    this.#options = options;
  }

  /** Whether a turn would have something to do. `hurry` sends a batch that is not full. */
  isDue(delivery: Delivery, hurry: boolean): boolean {
    // A task that has been corrected is tried at once.
    if (performance.now() < this.#retryAt) return this.#known !== undefined && !this.#knows(delivery);
    return !this.#knows(delivery) || this.#isReady(delivery, hurry);
  }

  get isIdle(): boolean {
    return this.#outlet !== undefined && performance.now() - this.servedAt > IDLE_MS;
  }

  /** Delivers for about a second, or one write. Answers whether a cursor moved, and never throws. */
  async turn(head: Delivery, hurry: boolean, stop: AbortSignal): Promise<boolean> {
    const endAt = performance.now() + TURN_MS;
    let [delivery, moved]: [Delivery | null, boolean] = [head, false];
    try {
      const plan = await this.#planFor(head);
      if (!plan) await this.#drop(head);
      while (plan && delivery && !stop.aborted && this.#knows(delivery) && this.#isReady(delivery, hurry)) {
        delivery = await this.#step(delivery, plan, stop);
        [moved, this.#waitingSince] = [true, undefined];
        if (performance.now() > endAt) break;
        // With the embedded store nothing here need wait, and the crawl on this thread must get its turn.
        await setImmediate();
      }
    } catch (error) {
      if (!stop.aborted) await this.#backOff(delivery ?? head, error);
    }
    this.servedAt = performance.now();
    return moved;
  }

  async disconnect(): Promise<void> {
    const outlet = this.#outlet;
    this.#outlet = undefined;
    await outlet?.close();
  }

  #knows({ taskVersion }: Delivery): boolean {
    return this.#known !== undefined && this.#known.version >= taskVersion;
  }

  #isReady(delivery: Delivery, hurry: boolean): boolean {
    const plan = this.#known?.plan;
    if (!plan || delivery.runIsOver || delivery.pending || delivery.resendTo > delivery.cursors.refusals) return true;
    if (lagOf(delivery) === 0) return false;
    this.#waitingSince ??= performance.now();
    return hurry || lagOf(delivery) >= plan.batchSize || performance.now() - this.#waitingSince >= plan.batchWaitMs;
  }

  /** From the task's latest version, with that version's trust, so that saving the task mends an address. */
  async #planFor(delivery: Delivery): Promise<SinkPlan | undefined> {
    const { store, ways } = this.#options;
    if (!this.#knows(delivery)) {
      await this.disconnect();
      this.#known = undefined;
      const saved = await store.tasks.get({ tenant: delivery.tenant, name: delivery.task });
      if (!saved) throw new Error("the task has been deleted");
      const { version, definition, tenant, name, trusted } = saved;
      const plan = sinksOf(definition).find((sink) => sink.name === delivery.sink);
      const connect = (): Outlet => new Outlet(plan!, { tenant, name, trusted }, ways, store.secrets);
      [this.#known, this.#retryAt] = [{ version, plan, connect }, 0];
    }
    const plan = this.#known?.plan;
    // Items must not land where dead letters are now expected.
    return plan?.selection.take === delivery.selection.take ? plan : undefined;
  }

  /** Null when this delivery is over, or must be read afresh. */
  async #step(before: Delivery, plan: SinkPlan, stop: AbortSignal): Promise<Delivery | null> {
    const { store, log } = this.#options;
    const { deliveries } = store;
    const batch = await nextBatch(store, before, plan.batchSize);
    if (!batch) {
      if (!before.runIsOver) throw new Error("the run's log is shorter than its count");
      await deliveries.close(before, { dropped: false });
      return null;
    }
    const { stretch, parcels } = batch;
    if (!parcels.length) return deliveries.advance(before, batch, { taken: [], refused: [] });
    const delivery = before.pending ? before : await deliveries.begin(before, stretch);
    if (!delivery?.pending) return null;
    const shipment = { runId: delivery.runId, name: String(delivery.batch).padStart(10, "0"), parcels };
    const receipt = await (this.#outlet ??= this.#known!.connect()).write(shipment, stop);
    const after = await deliveries.advance(delivery, batch, receipt);
    if (this.failures) log.info("A sink takes writes again", fieldsOf(delivery));
    this.failures = 0;
    const [first] = receipt.refused;
    if (first)
      log.warn("A sink refused items", { ...fieldsOf(delivery), count: receipt.refused.length, first: first.reason });
    return after;
  }

  async #drop(delivery: Delivery): Promise<void> {
    await this.#options.store.deliveries.close(delivery, { dropped: true });
    const fields = { ...fieldsOf(delivery), undelivered: lagOf(delivery) };
    this.#options.log.warn("The task no longer has a sink, so it gets no more of this run", fields);
  }

  async #backOff(delivery: Delivery, error: unknown): Promise<void> {
    const { store, log, maxPauseMs } = this.#options;
    const cause = error instanceof SinkError ? error.detail : messageOf(error);
    log[this.failures ? "debug" : "warn"]("Cannot deliver to a sink just now", { ...fieldsOf(delivery), cause });
    // The store's own errors are the operator's to read.
    const shown = error instanceof SinkError ? error.message : "the batch could not be read or noted; the log says why";
    if (shown !== delivery.error) await store.deliveries.fail(delivery, shown).catch(() => {});
    await this.disconnect();
    const pauseMs = Math.min(FIRST_PAUSE_MS * 2 ** this.failures++, maxPauseMs);
    this.#retryAt = performance.now() + pauseMs * (0.75 + Math.random() / 4);
  }
}

function fieldsOf({ tenant, task, runId, sink }: Delivery): object {
  return { tenant, task, run: runId, sink };
}
