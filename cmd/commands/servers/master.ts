import { encryptStored } from "../../../service/encrypt-stored.ts";
import { startMasterRole } from "../../node/master-role.ts";
import { setUpClusterNode } from "../../node/cluster-node.ts";
import { closing, type NodeFlags, nodeInfo, serveUntil, nodeTools } from "../../node/node.ts";
import { stopSignal } from "../../signals.ts";

export function master(flags: NodeFlags): Promise<void> {
  const stop = stopSignal();
  return closing(async (defer) => {
    const { id, backends, ...member } = await setUpClusterNode("master", flags, defer);
    const tools = nodeTools(member.config, member.log, defer);
    const options = { ...member, tools, store: () => backends.store(), notReady: () => backends.notReady() };
    const databaseServer = (): string | undefined => backends.databases().find(({ inUse }) => inUse)?.address;
    const role = await startMasterRole(
      { ...options, databaseServer, shutdownDelayMs: 1000, storeOption: ["--config", flags.config ?? "config.toml"] },
      defer,
    );
    const heartbeat = await backends.connect(`master/${id}`, defer, stop);
    if (!heartbeat) return;
    // In the background, since old ledgers may be large.
    void encryptStored(backends.store(), member.log, stop);
    await serveUntil(stop, role.campaign(nodeInfo(id, heartbeat.processId, role, flags.podip)));
  });
}
