// Invariant: at most `maxTasks` tasks have series of their own, and one that is being crawled keeps them.
import { Counter, Histogram, type Registry } from "prom-client";
import type { CrawlMeter } from "../../engine/crawl/meter.ts";
import { type Labels, OTHER_TASKS, reasonLabel, statusLabel, TASK_LABELS, type TaskLabels } from "./labels.ts";

/** Long enough for any scraper to see the last counts. */
export const KEPT_MS = 15 * 60_000;
const REQUEST_BUCKETS = [0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120];

type Kind = "requests" | "bytes" | "items" | "retries" | "dead";

interface Entry {
  labels: TaskLabels;
  crawls: number;
  leftAt: number;
  series: Map<string, { metric: Counter | Histogram; labels: Labels }>;
}

/** What a worker counts for each task. */
export class CrawlMetrics {
  readonly #maxTasks: number;
  readonly #tasks = new Map<string, Entry>();
  /** Those of them that are no longer crawled, in the order in which they were left. */
  readonly #left = new Map<string, Entry>();
  readonly #others: Entry = { labels: OTHER_TASKS, crawls: 0, leftAt: 0, series: new Map() };
  readonly #counters: Record<Kind, Counter>;
  readonly #seconds: Histogram;

  constructor(registry: Registry, maxTasks: number) {
    this.#maxTasks = maxTasks;
    const shared = { registers: [registry], collect: () => this.#expire() };
    const counter = (name: string, help: string, ...more: string[]): Counter =>
      new Counter({ name, help, labelNames: [...TASK_LABELS, ...more], ...shared });
    this.#counters = {
      requests: counter("spinneret_requests_total", "Requests sent to sites.", "fetcher", "status", "reason"),
      bytes: counter("spinneret_response_bytes_total", "The bodies of responses, once decoded.", "fetcher"),
      items: counter("spinneret_items_total", "Items stored."),
      retries: counter("spinneret_retries_total", "Failed attempts that are to be made again."),
      dead: counter("spinneret_dead_letters_total", "Requests that have failed for good.", "reason"),
    };
    this.#seconds = new Histogram<string>({
      name: "spinneret_request_duration_seconds",
      help: "From the start of a request to the end of its response, or to its failure.",
      labelNames: [...TASK_LABELS, "fetcher"],
      buckets: REQUEST_BUCKETS,
      ...shared,
    });
  }

  /** The meter of one crawl, which is over when `until` aborts. */
  open({ tenant, task }: TaskLabels, until: AbortSignal): CrawlMeter {
    const entry = this.#enter({ tenant, task }, until);
    const series = (kind: string, metric: Counter | Histogram, more: Labels): Labels => {
      const key = `${kind} ${Object.values(more).join()}`;
      if (!entry.series.has(key)) entry.series.set(key, { metric, labels: { ...entry.labels, ...more } });
      return entry.series.get(key)!.labels;
    };
    const add = (kind: Kind, more: Labels, count: number): void =>
      this.#counters[kind].inc(series(kind, this.#counters[kind], more), count);
    return {
      exchanged: ({ fetcher, status, reason, tookMs, sizeBytes }) => {
        // A request that is abandoned may end after its crawl, whose series nothing would remove again.
        if (until.aborted) return;
        add("requests", { fetcher, status: statusLabel(status), reason: reasonLabel(reason) }, 1);
        add("bytes", { fetcher }, sizeBytes);
        if (reason !== "abandoned") this.#seconds.observe(series("seconds", this.#seconds, { fetcher }), tookMs / 1000);
      },
      committed({ items, retries, deadLetters }) {
        add("items", {}, items);
        add("retries", {}, retries);
        for (const { reason, count } of deadLetters) add("dead", { reason: reasonLabel(reason) }, count);
      },
    };
  }

  #enter(labels: TaskLabels, until: AbortSignal): Entry {
    const key = `${labels.tenant}/${labels.task}`;
    if (!this.#tasks.has(key) && this.#makeRoom())
      this.#tasks.set(key, { labels, crawls: 0, leftAt: 0, series: new Map() });
    const entry = this.#tasks.get(key) ?? this.#others;
    entry.crawls += 1;
    this.#left.delete(key);
    until.addEventListener("abort", () => {
      entry.crawls -= 1;
      entry.leftAt = performance.now();
      if (entry !== this.#others && entry.crawls === 0) this.#left.set(key, entry);
    });
    return entry;
  }

  #makeRoom(): boolean {
    for (const [key, entry] of this.#left) {
      if (this.#tasks.size < this.#maxTasks) break;
      this.#drop(entry, key);
    }
    return this.#tasks.size < this.#maxTasks;
  }

  #expire(): void {
    const isOld = ({ crawls, leftAt }: Entry): boolean => crawls === 0 && performance.now() - leftAt > KEPT_MS;
    for (const [key, entry] of this.#left) if (isOld(entry)) this.#drop(entry, key);
    if (isOld(this.#others)) this.#drop(this.#others);
  }

  #drop({ series }: Entry, key = ""): void {
    for (const { metric, labels } of series.values()) metric.remove(labels);
    series.clear();
    this.#tasks.delete(key);
    this.#left.delete(key);
  }
}
