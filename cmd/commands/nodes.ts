import type { Worker } from "../../proto/messages.ts";
import type { ServerFlags } from "../client/client.ts";
import { Remote } from "../client/remote.ts";
import { printJson, printLines, table } from "../print/terminal.ts";
import { pausedLine } from "./halts.ts";

export async function nodes(flags: ServerFlags): Promise<void> {
  const cluster = await new Remote(flags).call("getCluster", {});
  if (flags.json) return printJson(cluster);
  const { leader, masters, workers, paused_at: pausedAt, drained_absent: absent } = cluster;
  const masterRows = masters.map(({ id, http_address, grpc_address }) => [
    id,
    id === leader ? "leader" : "follower",
    http_address,
    grpc_address,
  ]);
  const workerHead = ["WORKER", "STATE", "PAYLOAD", "CAPACITY", "CPU", "MEMORY", "IN FLIGHT", "LABELS", "TASKS"];
  return printLines([
    ...(pausedAt ? [pausedLine(pausedAt), ""] : []),
    ...table([["MASTER", "ROLE", "HTTP", "GRPC"], ...masterRows]),
    ...(leader ? [] : ["No master leads just now"]),
    "",
    ...(workers.length ? table([workerHead, ...workers.map(workerRow)]) : ["No worker is registered"]),
    ...(absent.length ? [`Drained, and not registered: ${absent.join(", ")}`] : []),
  ]);
}

function workerRow({ id, state, payload, capacity, load, labels, tasks }: Worker): (string | number)[] {
  const memory = load && `${Math.round(load.memory_bytes / 2 ** 20)} MB${load.throttled ? " (high)" : ""}`;
  const pairs = Object.entries(labels).map(([key, value]) => `${key}=${value}`);
  return [
    id,
    state,
    Number(payload.toFixed(2)),
    capacity,
    load ? `${Math.round(100 * load.cpu)}%` : "-",
    memory ?? "-",
    load?.requests_in_flight ?? "-",
    pairs.join(",") || "-",
    tasks.join(",") || "-",
  ];
}
