import { openBlobs } from "../../storage/blobs/open.ts";
import { usableConfig } from "../configured.ts";
import { Backing } from "../node/backing.ts";
import { startMasterRole } from "../node/master-role.ts";
import {
  closing,
  defaultConfig,
  idOf,
  listenersOf,
  type NodeFlags,
  nodeInfo,
  nodeLog,
  serveUntil,
} from "../node/node.ts";
import { stopSignal } from "../signals.ts";

export function master(flags: NodeFlags): Promise<void> {
  const stop = stopSignal();
  return closing(async (defer) => {
    const config = await usableConfig(flags.config ?? defaultConfig());
    const listeners = listenersOf(flags, config.master, { http: ":8081", grpc: ":9091" });
    const id = idOf(flags, config.master, listeners);
    const log = nodeLog(flags, config, { master: id });
    const backing = new Backing(config, config.master, "MasterServer", log);
    const { cluster } = backing;
    defer(() => cluster.close());
    const blobs = config.blobs && openBlobs(config.blobs);
    defer(() => blobs?.close());

    const options = {
      config,
      listeners,
      cluster,
      blobs,
      store: () => backing.store(),
      notReady: () => backing.notReady(),
      log,
    };
    const role = await startMasterRole(options, defer);
    const heartbeat = await backing.connect(`master/${id}`, defer, stop);
    if (heartbeat) await serveUntil(stop, role.campaign(nodeInfo(id, heartbeat.processId, role, flags.podip)));
  });
}
