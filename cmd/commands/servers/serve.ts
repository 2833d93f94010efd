import { inProcessCluster } from "../../../cluster/in-process.ts";
import { localBlobs } from "../../../connectors/blobs/open.ts";
import { messageOf } from "../../../engine/log.ts";
import { InputError } from "../../../spider/input-error.ts";
import { lockInFolder, openDataFolder } from "../../../storage/data-folder.ts";
import { usableConfig } from "../../arguments/configured.ts";
import { NodeMetrics } from "../../metrics/node.ts";
import { startMasterRole } from "../../node/master-role.ts";
import {
  closing,
  listenersOf,
  type NodeFlags,
  nodeInfo,
  nodeLog,
  nodeTools,
  SERVE,
  serveUntil,
  startSoleProcess,
} from "../../node/node.ts";
import { startWorkerRole } from "../../node/worker-role.ts";
import { stopSignal } from "../../signals.ts";

/** The same master and worker as on a cluster, in one process, on the embedded store. */
export function serve(flags: NodeFlags & { data: string }): Promise<void> {
  const stop = stopSignal();
  return closing(async (defer) => {
    const config = await usableConfig(flags.config);
    const listeners = listenersOf(flags, config.master, { http: "127.0.0.1:8081", grpc: "127.0.0.1:9091" });
    const log = nodeLog(flags, config, { master: SERVE.id });
    if (config.mysql)
      log.warn("serve stores to its data folder, not to the configuration's MySQL", { data: flags.data });

    const lock = lockInFolder(flags.data, SERVE.name);
    if (!lock) throw new InputError(`another \`spinneret serve\` or \`spinneret mcp\` is using ${flags.data}`);
    defer(() => lock.release());
    const metrics = new NodeMetrics(config.metrics);
    const store = await openDataFolder(flags.data, { create: true, timer: metrics.timeStore, vault: config.vault });
    defer(() => store.close());
    const processId = await startSoleProcess(store, log, stop, defer);
    const cluster = inProcessCluster();
    defer(() => cluster.close());
    const blobs = localBlobs(flags.data, config.blobs);
    defer(() => blobs.close());

    const notReady = (): Promise<string | null> => store.leadership.epoch().then(() => null, messageOf);
    const tools = nodeTools(config, log, defer);
    const role = await startMasterRole(
      {
        config,
        listeners,
        cluster,
        blobs,
        store: () => store,
        notReady,
        shutdownDelayMs: 0,
        storeOption: ["--data", flags.data],
        tools,
        metrics,
        log,
      },
      defer,
    );
    const info = nodeInfo(SERVE.id, processId, role);
    const own = { tools, metrics, log: nodeLog(flags, config, { worker: SERVE.id }) };
    const asWorker = await startWorkerRole(
      { config, info, labels: config.worker.labels, cluster, blobs, store, ...own },
      defer,
    );
    await serveUntil(stop, asWorker, role.campaign(info));
  });
}
