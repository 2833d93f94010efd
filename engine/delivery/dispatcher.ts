// Schedules the deliveries to all sinks. A "turn" is about a second of writing to one sink. Invariant: each sink of a
// task has one turn at a time, on its oldest open run. Tenants share no limit, so none waits for another, and failing
// sinks can take only half of a tenant's turns.
import { setMaxListeners } from "node:events";
import { messageOf } from "../log.ts";
import type { TaskRef } from "../ports/tasks.ts";
import { Alarm } from "../timers.ts";
import { type Delivery, hasRepeats, isOnHold, lagOf } from "../ports/deliveries.ts";
import { SinkFeed, type FeedOptions } from "./sink-feed.ts";

const POLL_MS = 250;
/** A turn holds one batch in memory. */
const TURNS_PER_TENANT = 20;
/** How many of a tenant's sinks that keep failing one poll tries again. A success brings the next poll forward. */
const DOWN_PER_POLL = { few: 2, many: 1 };
/** From this many deliveries on, the lower of those counts holds. */
const MANY_HEADS = 200;
/** Up to this many deliveries are all read at every poll. */
const FEW_HEADS = 20;
/** More are all read at an interval of this much for each. That is when a `resend` or a corrected task shows. */
const READ_ALL_MS_EACH = 10;
const CHANGED_WITHIN_MS = 1500;

export interface DispatcherOptions extends FeedOptions {
  /** Delivers only this task's runs. Without it, all tasks are delivered. */
  task?: TaskRef;
}

/** Polls the store, and gives a turn to each sink that has records waiting. */
export class Dispatcher {
  readonly #options: DispatcherOptions;
  readonly #feeds = new Map<string, SinkFeed>();
  readonly #turns = new Map<SinkFeed, { tenant: string; failing: boolean; over: Promise<void> }>();
  /** Each sink's oldest open delivery, as last read. */
  #heads = new Map<SinkFeed, Delivery>();
  #readAllAt = 0;
  /** The tasks whose turns have ended since the last poll. */
  readonly #served: number[] = [];
  readonly #closing = new Set<Promise<void>>();
  readonly #alarm = new Alarm();
  #patienceMs: number | undefined;
  #movedAt = 0;

  constructor(options: DispatcherOptions) {
    this.#options = options;
  }

