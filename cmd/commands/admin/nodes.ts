// The commands that list a cluster's nodes, drain a worker, and pause or resume the whole cluster.
import type { Worker, WorkerState } from "../../../proto/messages.ts";
import type { ServerFlags, ClientFlags } from "../../client/rpc.ts";
import { withClient } from "../../client/client.ts";
import { Remote } from "../../client/remote.ts";
import { printJson, printLines, table, StatusLine } from "../../print/terminal.ts";
import { sleep } from "../../../engine/timers.ts";
import { InputError } from "../../../spider/input-error.ts";

const POLL_MS = 250;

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
    ...(cluster.database_server ? ["", `The database server in use is ${cluster.database_server}`] : []),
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

export function changeCluster(change: "pause" | "resume", flags: ClientFlags): Promise<void> {
  return withClient(flags, async (client) => {
    const answer = await client.call(`${change}Cluster`, {});
    // The user must not mistake a local data folder for the cluster.
    if (!(flags.server ?? flags.data ?? flags.config ?? process.env.SPINNERET_SERVER))
      new StatusLine().say("This is the data folder .spinneret. For a cluster, give --server or --config.");
    if (flags.json) return printJson(answer);
    return printLines([answer.paused_at ? pausedLine(answer.paused_at) : "The cluster is not paused"]);
  });
}

function pausedLine(pausedAt: string): string {
  return `The cluster has been paused since ${pausedAt}; \`spinneret cluster resume\` lets it go on`;
}

export async function drain(id: string, flags: ServerFlags & { wait?: boolean }): Promise<void> {
  const remote = new Remote(flags);
  let { state } = await remote.call("drainWorker", { id });
  while (flags.wait && state === "draining") {
    await sleep(POLL_MS);
    state = (await remote.call("getCluster", {})).workers.find((worker) => worker.id === id)?.state ?? "absent";
  }
  if (flags.wait && state === "active") throw new InputError(`${id} was undrained meanwhile`);
  return show({ id, state }, flags);
}

export async function undrain(id: string, flags: ServerFlags): Promise<void> {
  return show(await new Remote(flags).call("undrainWorker", { id }), flags);
}

function show(worker: WorkerState, flags: ServerFlags): Promise<void> {
  return flags.json ? printJson(worker) : printLines([`${worker.id}: ${worker.state}`]);
}
