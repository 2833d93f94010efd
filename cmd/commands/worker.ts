import type { Registration } from "../../cluster/cluster.ts";
import { startApi } from "../../master/api/server.ts";
import { InputError } from "../../spider/input-error.ts";
import { openBlobs } from "../../storage/blobs/open.ts";
import { usableConfig } from "../configured.ts";
import { Backing } from "../node/backing.ts";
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
import { startWorkerRole } from "../node/worker-role.ts";
import { stopSignal } from "../signals.ts";

export function worker(flags: NodeFlags & { label?: string[] }): Promise<void> {
  const stop = stopSignal();
  return closing(async (defer) => {
    const config = await usableConfig(flags.config ?? defaultConfig(), { tasks: false });
    const labels = { ...config.worker.labels, ...Object.fromEntries((flags.label ?? []).map(parseLabel)) };
    const listeners = listenersOf(flags, config.worker, { http: ":8080", grpc: ":9090" });
    const id = idOf(flags, config.worker, listeners);
    const log = nodeLog(flags, config, { worker: id });
    const backing = new Backing(config, config.worker, "GRPCServer", log);
    const { cluster } = backing;
    defer(() => cluster.close());
    const blobs = config.blobs && openBlobs(config.blobs);
    defer(() => blobs?.close());

    let registration: Registration | undefined;
    const ready = async (): Promise<string | null> =>
      stop.aborted
        ? "the worker is draining"
        : ((await backing.notReady()) ?? (registration?.live ? null : "not registered in etcd"));
    const probes = await startApi({ ...listeners, calls: null, tls: config.tls, ready, log });
    defer(() => probes.close());
    log.info("Listening", { http: probes.httpAddress, grpc: probes.grpcAddress });

    const heartbeat = await backing.connect(`worker/${id}`, defer, stop);
    if (!heartbeat) return;
    const info = nodeInfo(id, heartbeat.processId, probes, flags.podip);
    registration = await startWorkerRole({ config, info, labels, cluster, blobs, store: backing.store(), log }, defer);
    await serveUntil(stop, registration);
    log.info("Draining");
  });
}

function parseLabel(text: string): [string, string] {
  const cut = text.indexOf("=");
  if (cut < 1) throw new InputError(`--label: "${text}" is not of the form key=value`);
  return [text.slice(0, cut).trim(), text.slice(cut + 1).trim()];
}
