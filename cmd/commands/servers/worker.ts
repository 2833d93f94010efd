import type { Registration } from "../../../cluster/cluster.ts";
import { startApi } from "../../../master/api/server.ts";
import { parseLabels } from "../../arguments/labels.ts";
import { setUpClusterNode } from "../../node/cluster-node.ts";
import { closing, type NodeFlags, nodeInfo, serveUntil, nodeTools } from "../../node/node.ts";
import { startWorkerRole } from "../../node/worker-role.ts";
import { stopSignal } from "../../signals.ts";

export function worker(flags: NodeFlags & { label?: string[] }): Promise<void> {
  const stop = stopSignal();
  return closing(async (defer) => {
    const given = parseLabels("--label", flags.label ?? []);
    const { id, config, listeners, backends, cluster, blobs, metrics, log } = await setUpClusterNode(
      "worker",
      flags,
      defer,
    );
    const labels = { ...config.worker.labels, ...given };

    let registration: Registration | undefined;
    const ready = async (): Promise<string | null> =>
      stop.aborted
        ? "the worker is draining"
        : ((await backends.notReady()) ?? (registration?.live ? null : "not registered in etcd"));
    const probes = await startApi({
      ...listeners,
      calls: null,
      tls: config.tls,
      ready,
      metrics: metrics.forApi(ready),
      log,
    });
    defer(() => probes.close());
    log.info("Listening", { http: probes.httpAddress, grpc: probes.grpcAddress });

    const heartbeat = await backends.connect(`worker/${id}`, defer, stop);
    if (!heartbeat) return;
    const info = nodeInfo(id, heartbeat.processId, probes, flags.podip);
    const [store, tools] = [backends.store(), nodeTools(config, log, defer)];
    registration = await startWorkerRole({ config, info, labels, cluster, blobs, store, tools, metrics, log }, defer);
    await serveUntil(stop, registration);
    log.info("Draining");
  });
}
