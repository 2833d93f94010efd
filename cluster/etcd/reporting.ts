import type { NodeInfo } from "../cluster.ts";
import type { Role } from "../duplicate.ts";
import { pause } from "../waiting.ts";
import type { Connection } from "./connection.ts";
import { encode, holds, keys, put } from "./keys.ts";
import type { Tenure } from "./membership.ts";

export interface Reporter {
  info: NodeInfo;
  reportIntervalMs: number;
  load: () => object;
}

/** Writes a node's load for as long as its tenure lasts. */
export async function keepReporting(etcd: Connection, role: Role, node: Reporter, tenure: Tenure): Promise<void> {
  const { info, reportIntervalMs, load } = node;
  const compare = [holds(keys.node(role, info.id), encode(info))];
  while (!tenure.signal.aborted) {
    try {
      await etcd.txn({ compare, success: [put(keys.load(role, info.id), encode(load()), tenure.lease.id)] });
    } catch (error) {
      etcd.report(error);
    }
    await pause(reportIntervalMs, tenure.signal);
  }
}
