// What the store keeps so that people who do not trust each other can share a cluster.
import type { Politeness } from "../spider/task/task.ts";
import type { Run } from "./run.ts";
import type { Cursor } from "./store.ts";

/** Null, and an interval of 0, mean no limit. All of it holds for the whole cluster. */
export interface Quota {
  /** Runs at work at one time. Further ones wait their turn. */
  maxRuns: number | null;
  /** The least time between two of the tenant's requests, to whatever hosts. */
  intervalMs: number;
  /** By the UTC calendar. */
  pagesPerDay: number | null;
  storedBytes: number | null;
  chromeTabs: number | null;
  /** What a task's `rate_limit` and `host_concurrency` are held to, so that no tenant lifts a shared host's budget. */
  hostIntervalMs: number;
  hostConcurrency: number | null;
  /** Labels that a worker must have to work for the tenant. */
  workerLabels: Record<string, string>;
}

/** That of the tenant `default`, which is the operator's own. */
export const NO_QUOTA: Quota = {
  maxRuns: null,
  intervalMs: 0,
  pagesPerDay: null,
  storedBytes: null,
  chromeTabs: null,
  hostIntervalMs: 0,
  hostConcurrency: null,
  workerLabels: {},
};

/** That of a new tenant: on any host, no more than a task's defaults. */
export const POLITE_QUOTA: Quota = { ...NO_QUOTA, hostIntervalMs: 100, hostConcurrency: 8 };

/** The settings in which a quota is stricter than a task. */
export function heldTo(own: Politeness, { hostIntervalMs, hostConcurrency }: Quota): Run["heldTo"] {
  const held: Run["heldTo"] = {};
  if (hostIntervalMs > own.intervalMs) held.intervalMs = hostIntervalMs;
  if (hostConcurrency !== null && hostConcurrency < own.hostConcurrency) held.hostConcurrency = hostConcurrency;
  return held;
}

export interface Tenant {
  name: string;
  quota: Quota;
  createdAt: number;
}

export interface Usage {
  unfinishedRuns: number;
  pagesToday: number;
  storedBytes: number;
}

/** The tenant `default` always exists. */
export interface Tenants {
  /** Throws a StateError if the name is taken. */
  add(name: string, quota: Quota): Promise<Tenant>;
  get(name: string): Promise<Tenant | null>;
  /** In the order of their names. */
  list(page: { after: string; limit: number }): Promise<Tenant[]>;
  /** Those with an unfinished run. */
  atWork(): Promise<Tenant[]>;
  /** Changes the limits that are named. Runs that are under way take them with their next claim. */
  setQuota(name: string, change: Partial<Quota>): Promise<void>;
  usage(name: string): Promise<Usage>;
}

/** Each may do all that those before it may. `cluster_admin` is the operator's, and reaches every tenant. */
export const ROLES = ["viewer", "operator", "admin", "cluster_admin"] as const;
export type Role = (typeof ROLES)[number];

/** Every stored key's token begins so, which tells it from an OIDC token and lets scanners find one that has leaked. */
export const KEY_PREFIX = "spk_";

export interface ApiKey {
  /** No secret: it names the key in lists and in the audit log. */
  id: string;
  tenant: string;
  role: Role;
  note: string;
  createdAt: number;
  revokedAt: number | null;
}

export interface Keys {
  /** Only a hash of the token is kept, so this is the one time that it is known. */
  add(key: Pick<ApiKey, "tenant" | "role" | "note">): Promise<{ key: ApiKey; token: string }>;
  /** Revoked keys are found too. */
  find(token: string): Promise<ApiKey | null>;
  /** In the order of their ids. */
  list(tenant: string, page: { after: string; limit: number }): Promise<ApiKey[]>;
  /** Null if the tenant has no such key. A repeat changes nothing. */
  revoke(tenant: string, id: string): Promise<ApiKey | null>;
  /** Whether a key has ever been made. */
  any(): Promise<boolean>;
}

export interface AuditEntry {
  id: number;
  at: number;
  /** Whose things it concerns. */
  tenant: string;
  /** Such as `key:ID`, `oidc:SUBJECT`, `admin_key`, `local` or `command_line`. */
  actor: string;
  address: string;
  /** The name of the call, such as `SubmitTask`. */
  action: string;
  /** The name of the task, key or whatever else it was done to. Never a value. */
  target: string;
  /** `STARTED` until it is known; then `OK`, or the kind of the error. */
  outcome: string;
}

/** An entry is written before its change, so that no change is without one. */
export interface Audit {
  begin(entry: Omit<AuditEntry, "id" | "at" | "outcome">): Promise<number>;
  end(id: number, result: Pick<AuditEntry, "target" | "outcome">): Promise<void>;
  /** The newest first, from below the id `after`; 0 starts at the newest. A null tenant asks for those of all. */
  list(tenant: string | null, page: Cursor): Promise<AuditEntry[]>;
}

/** The store sees only what a Vault has sealed. */
export interface Secrets {
  put(tenant: string, name: string, sealed: Uint8Array): Promise<void>;
  get(tenant: string, name: string): Promise<Uint8Array | null>;
  /** In the order of their names. */
  list(tenant: string, page: { after: string; limit: number }): Promise<{ name: string; updatedAt: number }[]>;
  /** Whether there was one. */
  delete(tenant: string, name: string): Promise<boolean>;
}

export interface DocumentRef {
  tenant: string;
  kind: "script" | "template";
  name: string;
}

export interface DocumentVersion {
  name: string;
  version: number;
  createdAt: number;
}

/** Scripts and templates, saved by name. */
export interface Documents {
  /** Saving the latest text again makes no new version. */
  save(ref: DocumentRef, text: string): Promise<DocumentVersion>;
  /** The latest version, unless one is named. */
  get(ref: DocumentRef, version?: number): Promise<(DocumentVersion & { text: string }) | null>;
  /** The latest version of each, in the order of their names. */
  list(ref: Omit<DocumentRef, "name">, page: { after: string; limit: number }): Promise<DocumentVersion[]>;
  /** The newest first, from below the version `after`; 0 starts at the newest. */
  versions(ref: DocumentRef, page: Cursor): Promise<DocumentVersion[]>;
  /** Removes every version, and says whether there was one. */
  delete(ref: DocumentRef): Promise<boolean>;
}