  /** Runs until `stop` aborts, or until the condition of `finish` is met. It never throws. */
  async run(stop: AbortSignal): Promise<void> {
    const over = new AbortController();
    setMaxListeners(0, over.signal);
    const end = (): void => {
      over.abort();
      this.#alarm.ringWithin(0);
    };
    stop.addEventListener("abort", end, { signal: over.signal });
    for (; !stop.aborted; await this.#alarm.sleep(POLL_MS)) {
      const patienceMs = this.#patienceMs;
      const isAllDelivered = await this.#poll(patienceMs !== undefined, over.signal).catch((error: unknown) =>
        this.#options.log.debug("Cannot look for deliveries just now", { cause: messageOf(error) }),
      );
      if (patienceMs !== undefined && (isAllDelivered || performance.now() - this.#movedAt >= patienceMs)) break;
    }
    end();
    await Promise.all([...this.#turns.values()].map((turn) => turn.over));
    await Promise.all([...this.#closing, ...[...this.#feeds.values()].map((feed) => feed.disconnect())]);
  }

  /** Makes `run` return once everything is delivered, or once no sink has taken a batch for `patienceMs`. */
  finish(patienceMs: number): void {
    [this.#patienceMs, this.#movedAt] = [patienceMs, performance.now()];
    this.#alarm.ringWithin(0);
  }

  /** Starts the turns that are due. Returns whether the sinks have everything that can be sent to them. */
  async #poll(hurry: boolean, stop: AbortSignal): Promise<boolean> {
    // Before the list is read, since it may show a delivery as it was before a turn that ends meanwhile.
    const busy = new Set(this.#turns.keys());
    const fresh = await this.#readHeads(hurry);
    const heads = this.#heads;
    for (const [key, feed] of this.#feeds) {
      if (busy.has(feed) || (heads.has(feed) && !feed.isIdle)) continue;
      if (!heads.has(feed)) this.#feeds.delete(key);
      const closing: Promise<void> = feed.disconnect().then(() => void this.#closing.delete(closing));
      this.#closing.add(closing);
    }
    for (const [feed, head] of this.#due(fresh, hurry))
      if (!stop.aborted && !busy.has(feed) && this.#hasRoom(head.tenant, feed)) this.#start(feed, head, hurry, stop);
    return !this.#turns.size && [...heads].every(([feed, head]) => feed.isStranded(head) || isCaughtUp(head));
  }

  /**
   * Brings `#heads` up to date, and returns those that it has read. Of many, that is only those whose run has changed,
   * whose turn has ended or is due, and all of them now and then.
   */
  async #readHeads(hurry: boolean): Promise<Map<SinkFeed, Delivery>> {
    const { store, task } = this.#options;
    const byFeed = (heads: Delivery[]): Map<SinkFeed, Delivery> =>
      new Map(heads.map((head) => [this.#feedOf(head), head]));
    const now = performance.now();
    const served = this.#served.splice(0);
    if (task || this.#heads.size <= FEW_HEADS || now - this.#readAllAt >= this.#heads.size * READ_ALL_MS_EACH) {
      this.#heads = byFeed(await store.deliveries.heads(task));
      this.#readAllAt = now;
      return this.#heads;
    }
    const due = this.#due(this.#heads, hurry).map(([, { taskId }]) => taskId);
    const { taskIds, heads } = await store.deliveries.someHeads([...served, ...due], CHANGED_WITHIN_MS);
    const [read, fresh] = [new Set(taskIds), byFeed(heads)];
    if (read.size) for (const [feed, { taskId }] of this.#heads) if (read.has(taskId)) this.#heads.delete(feed);
    for (const [feed, head] of fresh) this.#heads.set(feed, head);
    return fresh;
  }

  /** Those that may have a turn now, the longest unserved first. */
  #due(heads: Map<SinkFeed, Delivery>, hurry: boolean): [SinkFeed, Delivery][] {
    const due: [SinkFeed, Delivery][] = [];
    for (const [feed, head] of heads) if (!this.#turns.has(feed) && feed.isDue(head, hurry)) due.push([feed, head]);
    const counts = new Map<string, number>();
    const mostDown = this.#heads.size < MANY_HEADS ? DOWN_PER_POLL.few : DOWN_PER_POLL.many;
    return due
      .sort(([a], [b]) => a.servedAt - b.servedAt)
      .filter(([feed, head]) => {
        const kind = feed.isDown(head) ? "down" : feed.failures ? "failing" : "working";
        const count = (counts.get(`${kind} ${head.tenant}`) ?? 0) + 1;
        counts.set(`${kind} ${head.tenant}`, count);
        return count <= (kind === "down" ? mostDown : TURNS_PER_TENANT);
      });
  }

  #feedOf({ taskId, sink }: Delivery): SinkFeed {
    const key = `${taskId}/${sink}`;
    const feed = this.#feeds.get(key) ?? new SinkFeed(this.#options);
    this.#feeds.set(key, feed);
    return feed;
  }

  #hasRoom(tenant: string, feed: SinkFeed): boolean {
    const own = [...this.#turns.values()].filter((turn) => turn.tenant === tenant);
    const failing = own.filter((turn) => turn.failing).length;
    return own.length < TURNS_PER_TENANT && (!feed.failures || failing < TURNS_PER_TENANT / 2);
  }

  #start(feed: SinkFeed, head: Delivery, hurry: boolean, stop: AbortSignal): void {
    const over = feed.turn(head, hurry, stop).then((moved) => {
      this.#turns.delete(feed);
      this.#served.push(head.taskId);
      if (!moved) return;
      this.#movedAt = performance.now();
      this.#alarm.ringWithin(10);
    });
    this.#turns.set(feed, { tenant: head.tenant, failing: feed.failures > 0, over });
  }
}

/** A finished run is never "caught up": its delivery still has to be closed, which takes it off the list. */
function isCaughtUp(delivery: Delivery): boolean {
  return !delivery.runIsOver && !hasRepeats(delivery) && (lagOf(delivery) === 0 || isOnHold(delivery));
}
