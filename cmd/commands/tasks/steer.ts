// The commands that change a run or a schedule.
import type { RunCommand } from "../../../service/methods.ts";
import type { ClientFlags } from "../../client/rpc.ts";
import { withClient } from "../../client/client.ts";
import { DEFAULT_DATA } from "../../../library/local/options.ts";
import { dataFlag, printJson, printLines, shellCommand } from "../../print/terminal.ts";
import { counted } from "../../../engine/log.ts";
import { summaryLines } from "../../print/progress.ts";
import { scheduleText } from "../../print/schedule-lines.ts";

export function change(what: RunCommand, name: string, flags: ClientFlags): Promise<void> {
  return withClient(flags, async (client) => {
    const run = await client.call(`${what}Task`, { name });
    if (flags.json) return printJson(run);
    if (run.status === "FAILED") return printLines([`${run.name}: FAILED, and its retry is called off`]);
    return printLines([`${run.name}: ${run.status}${run.waiting_for && `, waiting for ${run.waiting_for}`}`]);
  });
}

export function accept(name: string, flags: ClientFlags): Promise<void> {
  return withClient(flags, async (client) => {
    await client.call("acceptTask", { name });
    const run = await client.call("getStatus", { name });
    if (flags.json) return printJson(run);
    const exporting = shellCommand([
      "spinneret",
      "export",
      name,
      ...dataFlag({ data: flags.data ?? DEFAULT_DATA }),
      "--out",
      "FILE",
    ]);
    const local = [
      `Write its items with: ${exporting}`,
      ...(run.sinks.length
        ? ["Its sinks get it from `spinneret deliver`, the next run, or a server on this store"]
        : []),
    ];
    return printLines([...summaryLines(run), ...(flags.server ? [] : local)]);
  });
}

export function retry(name: string, flags: ClientFlags & { reason?: string }): Promise<void> {
  return withClient(flags, async (client) => {
    const { retried } = await client.call("retryTask", { name, reason: flags.reason });
    if (flags.json) return printJson({ retried });
    const { failed, waiting_for: waitingFor } = await client.call("getStatus", { name });
    if (retried)
      return printLines([
        `Queued ${counted(retried, "dead letter")} again${waitingFor && `; the run is waiting for ${waitingFor}`}`,
      ]);
    const reasons = Object.keys(failed).join(", ");
    return printLines([
      reasons ? `No dead letter has the reason ${flags.reason}; there are ${reasons}` : "No dead letters",
    ]);
  });
}

export function changeSchedule(change: "start" | "stop", name: string, flags: ClientFlags): Promise<void> {
  return withClient(flags, async (client) => {
    const schedule = await client.call(`${change}Schedule`, { name });
    return flags.json ? printJson(schedule) : printLines([`${name}: ${scheduleText(schedule)}`]);
  });
}
