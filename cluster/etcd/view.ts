import type { ClusterView, NodeInfo, Resource, WorkerInfo, WorkerLoad } from "../cluster.ts";
import type { Usage } from "../usage.ts";
import type { Connection } from "./connection.ts";
import type { Ballot } from "./election.ts";
import { decode, found, get, idOf, keys } from "./keys.ts";

/** Everything but the heartbeats. */
export const STATE = [keys.leader, keys.nodes("master"), keys.nodes("worker"), keys.assignments];

/** One transaction, so that all of it is of one moment. */
export async function readView(etcd: Connection): Promise<ClusterView> {
  const reply = await etcd.txn({ success: [...STATE, keys.loads("worker"), keys.loads("master")].map(get) });
  const loads = new Map(found(reply, 4).map((entry) => [idOf(entry), decode<WorkerLoad>(entry)]));
  const usage = new Map(found(reply, 5).map((entry) => [idOf(entry), decode<Usage>(entry)]));
  return {
    leader: found(reply, 0).map(decode<Ballot>)[0]?.master ?? null,
    masters: found(reply, 1).map((entry) => ({ ...decode<NodeInfo>(entry), load: usage.get(idOf(entry)) })),
    workers: found(reply, 2).map((entry) => ({ ...decode<WorkerInfo>(entry), load: loads.get(idOf(entry)) ?? null })),
    assignments: new Map(found(reply, 3).map((entry) => [idOf(entry), decode<Resource[]>(entry)])),
  };
}
