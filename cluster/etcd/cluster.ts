// The cluster on etcd. Nothing connects until the first call, and closing leaves no timer or socket behind.
import { createHash } from "node:crypto";
import type { IKeyValue } from "etcd3";
import type {
  Cluster,
  Registration,
  Term,
  ClusterView,
  NodeInfo,
  Resource,
  WorkerInfo,
  WorkerLoad,
} from "../cluster.ts";
import { pause } from "../waiting.ts";
import { keepCompacting } from "./compaction.ts";
import { EtcdConnection } from "./connection.ts";
import { campaign, type Ballot } from "./election.ts";
import { follow } from "./follow.ts";
import { Loads } from "./loads.ts";
import { type MemberOptions, register, type Tenure } from "./membership.ts";
import type { EtcdOptions } from "./options.ts";
import { decode, idOf, keys } from "./keys.ts";

const STATE = [keys.leader, keys.nodes("master"), keys.nodes("worker"), keys.assignments];

export type { ClusterLog, EtcdOptions, LoadStore } from "./options.ts";

const SPACE_CHECK_MS = 1000;

export function etcdCluster(options: EtcdOptions): Cluster {
  const {
    log,
    workerTtlMs = 5000,
    masterTtlMs = 5000,
    reportIntervalMs = 2000,
    compactionIntervalMs = 60_000,
  } = options;
  const etcd = new EtcdConnection(options);
  const registrations: Registration[] = [];
  const watches = new Set<AbortController>();
  const loads = new Loads(options.loads, reportIntervalMs);
  const closed = new AbortController();

  async function keepCheckingSpace(): Promise<void> {
    for (; !closed.signal.aborted; await pause(SPACE_CHECK_MS, closed.signal))
      await etcd.checkSpace().catch((error: unknown) => etcd.report(error));
  }

  function join(member: MemberOptions): Registration {
    if (!registrations.length) void keepCheckingSpace();
    const registration = register(etcd, log, member);
    registrations.push(registration);
    return registration;
  }

  return {
    get full() {
      return etcd.full;
    },
    joinAsMaster(info, lead, load) {
      const serve = (term: Term): Promise<void> => {
        void keepCompacting(etcd, log, compactionIntervalMs, term.signal);
        return lead(term);
      };
      const candidate = { info, ttlMs: masterTtlMs, lead: serve };
      return join({
        role: "master",
        info,
        ttlMs: masterTtlMs,
        async work(tenure) {
          const reporting = load && loads.keepReporting(info.processId, load, tenure.signal);
          await Promise.all([campaign(etcd, log, candidate, tenure), reporting]);
        },
      });
    },
    joinAsWorker(info, load, onAssigned) {
      const followAssignments = assignmentFollower(etcd, info, onAssigned);
      return join({
        role: "worker",
        info,
        ttlMs: workerTtlMs,
        async work(tenure) {
          await Promise.all([followAssignments(tenure), loads.keepReporting(info.processId, load, tenure.signal)]);
        },
      });
    },
    view: () => readView(etcd, loads),
    async ping() {
      await etcd.read([keys.leader]);
    },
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
      closed.abort();
      for (const watch of watches) watch.abort();
      await Promise.all(registrations.map((registration) => registration.close()));
      etcd.close();
    },
  };
}

/** Rewriting a key with the same value keeps the fingerprint. Deleting and recreating it does not. */
function fingerprint(entries: IKeyValue[]): string {
  const hash = createHash("sha256");
  for (const { key, value, create_revision } of entries) hash.update(key).update(value).update(create_revision);
  return hash.digest("hex");
}

/**
 * Returns a function that follows the worker's assignments key during one registration. An unchanged list is not
 * reported again.
 */
function assignmentFollower(
  etcd: EtcdConnection,
  info: WorkerInfo,
  onAssigned: (resources: Resource[]) => void,
): (tenure: Tenure) => Promise<void> {
  let known: Buffer | undefined;

  function deliver([entry]: IKeyValue[]): void {
    if (!entry || known?.equals(entry.value)) return;
    known = entry.value;
    onAssigned(decode(entry));
  }

  return (tenure) => follow(etcd, [keys.assignment(info.id)], deliver, tenure.signal);
}

/** Everything except the loads is read at one revision. */
async function readView(etcd: EtcdConnection, loads: Loads): Promise<ClusterView> {
  const [ballots = [], masterKeys = [], workerKeys = [], assignments = []] = await etcd.read(STATE);
  const [masters, workers] = [masterKeys.map(decode<NodeInfo>), workerKeys.map(decode<WorkerInfo>)];
  const known = await loads.read([...masters, ...workers].map(({ processId }) => processId));
  return {
    leader: ballots.map(decode<Ballot>)[0]?.master ?? null,
    masters: masters.map((info) => ({ ...info, load: known.get(info.processId) })),
    workers: workers.map((info) => ({ ...info, load: (known.get(info.processId) as WorkerLoad | undefined) ?? null })),
    assignments: new Map(assignments.map((entry) => [idOf(entry), decode<Resource[]>(entry)])),
  };
}
