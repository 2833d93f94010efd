// A node in a process of its own, to be killed or suspended: node.mjs ROLE ID OPTIONS. It prints what befalls it.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { etcdCluster } from "../../dist/cluster/etcd/cluster.js";

const [role, id, options] = process.argv.slice(2);
const say = (message) => console.log(message);
const loads = { write: async () => {}, read: async () => new Map() };
const cluster = etcdCluster({ ...JSON.parse(options), loads, log: { debug: say, info: say, warn: say, error: say } });
const info = { id, processId: randomUUID(), grpcAddress: "127.0.0.1:7001", httpAddress: "", startedAt: 1 };

async function lead(term) {
  const write = () =>
    term.assign(new Map([["stale", []]])).then(
      () => say("wrote"),
      () => say("write refused"),
    );
  process.once("SIGCONT", () => void write());
  say("leading");
  await once(term.signal, "abort");
}

const load = () => ({ cpu: 0, memoryBytes: 0, requestsInFlight: 0, throttled: false, at: 1 });
const registration =
  role === "master"
    ? cluster.joinAsMaster(info, lead)
    : cluster.joinAsWorker({ ...info, labels: {}, capacity: 1 }, load, () => {});
registration.refused.catch((error) => {
  say(error.message);
  return cluster.close();
});
process.once("SIGTERM", () => void cluster.close());
