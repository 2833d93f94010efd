import { FILE_FORMATS, type FileFormat } from "../../../spider/formats.ts";
import { InputError } from "../../../spider/input-error.ts";
import type { TaskInput } from "../../../spider/task/settings.ts";
import { isS3Path, s3ObjectOf } from "../../../spider/task/outputs/output.ts";
import { canRewrite, writeExport } from "../../../connectors/export/file.ts";
import { writeFolder } from "../../../connectors/export/folder/folder.ts";
import { withSpooled } from "../../../connectors/export/folder/spool.ts";
import { encodeItems } from "../../../connectors/export/formats.ts";
import { checkOutput, outputOf } from "../../arguments/output.ts";
import type { Client, ClientFlags } from "../../client/rpc.ts";
import { withClient } from "../../client/client.ts";
import { NotResumedError } from "../../client/resumed.ts";
import { writeOut } from "../../print/terminal.ts";
import { removedPagesOf, type RunHistory } from "../../output/removed-pages.ts";

export interface ExportFlags extends ClientFlags {
  out?: string;
  format?: string;
  run?: string;
  changes?: boolean;
}

const MAX_TRIES = 5;

export async function exportItems(name: string, given: ExportFlags): Promise<void> {
  const flags = { ...given, scans: !given.changes };
  const named = formatOf(flags);
  const { out = null } = flags;
  const choice = { name, run_id: runNumber(flags.run) ?? 0, changes: flags.changes };
  if (isS3Path(out)) return withClient(flags, (client) => exportObject(client, choice, out, named));
  const output = outputOf(out, named);
  await checkOutput(output);
  await withClient(flags, async (client) => {
    if (output.format === "markdown") return exportFolder(client, choice, output.path);
    // With neither flag, the task's own format holds.
    const request = { ...choice, format: named || output.path !== null ? output.format : undefined };
    if (output.path !== null) await exportFile(output.path, () => client.download(request));
    else for await (const chunk of await client.download(request)) await writeOut(chunk);
  });
}

/** Unlike a pipe, a file can be begun again. */
async function exportFile(path: string, open: () => ReturnType<Client["download"]>): Promise<void> {
  for (let tries = 1; ; tries += 1) {
    try {
      return await writeExport(path, await open());
    } catch (error) {
      if (!(error instanceof NotResumedError && tries < MAX_TRIES && (await canRewrite(path)))) throw error;
    }
  }
}

/** With this machine's credentials, not the task's or the server's. */
async function exportObject(
  client: Client,
  choice: { name: string; run_id: number; changes?: boolean },
  path: string,
  named: FileFormat | "markdown" | null,
): Promise<void> {
  const { name } = choice;
  const { run_id, version } = await client.call("getStatus", { name, run_id: choice.run_id });
  const { definition } = await client.call("getTaskVersion", { name, version });
  const found = s3ObjectOf(path, name, named ?? (definition as TaskInput | null)?.output?.format);
  const object = { ...found, format: named ?? found.format };
  const { uploadExport } = await import("../../../connectors/export/s3.ts");
  const upload = {
    object,
    access: {},
    reach: (await import("../../../engine/net/outbound-access.ts")).outboundAccess(),
  };
  const { format } = object;
  const chunks = await client.download({ ...choice, run_id, format: format === "markdown" ? "jsonl" : format });
  if (format !== "markdown") return uploadExport(upload, chunks);
  await withSpooled(chunks, (items) => uploadExport(upload, encodeItems(format, items, definition ?? {})));
}

/** A server writes no files, so the folder is made here from its JSON Lines. */
async function exportFolder(
  client: Client,
  { changes, ...choice }: { name: string; run_id: number; changes?: boolean },
  folder: string,
): Promise<void> {
  const report = await client.call("getStatus", choice);
  const { run_id, version } = report;
  const { definition } = await client.call("getTaskVersion", { name: choice.name, version });
  const lines = await client.download({ ...choice, run_id, changes, format: "jsonl" });
  const removedPages = changes ? undefined : removedPagesOf(historyOf(client, choice.name), report);
  await withSpooled(lines, (items) => writeFolder(folder, items, definition ?? {}, removedPages));
}

function historyOf(client: Client, name: string): RunHistory {
  return {
    report: (run_id) => client.call("getStatus", { name, run_id }),
    readChanges: async (run_id, use) =>
      withSpooled(await client.download({ name, run_id, changes: true, format: "jsonl" }), (items) => use(items())),
  };
}

export function runNumber(typed: string | undefined): number | undefined {
  if (typed === undefined) return undefined;
  if (!/^[1-9]\d{0,14}$/.test(typed)) throw new InputError(`--run: "${typed}" is not a run's number`);
  return Number(typed);
}

function formatOf({ format }: ExportFlags): FileFormat | "markdown" | null {
  if (format === undefined) return null;
  const formats = [...FILE_FORMATS, "markdown"] as const;
  const known = formats.find((name) => name === format.toLowerCase());
  if (!known) throw new InputError(`--format: "${format}" is none of ${formats.join(", ")}`);
  return known;
}
