import type { WorkerLoad } from "../../cluster/cluster.ts";
import type { NodeMetrics } from "./node.ts";

/** The gauges of a worker: what its heartbeat reports. */
export function addWorkerMetrics(metrics: NodeMetrics, load: () => WorkerLoad, limitBytes: number): void {
  metrics.memoryLimitBytes = limitBytes;
  metrics.gauge("spinneret_requests_in_hand", "Requests claimed and not yet settled.", () => load().requestsInFlight);
  metrics.gauge("spinneret_browsers", "Browsers that are open, idle or not.", () => load().browsers);
  metrics.gauge("spinneret_tabs", "Tabs that are open, idle or not.", () => load().tabs);
  metrics.gauge("spinneret_throttled", "1 while high memory keeps it from claiming.", () => Number(load().throttled));
}
