// `spinneret mcp`: the tools on stdio, over a data folder. It opens no port. Any number of these may share a folder:
// each answers its own agent from the store, and whichever holds the lock of `serve` does the runs of all.
import { hash } from "node:crypto";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { whenAborted } from "../../../cluster/waiting.ts";
import { type Log, messageOf } from "../../../engine/log.ts";
import type { Store } from "../../../engine/ports/store.ts";
import { DEFAULT_TENANT } from "../../../engine/ports/tenancy.ts";
import { sleep } from "../../../engine/timers.ts";
import { inProcessCluster } from "../../../cluster/in-process.ts";
import { localBlobs } from "../../../connectors/blobs/open.ts";
import { audited } from "../../../master/api/access/audit.ts";
import { mcpServers } from "../../../master/mcp/server.ts";
import type { Agent } from "../../../master/mcp/tool.ts";
import { loadContract } from "../../../proto/contract.ts";
import type { Call, Service } from "../../../service/call.ts";
import { PERMISSIONS } from "../../../service/permissions.ts";
import { lockInFolder, openDataFolder } from "../../../storage/data-folder.ts";
import { usableConfig } from "../../arguments/configured.ts";
import { NodeMetrics } from "../../metrics/node.ts";
import { assembleMaster } from "../../node/master-parts.ts";
import { closing, type NodeFlags, nodeInfo, nodeLog, nodeTools, SERVE, startSoleProcess } from "../../node/node.ts";
import { startWorkerRole } from "../../node/worker-role.ts";
import { stopSignal } from "../../signals.ts";

const TAKE_OVER_MS = 500;
/** A client kills a server that has not ended two seconds after its input has. */
const DRAIN_MS = 1000;
const CALLER = { tenant: DEFAULT_TENANT, role: "operator", actor: "agent" } as const;

export function mcp(flags: Pick<NodeFlags, "config" | "logLevel"> & { data?: string }): Promise<void> {
  const left = new AbortController();
  const stop = AbortSignal.any([stopSignal(), left.signal]);
  return closing(async (defer) => {
    const loaded = await usableConfig(flags.config, { tasks: false });
    const config = { ...loaded, worker: { ...loaded.worker, drainMs: DRAIN_MS } };
    const log = nodeLog(flags, config, {});
    const data = flags.data ?? defaultFolder(flags.config);
    const store = await openDataFolder(data, { create: true, vault: config.vault });
    defer(() => store.close());
    const cluster = inProcessCluster();
    defer(() => cluster.close());
    const blobs = localBlobs(data, config.blobs);
    defer(() => blobs.close());
    const node = { config, cluster, blobs, tools: nodeTools(config, log, defer), log };
    const master = assembleMaster({ ...node, store: () => store });

    const server = mcpServers(loadContract(), log)(localAgent(master.service, store, stop, log));
    server.server.onerror = (error) => log.warn("A message was not understood", { cause: messageOf(error) });
    server.server.onclose = () => left.abort();
    process.stdin.once("end", () => left.abort());
    stop.addEventListener("abort", () => void server.close());
    await server.connect(new StdioServerTransport());
    defer(() => server.close().finally(() => process.stdin.destroy()));
    log.info("Serving MCP on stdio", { data });

    const lock = await waitForLock(data, stop);
    if (!lock) return;
    defer(() => lock.release());
    const processId = await startSoleProcess(store, log, stop, defer);
    const info = nodeInfo(SERVE.id, processId, { httpAddress: ":0", grpcAddress: ":0" });
    const metrics = new NodeMetrics(config.metrics);
    await startWorkerRole({ ...node, info, labels: config.worker.labels, store, metrics }, defer);
    const leader = master.createLeader(defer);
    const registration = cluster.joinAsMaster(info, (term) => leader.lead(term));
    defer(() => registration.close());
    await whenAborted(stop);
  });
}

/**
 * Clients start their servers in any folder, often one that cannot be written. Each configuration has a folder of its
 * own, so that one agent's runs are never done under the wider `[egress] allow` of another.
 */
function defaultFolder(config: string | undefined): string {
  const name = config === undefined ? "default" : hash("sha256", resolve(config)).slice(0, 12);
  return join(homedir(), ".spinneret-mcp", name);
}

/** Null if `stop` aborts first. */
async function waitForLock(data: string, stop: AbortSignal): Promise<ReturnType<typeof lockInFolder>> {
  while (!stop.aborted) {
    const lock = lockInFolder(data, SERVE.name, 0);
    if (lock) return lock;
    // Two that ask at the same moment may both be refused.
    await sleep(TAKE_OVER_MS * (0.5 + Math.random()), stop);
  }
  return null;
}

function localAgent(service: Service, store: Store, stop: AbortSignal, log: Log): Agent {
  return {
    id: CALLER.actor,
    hasLeft: () => stop.aborted,
    send(rpc, request, signal) {
      const work = (describe?: Call["describe"]): Promise<object> =>
        service[rpc.name](request as never, { ...CALLER, agent: true, signal, describe });
      if (!PERMISSIONS[rpc.name].changes) return work();
      return audited(store.audit, { ...CALLER, address: "", rpc, request }, work, log);
    },
  };
}
