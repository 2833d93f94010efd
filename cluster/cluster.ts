// The interface for membership, leader election and assignments. None of this state needs to be durable: if it is lost,
// nodes register again and the leader assigns again.
import type { ProcessUsage } from "./usage.ts";

export interface NodeInfo {
  id: string;
  /** Tells this process from an earlier or later one with the same id. It is its id in the store too. */
  processId: string;
  /** Where others can reach it, as host:port. */
  grpcAddress: string;
  httpAddress: string;
  startedAt: number;
}

export interface WorkerInfo extends NodeInfo {
  labels: Record<string, string>;
  /** Its weight when work is shared out. */
  capacity: number;
}

/** A worker's heartbeat. */
export interface WorkerLoad extends ProcessUsage {
  requestsInFlight: number;
  browsers: number;
  tabs: number;
  /** How many browsers it can have, and how many of those do no work. A worker of an older release says neither. */
  maxBrowsers?: number;
  freeBrowsers?: number;
  /** It claims nothing, because its memory is high. */
  throttled: boolean;
  at: number;
}

/** One worker's share of a run. The names are for whoever reads the entry, and a long entry leaves most of them out. */
export interface Resource {
  runId: number;
  tenant?: string;
  task?: string;
}

export interface ClusterView {
  leader: NodeInfo | null;
  masters: (NodeInfo & { load?: ProcessUsage })[];
  workers: (WorkerInfo & { load: WorkerLoad | null })[];
  /** By worker id. */
  assignments: Map<string, Resource[]>;
}

/** One master's time as the leader. */
export interface Term {
  /** Aborts, by this process's own clock, before anyone else can be elected. */
  signal: AbortSignal;
  /** Rejects, and ends the term, unless this master leads at this moment. */
  confirm(): Promise<void>;
  /** Replaces these workers' assignments; null removes a worker's entry. Writes nothing once the term is over. */
  assign(changes: Map<string, Resource[] | null>): Promise<void>;
}

export interface Registration {
  /** Whether the cluster lists the node just now. A lapsed registration mends itself. */
  readonly live: boolean;
  /** Rejects with a DuplicateIdError if another live process has, or takes, the node's id. Never resolves. */
  refused: Promise<never>;
  /** Leaves at once. It ends within a second or two even if the cluster cannot be reached. */
  close(): Promise<void>;
}

/** Calls do not fail while the cluster is unreachable: they log it and keep trying. */
export interface Cluster {
  /** Whether etcd is out of space and refuses writes, as a node that has joined last saw it. */
  readonly full: boolean;
  /**
   * Registers a master, which campaigns again after every term. `lead` must return soon after its term ends; returning
   * earlier resigns.
   */
  joinAsMaster(info: NodeInfo, lead: (term: Term) => Promise<void>, load?: () => ProcessUsage): Registration;
  /**
   * `onAssigned` gets the worker's whole list whenever it changes. It is not called while the worker has no entry,
   * so a worker keeps its work until a leader says otherwise.
   */
  joinAsWorker(info: WorkerInfo, load: () => WorkerLoad, onAssigned: (resources: Resource[]) => void): Registration;
  /**
   * Reads the current state. Unlike the other calls, it rejects with a ClusterError when the cluster is unreachable.
   */
  view(): Promise<ClusterView>;
  /** Rejects as `view` does. Its cost does not grow with the nodes or the runs. */
  ping(): Promise<void>;
  /** Calls `onChange` soon after nodes or assignments change, until `until` aborts. Heartbeats are no change. */
  watch(onChange: () => void, until: AbortSignal): void;
  close(): Promise<void>;
}

/** What an operator does about a full etcd. */
export const FULL_REMEDY =
  "run `etcdctl compact REVISION`, `etcdctl defrag --cluster` and `etcdctl alarm disarm`; nodes then recover by themselves";

export class ClusterError extends Error {
  override name = "ClusterError";
}

export class DuplicateIdError extends Error {
  override name = "DuplicateIdError";
}

export type NodeRole = "master" | "worker";

export function duplicateId(role: NodeRole, other: NodeInfo): DuplicateIdError {
  return new DuplicateIdError(
    `The ${role} id "${other.id}" belongs to a live ${role} at ${other.grpcAddress}. Give this one another id.`,
  );
}

interface StartRefusal {
  refused: Promise<never>;
  refuse: (error: Error) => void;
}

/** Makes a `Registration.refused` promise that causes no unhandled rejection if nobody awaits it. */
export function refusal(): StartRefusal {
  let refuse!: StartRefusal["refuse"];
  const refused = new Promise<never>((_, reject) => (refuse = reject));
  refused.catch(() => {});
  return { refused, refuse };
}

type Labels = Record<string, string>;

export function hasAll(labels: Labels, wanted: Labels): boolean {
  return Object.entries(wanted).every(([name, value]) => Object.hasOwn(labels, name) && labels[name] === value);
}

/** Whether a worker is in a tenant's group. One with the label `tenant` is that tenant's alone. */
export function worksFor(labels: Labels, { tenant, group }: { tenant: string; group: Labels }): boolean {
  return (labels.tenant ?? tenant) === tenant && hasAll(labels, group);
}
