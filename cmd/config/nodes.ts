import { listOf } from "../../spider/task/input.ts";
import { quote, refuse } from "../../spider/task/problem.ts";
import { durationMs, sizeBytes } from "../../spider/task/units.ts";
import { parseAddress } from "./address.ts";
import type { Address, Config, NodeConfig, Tls } from "./config.ts";
import type { Settings } from "./schema.ts";

type NodeTable = "MasterServer" | "GRPCServer";

const ETCD_TIMES = {
  MasterServer: { RegisterTTL: "masterTtlMs", RegisterInterval: null, ClientTimeOut: "callTimeoutMs" },
  GRPCServer: { RegisterTTL: "workerTtlMs", RegisterInterval: "reportIntervalMs", ClientTimeOut: "callTimeoutMs" },
} as const;

export function masterOf(settings: Settings, tls: Tls | undefined): Config["master"] {
  const { strategy = "least_payload", shutdown_delay, drain_timeout = 10 } = settings.MasterServer ?? {};
  return {
    ...nodeOf(settings, "MasterServer", tls),
    strategy,
    shutdownDelayMs: shutdown_delay === undefined ? null : Math.round(durationMs(shutdown_delay, 1000)),
    drainMs: Math.round(durationMs(drain_timeout, 1000)),
  };
}

export function workerOf(settings: Settings, tls: Tls | undefined): Config["worker"] {
  const {
    labels = {},
    capacity = 1,
    max_requests = 1024,
    memory_limit,
    drain_timeout = 10,
  } = settings.GRPCServer ?? {};
  return {
    ...nodeOf(settings, "GRPCServer", tls),
    labels: Object.fromEntries(Object.entries(labels).map(([name, value]) => [name, String(value)])),
    capacity,
    maxRequests: max_requests,
    memoryLimitBytes: memory_limit === undefined ? null : sizeBytes(memory_limit),
    drainMs: Math.round(durationMs(drain_timeout, 1000)),
  };
}

function nodeOf(settings: Settings, table: NodeTable, tls: Tls | undefined): NodeConfig {
  const own = settings[table] ?? {};
  const listen = (key: "HTTPListenAddress" | "GRPCListenAddress"): Address | null =>
    own[key] === undefined ? null : parseAddress(own[key], `${table}.${key}`);
  const { username, password } = settings.etcd ?? {};
  if (Boolean(username) !== Boolean(password)) refuse(["etcd"], "username and password go together");
  const other = table === "MasterServer" ? "GRPCServer" : "MasterServer";
  const etcd = registryOf(settings, own.RegistryAddress === undefined ? other : table, tls);
  if (username) Object.assign(etcd, { username, password });
  for (const key of ["RegisterTTL", "RegisterInterval", "ClientTimeOut"] as const) {
    if (own[key] === undefined) continue;
    const option = ETCD_TIMES[table][key];
    if (!option)
      refuse([table, key], "has no effect, since a master renews its lease at a pace set by RegisterTTL; remove it");
    etcd[option] = Math.round(durationMs(own[key], 1000));
  }
  return { id: own.ID ?? null, http: listen("HTTPListenAddress"), grpc: listen("GRPCListenAddress"), etcd };
}

function registryOf(settings: Settings, table: NodeTable, tls: Tls | undefined): NodeConfig["etcd"] {
  const path = [table, "RegistryAddress"];
  const typed = listOf(settings[table]?.RegistryAddress).flatMap((entry) => entry.split(",").map((one) => one.trim()));
  const schemes = new Set<string | undefined>(tls && ["https"]);
  const endpoints = typed.filter(Boolean).map((entry) => {
    const match = /^(?:(https?):\/\/)?(\[[\da-f:.]+\]|[\w.-]*)(?::(\d+))?\/?$/i.exec(entry);
    const [, scheme, host, port = "2379"] = match ?? [];
    if (!match || Number(port) < 1 || Number(port) > 65_535 || /^\d+$/.test(host ?? "")) {
      const shown = quote(entry.replace(/^.*@/s, "***@"));
      refuse(path, `${shown} is not the address of an etcd member; write it like "127.0.0.1:2379"`);
    }
    schemes.add(scheme?.toLowerCase());
    return `${host || "127.0.0.1"}:${port}`;
  });
  if (!schemes.has("https")) return { endpoints };
  if (schemes.has("http")) refuse(path, "has an http:// member, but etcd is to be reached over TLS");
  return { endpoints, tls: tls ?? {} };
}
