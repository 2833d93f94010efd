import { backUp } from "../../../library/local/backup.ts";
import { printJson, printLines } from "../../print/terminal.ts";
import { counted } from "../../../engine/log.ts";

export async function backup(folder: string, flags: { data: string; json?: boolean }): Promise<void> {
  const { runs, blobs } = await backUp(flags.data, folder);
  if (flags.json) return printJson({ folder, runs, blobs });
  return printLines([`Backed up ${flags.data} to ${folder}: ${counted(runs, "run")}, ${counted(blobs, "blob")}`]);
}
