// The cluster on etcd. Nothing connects until the first call, and closing leaves no timer or socket behind.
import { createHash } from "node:crypto";
import type { IKeyValue } from "etcd3";
import type { Cluster, Registration } from "../cluster.ts";
import { Connection } from "./connection.ts";
import { campaign } from "./election.ts";
import { follow } from "./follow.ts";
import { type Member, register } from "./membership.ts";
import type { EtcdOptions } from "./options.ts";
import { keepReporting } from "./reporting.ts";
import { readView, STATE } from "./view.ts";
import { workerDuties } from "./worker.ts";

export type { ClusterLog, EtcdOptions } from "./options.ts";

export function etcdCluster(options: EtcdOptions): Cluster {
  const { log, workerTtlMs = 5000, masterTtlMs = 5000, reportIntervalMs = 2000 } = options;
  const etcd = new Connection(options);
  const registrations: Registration[] = [];
  const watches = new Set<AbortController>();

  function join(member: Member): Registration {
    const registration = register(etcd, log, member);
    registrations.push(registration);
    return registration;
  }

  return {
    joinAsMaster(info, lead, load) {
      const candidate = { info, ttlMs: masterTtlMs, lead };
      return join({
        role: "master",
        info,
        ttlMs: masterTtlMs,
        async work(tenure) {
          const reporting = load && keepReporting(etcd, "master", { info, reportIntervalMs, load }, tenure);
          await Promise.all([campaign(etcd, log, candidate, tenure), reporting]);
        },
      });
    },
    joinAsWorker(info, load, onAssigned) {
      const work = workerDuties(etcd, { info, reportIntervalMs, load, onAssigned });
      return join({ role: "worker", info, ttlMs: workerTtlMs, work });
    },
    view: () => readView(etcd),
    watch(onChange, until) {
      if (until.aborted) return;
      const watch = new AbortController();
      until.addEventListener("abort", () => watch.abort(), { signal: watch.signal });
      watches.add(watch);
      let known: string | undefined;
      const compare = (entries: IKeyValue[]): void => {
        const present = fingerprint(entries);
        if (present === known) return;
        known = present;
        onChange();
      };
      void follow(etcd, STATE, compare, watch.signal).then(() => watches.delete(watch));
    },
    async close() {
      for (const watch of watches) watch.abort();
      await Promise.all(registrations.map((registration) => registration.close()));
      etcd.close();
    },
  };
}

/** Writing what is there already is no change, but a key that went and came back is. */
function fingerprint(entries: IKeyValue[]): string {
  const hash = createHash("sha256");
  for (const { key, value, create_revision } of entries) hash.update(key).update(value).update(create_revision);
  return hash.digest("hex");
}
