import type { Cluster, NodeInfo, Registration } from "../../cluster/cluster.ts";
import { createHttpFetcher } from "../../engine/http/fetcher.ts";
import type { Log } from "../../engine/log.ts";
import { ReadingThreads } from "../../engine/read/threads.ts";
import type { Store } from "../../engine/store.ts";
import type { Equipment } from "../../engine/visitor.ts";
import type { Task } from "../../spider/task/task.ts";
import { Worker } from "../../worker/worker.ts";
import type { Config } from "../config/config.ts";
import { checkRunnable } from "../program.ts";
import type { Defer } from "./node.ts";

export interface WorkerRoleOptions {
  config: Config;
  info: NodeInfo;
  labels: Record<string, string>;
  cluster: Cluster;
  store: Store;
  log: Log;
}

export function startWorkerRole(
  { config, info, labels, cluster, store, log }: WorkerRoleOptions,
  defer: Defer,
): Registration {
  const threads = ReadingThreads.start();
  defer(() => threads.close());
  const fetcher = createHttpFetcher();
  defer(() => fetcher.close?.());
  const equip = (task: Task, until: AbortSignal): Equipment => {
    checkRunnable({ task, origin: task.name, functions: {}, module: null, plugins: {} });
    return { task, fetcher, read: threads.readerFor({ task, module: null }, until), warm: threads.warm, hooks: [] };
  };

  const { capacity, maxRequests, memoryLimitBytes, drainMs } = config.worker;
  const worker = new Worker({
    store,
    processId: info.processId,
    equip,
    capMs: config.capMs,
    maxRequests,
    memoryLimitBytes,
    drainMs,
    log,
  });
  const registration = cluster.joinAsWorker(
    { ...info, labels, capacity },
    () => worker.load(),
    (resources) => worker.assign(resources),
  );
  // It leaves the cluster while it drains, so that its runs move at once.
  defer(() => Promise.all([registration.close(), worker.drain()]));
  return registration;
}
