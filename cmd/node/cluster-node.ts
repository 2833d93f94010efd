// What a master and a worker both open before they listen: the configuration, etcd, MySQL and the blob store.
import { existsSync } from "node:fs";
import { type Cluster, FULL_REMEDY } from "../../cluster/cluster.ts";
import type { Blobs } from "../../engine/ports/blobs.ts";
import { type Log, messageOf } from "../../engine/log.ts";
import { openBlobs } from "../../connectors/blobs/open.ts";
import type { Config, NodeConfig } from "../config/config.ts";
import { NodeMetrics } from "../metrics/node.ts";
import { usableConfig } from "../arguments/configured.ts";
import { type Defer, idOf, type Listeners, listenersOf, type NodeFlags, nodeLog } from "./node.ts";
import { etcdCluster, type LoadStore } from "../../cluster/etcd/cluster.ts";
import { type Heartbeat, startHeartbeat } from "../../engine/crawl/heartbeat.ts";
import type { Store } from "../../engine/ports/store.ts";
import { StoreError } from "../../engine/ports/errors.ts";
import { sleep, unlessAborted } from "../../engine/timers.ts";
import { InputError } from "../../spider/input-error.ts";
import { addressOf, serversOf } from "../../spider/task/outputs/mysql-url.ts";
import { type MysqlDatabase, type MysqlOptions, openMysql } from "../../storage/sql/mysql.ts";
import { type StoreTimer, timed } from "../../storage/sql/timed.ts";
import { openStore } from "../../storage/store.ts";

const RETRY_MS = 1000;
/** A little over the time that a call to etcd gets by default. */
const READY_MS = 2500;
const TRIES_PER_LOG = 15;
/** Workers' loads are stored as marks that belong to no tenant. */
const LOADS_OWNER = "";
const LOAD_KEPT_MS = 60_000;

/** A node's connections to etcd and MySQL, and whether they work. */
class Backends {
  readonly cluster: Cluster;
  readonly #mysql: MysqlOptions;
  readonly #vault: Config["vault"];
  readonly #timer: StoreTimer;
  readonly #log: Log;
  #checking: Promise<string | null> | undefined;
  #database: MysqlDatabase | null = null;
  #store: Store | null = null;
  #trouble = "MySQL has not been reached yet";

  constructor(config: Config, node: NodeConfig, table: string, timer: StoreTimer, log: Log) {
    const where = config.path ?? "a configuration (--config)";
    if (!config.mysql)
      throw new InputError(`${where} must name MySQL in [storage] sqlURL; \`spinneret serve\` needs no servers`);
    if (!node.etcd.endpoints.length) throw new InputError(`${where} must name etcd in [${table}] RegistryAddress`);
    this.#mysql = config.mysql;
    this.#vault = config.vault;
    this.#timer = timer;
    this.#log = log;
    this.cluster = etcdCluster({ ...node.etcd, loads: loadsIn(() => this.store()), log });
  }

