import type { Cluster, ClusterView, Term } from "../../cluster/cluster.ts";
import { ViewQueue } from "../../engine/crawl/view-queue.ts";
import { Dispatcher } from "../../engine/delivery/dispatcher.ts";
import type { SinkDependencies } from "../../engine/delivery/sink-connection.ts";
import type { IntakeDependencies } from "../../engine/intake/feed.ts";
import type { Blobs } from "../../engine/ports/blobs.ts";
import { messageOf, withFields } from "../../engine/log.ts";
import type { Store } from "../../engine/ports/store.ts";
import { DEFAULT_TENANT } from "../../engine/ports/tenancy.ts";
import { DeposedError } from "../../engine/ports/errors.ts";
import type { Previews } from "../../engine/preview/previews.ts";
import { Alarm } from "../../engine/timers.ts";
import { type BootOptions, startBootTasks } from "./boot-tasks.ts";
import { feed } from "./feeder.ts";
import { attend } from "./duties.ts";
import { mender } from "./mender.ts";
import { type Notifier, notify } from "./notifier.ts";
import type { Demand, Strategy } from "./placement.ts";
import { packer, pruner, purgeTenants, tidy } from "./cleanup.ts";
import { Reconciler } from "./reconciler.ts";
import { scheduler } from "./scheduler.ts";

export interface LeaderOptions extends BootOptions {
  store: Store;
  cluster: Cluster;
  strategy: Strategy;
  notifier: Notifier;
  sinkDependencies: SinkDependencies;
  intakeDependencies: IntakeDependencies;
  blobs: Blobs | null;
  previews: Previews;
}

/** The leader polls, since nothing tells it of a run that was started through another master. */
const ROUND_MS = 250;
const REST_MS_PER_RUN = 0.5;
const VIEW_MS = 2000;
const MAX_SINK_PAUSE_MS = 30_000;
/** A leader that cannot do its work for this long lets another master try. */
const RESIGN_AFTER_MS = 15_000;

/** The duties of whichever master is elected. */
export class Leader {
  readonly #options: LeaderOptions;
  readonly #alarm = new Alarm();
  /** The current term, from when it has raised the epoch until it stops leading. */
  #term: Term | null = null;
  #reconciler: Reconciler | undefined;
  /** A round takes longer the more runs there are, so one that is asked for waits in proportion. */
  #restUntil = 0;

  constructor(options: LeaderOptions) {
    this.#options = options;
  }

  get leads(): boolean {
    return this.#term !== null && !this.#term.signal.aborted;
  }

  /** Null until a term's first round. */
  get demands(): Demand[] | null {
    return this.#reconciler?.demands ?? null;
  }

  wake(): void {
    this.#alarm.ringWithin(this.#restUntil - performance.now());
  }

  async lead(term: Term): Promise<void> {
    const { cluster, log } = this.#options;
    const over = new AbortController();
    let view: { value: ClusterView; at: number } | null = null;
    let changedAt = 0;
    const onChange = (): void => {
      changedAt = performance.now();
      this.wake();
    };
    cluster.watch(onChange, over.signal);
    term.signal.addEventListener("abort", onChange);

    let reconciler: Reconciler | undefined;
    let failingSince = 0;
    for (; !term.signal.aborted; await this.#alarm.sleep(ROUND_MS)) {
      const now = performance.now();
      try {
        reconciler ??= await this.#startTerm(term, over.signal);
        this.#reconciler = reconciler;
        if (!view || view.at <= changedAt || now - view.at > VIEW_MS) view = { at: now, value: await cluster.view() };
        if (await reconciler.reconcile(view.value)) view = null;
        this.#restUntil = performance.now() + Math.min((reconciler.demands?.length ?? 0) * REST_MS_PER_RUN, ROUND_MS);
        failingSince = 0;
      } catch (error) {
        if (!failingSince) log.warn("The leader cannot do its work", { cause: messageOf(error) });
        failingSince ||= now;
        view = null;
        if (error instanceof DeposedError || now - failingSince > RESIGN_AFTER_MS) break;
      }
    }
    if (this.#term === term) [this.#term, this.#reconciler] = [null, undefined];
    over.abort();
  }

  async #startTerm(term: Term, over: AbortSignal): Promise<Reconciler> {
    const { strategy, notifier, log } = this.#options;
    const { leadership } = this.#options.store;
    // Confirming between the two keeps a master that froze after its election from raising the epoch over its successor.
    const epoch = await leadership.epoch();
    await term.confirm();
    const store = await leadership.raise(epoch);
    if (!store) throw new Error("another master raised the epoch at the same time");
    this.#term = term;
    log.info("Leading", { epoch: epoch + 1 });
    await startBootTasks(store, { ...this.#options, log: withFields(log, { tenant: DEFAULT_TENANT }) });
    void notify(store, notifier, over);
    void feed(store, this.#options.intakeDependencies, over);
    void new Dispatcher({
      store,
      sinkDependencies: this.#options.sinkDependencies,
      log,
      maxPauseMs: MAX_SINK_PAUSE_MS,
    }).run(over);
    void tidy(store, log, over);
    const { blobs } = this.#options;
    const views = new ViewQueue(store, log, over);
    const starting = { ...this.#options, views, vault: notifier.vault, wake: () => this.wake() };
    const runners = [
      scheduler(store, starting),
      mender(store, starting, over),
      pruner(store, blobs, log, over),
      packer(store, over),
    ];
    void attend(store, runners, log, over);
    void views.catchUp();
    void purgeTenants(store, blobs, log, over);
    return new Reconciler({ store, term, strategy, views, log, wake: () => this.wake() });
  }
}
