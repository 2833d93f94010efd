// The cluster of one process. At most one term is open at a time, and callbacks never run inside the call that
// caused them, just as on etcd.
import { isDeepStrictEqual } from "node:util";
import {
  type Cluster,
  ClusterError,
  type ClusterView,
  type NodeInfo,
  type Registration,
  type Resource,
  type Term,
  type WorkerInfo,
  type WorkerLoad,
  duplicateId,
  refusal,
  type NodeRole,
} from "./cluster.ts";
import type { ProcessUsage } from "./usage.ts";
import { pause, waitAtMost, whenAborted } from "./waiting.ts";

/** How long a master waits after a term, so that a `lead` that fails at once does not spin. */
const REST_MS = 250;
const LEAD_GRACE_MS = 1000;

export function inProcessCluster(): Cluster {
  return new InProcessCluster();
}

class InProcessCluster implements Cluster {
  readonly full = false;
  readonly #masters = new Map<string, { info: NodeInfo; load?: () => ProcessUsage }>();
  readonly #workers = new Map<string, { info: WorkerInfo; load: () => WorkerLoad }>();
  readonly #assignments = new Map<string, Resource[]>();
  readonly #watchers = new Set<() => void>();
  readonly #registrations = new Set<Registration>();
  #leader: { info: NodeInfo; signal: AbortSignal } | null = null;

  joinAsMaster(info: NodeInfo, lead: (term: Term) => Promise<void>, load?: () => ProcessUsage): Registration {
    return this.#register("master", this.#masters, { info, load }, async (left) => {
      for (await pause(0, left); !left.aborted; ) {
        if (this.#leader) await Promise.race([whenAborted(this.#leader.signal), whenAborted(left)]);
        else await this.#serveTerm(info, lead, left).then(() => pause(REST_MS, left));
      }
    });
  }

  joinAsWorker(info: WorkerInfo, load: () => WorkerLoad, onAssigned: (resources: Resource[]) => void): Registration {
    return this.#register("worker", this.#workers, { info, load }, async (left) => {
      let known: Resource[] | undefined;
      this.watch(() => {
        const resources = this.#assignments.get(info.id);
        if (!resources || isDeepStrictEqual(resources, known)) return;
        known = resources;
        onAssigned(structuredClone(resources));
      }, left);
    });
  }

  async view(): Promise<ClusterView> {
    return structuredClone({
      leader: this.#leader?.info ?? null,
      masters: byId([...this.#masters.values()].map(({ info, load }) => ({ ...info, load: load?.() }))),
      workers: byId([...this.#workers.values()].map(({ info, load }) => ({ ...info, load: load() }))),
      assignments: this.#assignments,
    });
  }

  async ping(): Promise<void> {}

  watch(onChange: () => void, until: AbortSignal): void {
    const watcher = (): void => {
      setImmediate(() => {
        if (!until.aborted && this.#watchers.has(watcher)) onChange();
      });
    };
    this.#watchers.add(watcher);
    void whenAborted(until).then(() => this.#watchers.delete(watcher));
    watcher();
  }

  async close(): Promise<void> {
    this.#watchers.clear();
    await Promise.all([...this.#registrations].map((registration) => registration.close()));
  }

  #changed(): void {
    for (const watcher of this.#watchers) watcher();
  }

  #register<Entry extends { info: NodeInfo }>(
    role: NodeRole,
    nodes: Map<string, Entry>,
    entry: Entry,
    work: (left: AbortSignal) => Promise<void>,
  ): Registration {
    const { refused, refuse } = refusal();
    const other = nodes.get(entry.info.id);
    if (other) {
      refuse(duplicateId(role, other.info));
      return { live: false, refused, close: async () => {} };
    }
    nodes.set(entry.info.id, entry);
    this.#changed();
    const left = new AbortController();
    const working = work(left.signal);
    const registration: Registration = {
      get live() {
        return !left.signal.aborted;
      },
      refused,
      close: async () => {
        if (!this.#registrations.delete(registration)) return;
        left.abort();
        nodes.delete(entry.info.id);
        this.#changed();
        await waitAtMost(LEAD_GRACE_MS, working);
      },
    };
    this.#registrations.add(registration);
    return registration;
  }

  async #serveTerm(info: NodeInfo, lead: (term: Term) => Promise<void>, left: AbortSignal): Promise<void> {
    const over = new AbortController();
    const { signal } = over;
    const end = (): void => {
      if (signal.aborted) return;
      this.#leader = null;
      over.abort();
      this.#changed();
    };
    const check = (): void => {
      if (signal.aborted) throw new ClusterError(`The master "${info.id}" no longer leads`);
    };
    const assign = async (changes: Map<string, Resource[] | null>): Promise<void> => {
      check();
      const before = new Map(this.#assignments);
      for (const [worker, resources] of changes) {
        if (resources) this.#assignments.set(worker, structuredClone(resources));
        else this.#assignments.delete(worker);
      }
      if (!isDeepStrictEqual(before, this.#assignments)) this.#changed();
    };
    this.#leader = { info, signal };
    this.#changed();
    left.addEventListener("abort", end, { signal });
    try {
      await lead({ signal, confirm: async () => check(), assign });
    } catch (error) {
      process.emitWarning(`The master "${info.id}" failed as the leader: ${String(error)}`);
    }
    end();
  }
}

function byId<Node extends NodeInfo>(nodes: Node[]): Node[] {
  return nodes.sort((a, b) => (a.id < b.id ? -1 : 1));
}
