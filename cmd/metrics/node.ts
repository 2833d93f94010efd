// Only this folder knows prom-client, and only nodes load it.
import { totalmem } from "node:os";
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { ApiMetrics } from "../../master/api/metrics.ts";
import { STORE_OPERATIONS, type StoreTimer } from "../../storage/sql/timed.ts";
import type { Config } from "../config/config.ts";
import { sampled } from "./sampled.ts";

/** Gauges that are named like counters, which promtool refuses. Each is the sum of one that stays. */
const MISNAMED = ["nodejs_active_handles_total", "nodejs_active_requests_total", "nodejs_active_resources_total"];
/** The usual 10 ms would cost an idle node nearly 1% of a core. */
const LOOP_SAMPLE_MS = 100;
/** prom-client sets these to the whole time between two samples. */
const LOOP_LAGS = ["min", "max", "mean", "p50", "p90", "p99"].map((name) => `nodejs_eventloop_lag_${name}_seconds`);
const CALL_BUCKETS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10];

/** The metrics that every node has. Its roles add theirs to `registry`. */
export class NodeMetrics {
  readonly registry = new Registry();
  readonly maxTasks: number;
  readonly timeStore: StoreTimer;
  /** A worker lowers it to its own limit. */
  memoryLimitBytes = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  readonly #access: ApiMetrics["access"];

  constructor({ maxTasks, ...access }: Config["metrics"]) {
    const registers = [this.registry];
    [this.maxTasks, this.#access] = [maxTasks, access];
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: LOOP_SAMPLE_MS });
    for (const name of MISNAMED) this.registry.removeSingleMetric(name);
    for (const name of LOOP_LAGS) leaveOutInterval(this.registry.getSingleMetric(name) as Gauge);
    this.gauge("spinneret_memory_limit_bytes", "The memory that the process may use.", () => this.memoryLimitBytes);

    const seconds = new Histogram({
      name: "spinneret_store_duration_seconds",
      help: "Calls to the database, with their waits for a connection and for locks.",
      labelNames: ["operation"],
      buckets: CALL_BUCKETS,
      registers,
    });
    const errors = new Counter({
      name: "spinneret_store_errors_total",
      help: "Calls to the database that failed.",
      labelNames: ["operation"],
      registers,
    });
    for (const operation of STORE_OPERATIONS) errors.inc({ operation }, 0);
    this.timeStore = (operation, tookMs, failed) => {
      seconds.observe({ operation }, tookMs / 1000);
      if (failed) errors.inc({ operation });
    };
  }

  /** A gauge with no labels, read at each scrape. */
  gauge(name: string, help: string, read: () => number | Promise<number>): void {
    const gauge: Gauge = new Gauge({
      name,
      help,
      registers: [this.registry],
      collect: async () => gauge.set(await read()),
    });
  }

  watchDatabases(read: () => { address: string; inUse: boolean }[]): void {
    const gauge: Gauge = new Gauge({
      name: "spinneret_store_server_in_use",
      help: "1 for the server of sqlURL that this node uses, and 0 for the others.",
      labelNames: ["server"],
      registers: [this.registry],
      collect() {
        for (const { address, inUse } of read()) gauge.set({ server: address }, Number(inUse));
      },
    });
  }

  /** For the node's one server. `notReady` is what its /readyz asks. */
  forApi(notReady: () => Promise<string | null>): ApiMetrics {
    const { registry } = this;
    const isReady = sampled(async () => (await notReady()) === null);
    this.gauge("spinneret_ready", "1 while /readyz says yes.", async () => Number((await isReady()) ?? false));
    const calls = new Counter({
      name: "spinneret_api_calls_total",
      help: "Calls of the API that have ended, by gRPC's name for their status.",
      labelNames: ["protocol", "method", "status"],
      registers: [registry],
    });
    const seconds = new Histogram({
      name: "spinneret_api_call_duration_seconds",
      help: "Calls of the API, streams aside.",
      labelNames: ["method"],
      buckets: CALL_BUCKETS,
      registers: [registry],
    });
    return {
      access: this.#access,
      contentType: registry.contentType,
      scrape: () => registry.metrics(),
      called({ protocol, rpc, status, tookMs }) {
        calls.inc({ protocol, method: rpc.method.name, status });
        if (!rpc.streams) seconds.observe({ method: rpc.method.name }, tookMs / 1000);
      },
    };
  }
}

/** Makes the gauge show only how late a sample was. */
function leaveOutInterval(gauge: Gauge): void {
  const set = gauge.set.bind(gauge);
  const setLag = (_labels: object, seconds: number): void => set(Math.max(0, seconds - LOOP_SAMPLE_MS / 1000));
  Object.assign(gauge, { set: setLag });
}
