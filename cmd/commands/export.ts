import { FILE_FORMATS, type FileFormat } from "../../spider/formats.ts";
import { InputError } from "../../spider/input-error.ts";
import { checkWritable, writeExport } from "../../storage/export/file.ts";
import { formatOfPath } from "../../storage/export/formats.ts";
import { type ClientFlags, withClient } from "../client.ts";
import { writeOut } from "../terminal.ts";

export interface ExportFlags extends ClientFlags {
  out?: string;
  format?: string;
  run?: string;
  changes?: boolean;
}

export async function exportItems(name: string, flags: ExportFlags): Promise<void> {
  if (flags.changes) throw new InputError("this version cannot export with --changes");
  const runId = runNumber(flags.run);
  const format = formatOf(flags);
  if (flags.out !== undefined) await checkWritable(flags.out);
  await withClient(flags, async (client) => {
    const chunks = await client.exportItems({ name, format, run_id: runId ?? 0 });
    if (flags.out !== undefined) await writeExport(flags.out, chunks);
    else for await (const chunk of chunks) await writeOut(chunk);
  });
}

export function runNumber(typed: string | undefined): number | undefined {
  if (typed === undefined) return undefined;
  if (!/^[1-9]\d{0,14}$/.test(typed)) throw new InputError(`--run: "${typed}" is not a run's number`);
  return Number(typed);
}

function formatOf({ format, out }: ExportFlags): FileFormat | undefined {
  if (format === undefined) return out === undefined ? undefined : formatOfPath(out);
  const known = FILE_FORMATS.find((name) => name === format.toLowerCase());
  if (!known) throw new InputError(`--format: "${format}" is none of ${FILE_FORMATS.join(", ")}`);
  return known;
}
