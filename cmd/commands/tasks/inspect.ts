// The commands that only read: list, status, why, failures and unreadable.
import type { RequestReport } from "../../../service/reports/runs.ts";
import { allPages, withClient } from "../../client/client.ts";
import type { Client, ClientFlags } from "../../client/rpc.ts";
import { summaryLines } from "../../print/progress.ts";
import { nextRunCell, outlookLines } from "../../print/schedule-lines.ts";
import { requestLines } from "../../print/story.ts";
import { printJson, printLines, table, writeOut } from "../../print/terminal.ts";
import { counted } from "../../../engine/log.ts";

/** How many dead letters of each reason are shown, unless one reason is asked for. */
const EXAMPLES = 10;

export function list(flags: ClientFlags & { label?: string[] }): Promise<void> {
  return withClient(flags, async (client) => {
    const tasks = await allPages(
      (cursor) => client.call("listTasks", { cursor, labels: flags.label?.join(",") }),
      (page) => page.tasks,
    );
    if (flags.json) return printJson({ tasks });
    const rows = tasks.map(({ name, latest_run: run, ...outlook }) => [
      ...(run
        ? [name, run.status, run.items, run.pages_done, run.pages_queued, run.pages_failed, run.created_at]
        : [name, "-", "", "", "", "", ""]),
      nextRunCell(outlook),
    ]);
    return printLines(table([["TASK", "STATUS", "ITEMS", "DONE", "QUEUED", "FAILED", "STARTED", "NEXT"], ...rows]));
  });
}

export function status(name: string, flags: ClientFlags): Promise<void> {
  return withClient(flags, async (client) => {
    const run = await client.call("getStatus", { name });
    if (flags.json) return printJson(run);
    const outlook = outlookLines(run).map((line) => `  ${line}`);
    if (!run.run_id) return printLines([`${run.name}: has not run yet`, ...outlook]);
    return printLines([
      ...summaryLines(run),
      ...(run.waiting_for ? [`  waiting for ${run.waiting_for}`] : []),
      `  run ${run.run_id} of version ${run.version}${run.retry ? ` (retry ${run.retry})` : ""}, started ${run.created_at}${run.finished_at && `, ended ${run.finished_at}`}`,
      ...outlook,
    ]);
  });
}

export function why(name: string, url: string, flags: ClientFlags): Promise<void> {
  return withClient(flags, async (client) => {
    const { requests } = await client.call("listRequests", { name, url });
    if (flags.json) return printJson({ url, requests });
    if (!requests.length)
      return printLines([url, "  never found: it is no seed, and no link that a rule follows has led to it"]);
    return printLines(requests.flatMap(requestLines));
  });
}

export function failures(name: string, flags: ClientFlags & { reason?: string }): Promise<void> {
  return withClient(flags, async (client) => {
    const { failed } = await client.call("getStatus", { name });
    if (flags.json) return failuresAsJson(client, name, failed, flags.reason);
    const groups = Object.entries(failed).filter(([reason]) => reason === (flags.reason ?? reason));
    if (!groups.length) return printLines([`No dead letters${flags.reason ? ` with the reason ${flags.reason}` : ""}`]);
    const lineOf = ({ url, detail, linked_from: page }: RequestReport): string =>
      `  ${url}  ${detail}${page && `  (linked from ${page})`}`;
    for (const [reason, count] of groups) {
      await printLines([`${reason}: ${count}`]);
      if (flags.reason) {
        for await (const requests of deadLetters(client, name, reason)) await printLines(requests.map(lineOf));
      } else {
        const { requests } = await client.call("listRequests", { name, state: "dead", reason, limit: EXAMPLES });
        await printLines([
          ...requests.map(lineOf),
          ...(count > EXAMPLES ? [`  and ${count - EXAMPLES} more; --reason ${reason} lists all`] : []),
        ]);
      }
    }
  });
}

/** Written piece by piece, since there may be millions. */
async function failuresAsJson(
  client: Client,
  name: string,
  failed: Record<string, number>,
  reason?: string,
): Promise<void> {
  await writeOut(`{"failed":${JSON.stringify(failed)},"requests":[`);
  let separator = "\n";
  for await (const requests of deadLetters(client, name, reason)) {
    await writeOut(separator + requests.map((request) => JSON.stringify(request)).join(",\n"));
    separator = ",\n";
  }
  await writeOut("\n]}\n");
}

async function* deadLetters(client: Client, name: string, reason?: string): AsyncGenerator<RequestReport[]> {
  let cursor = "";
  do {
    const page = await client.call("listRequests", { name, state: "dead", reason, cursor, limit: 1000 });
    if (page.requests.length) yield page.requests;
    cursor = page.next_cursor;
  } while (cursor);
}

export function unreadable(name: string, flags: ClientFlags): Promise<void> {
  return withClient(flags, async (client) => {
    const messages = await allPages(
      (cursor) => client.call("listUnreadable", { name, cursor, limit: 1000 }),
      (page) => page.messages,
    );
    if (flags.json) return printJson({ messages });
    if (!messages.length) return printLines(["No message has been set aside"]);
    const dropped = messages[0]!.seq - 1;
    return printLines([
      ...(dropped ? [`No longer kept: ${counted(dropped, "earlier message")}`] : []),
      ...messages.flatMap(({ at, intake, reason, detail, excerpt, size_bytes: size }) => [
        `${at}  ${intake}  ${reason}: ${detail}`,
        `  ${counted(size, "byte")}: ${excerpt}`,
      ]),
    ]);
  });
}