  store(): Store {
    if (!this.#store) throw new StoreError(this.#trouble, { transient: true });
    return this.#store;
  }

  /** Each server that `sqlURL` names, and whether this node uses it just now. */
  databases(): { address: string; inUse: boolean }[] {
    const inUse = this.#database?.serverInUse();
    return serversOf(this.#mysql)
      .map(addressOf)
      .map((address) => ({ address, inUse: address === inUse }));
  }

  /** Why the node is not ready, or null. Only one check runs at a time, so checks do not pile up on a frozen server. */
  async notReady(): Promise<string | null> {
    if (this.cluster.full) return `etcd is full: ${FULL_REMEDY}`;
    this.#checking ??= this.#check().finally(() => (this.#checking = undefined));
    const trouble = await unlessAborted(this.#checking, AbortSignal.timeout(READY_MS));
    return trouble === "aborted" ? "MySQL does not answer" : trouble;
  }

  async #check(): Promise<string | null> {
    try {
      await Promise.all([this.store().leadership.epoch(), this.cluster.ping()]);
      return null;
    } catch (error) {
      return messageOf(error);
    }
  }

  /** Keeps trying until the store is open and the process is registered in it. Null if `stop` comes first. */
  async connect(name: string, defer: Defer, stop: AbortSignal): Promise<Heartbeat | null> {
    defer(() => this.#store?.close());
    for (let tries = 0; !stop.aborted; tries += 1) {
      try {
        this.#store ??= await this.#openStore();
        const heartbeat = await startHeartbeat(this.#store.processes, name, this.#log);
        defer(() => heartbeat.stop());
        return heartbeat;
      } catch (error) {
        if (!(error instanceof StoreError && error.transient)) throw error;
        this.#trouble = error.message;
        if (tries % TRIES_PER_LOG !== 0) await sleep(RETRY_MS, stop);
        else {
          this.#log.warn("Waiting for MySQL", { cause: error.message });
          // etcd may be away too, and the operator should hear of both at once.
          await this.cluster.ping().catch((cause) => this.#log.warn("Waiting for etcd", { cause: messageOf(cause) }));
        }
      }
    }
    return null;
  }

  async #openStore(): Promise<Store> {
    this.#database = await openMysql(this.#mysql, this.#log);
    return reportingFullEtcd(await openStore(timed(this.#database, this.#timer), this.#vault), this.cluster);
  }
}

function loadsIn(store: () => Store): LoadStore {
  return {
    write: async (processId, load) => store().marks.replace(LOADS_OWNER, processId, JSON.stringify(load), LOAD_KEPT_MS),
    async read(processIds) {
      const marks = await store().marks.getMany(LOADS_OWNER, processIds);
      return new Map([...marks].map(([processId, text]) => [processId, JSON.parse(text)]));
    },
  };
}

/** Reports a full etcd as the cause when a run waits for seeds or a worker. The store alone cannot know that. */
function reportingFullEtcd(store: Store, cluster: Cluster): Store {
  const waitingFor: Store["runs"]["waitingFor"] = async (run) => {
    const wait = await store.runs.waitingFor(run);
    const needsLeader = !run.local && (wait?.reason === "worker" || wait?.reason === "seeds");
    return cluster.full && needsLeader ? { reason: "etcd_full" } : wait;
  };
  return { ...store, runs: { ...store.runs, waitingFor } };
}

const ROLES = {
  master: { table: "MasterServer", http: ":8081", grpc: ":9091", tasks: true },
  worker: { table: "GRPCServer", http: ":8080", grpc: ":9090", tasks: false },
};

export interface ClusterNode {
  id: string;
  config: Config;
  listeners: Listeners;
  backends: Backends;
  cluster: Cluster;
  blobs: Blobs | null;
  metrics: NodeMetrics;
  log: Log;
}

export async function setUpClusterNode(role: keyof typeof ROLES, flags: NodeFlags, defer: Defer): Promise<ClusterNode> {
  const { table, tasks, ...addresses } = ROLES[role];
  // A cluster node needs a configuration, so it also looks in the working folder.
  const config = await usableConfig(flags.config ?? (existsSync("config.toml") ? "config.toml" : undefined), { tasks });
  const listeners = listenersOf(flags, config[role], addresses);
  const id = idOf(flags, config[role], listeners);
  const log = nodeLog(flags, config, { [role]: id });
  const metrics = new NodeMetrics(config.metrics);
  const backends = new Backends(config, config[role], table, metrics.timeStore, log);
  const { cluster } = backends;
  defer(() => cluster.close());
  metrics.gauge("spinneret_etcd_full", "1 while etcd is out of space and refuses writes.", () => Number(cluster.full));
  metrics.watchDatabases(() => backends.databases());
  const blobs = config.blobs && openBlobs(config.blobs);
  defer(() => blobs?.close());
  return { id, config, listeners, backends, cluster, blobs, metrics, log };
}
