import type { Inspector, RunChoice } from "../master/inspector.ts";
import type { RunReport } from "../master/reports.ts";
import { InputError } from "../spider/input-error.ts";
import type { ExportFormat } from "../storage/export/formats.ts";

export type Change = "pause" | "resume" | "cancel";

/** What the commands that read or steer need. */
export interface Client extends Pick<Inspector, "listTasks" | "getStatus" | "listRequests"> {
  changeRun(change: Change, name: string): Promise<RunReport>;
  retryTask(request: { name: string; reason?: string }): Promise<{ retried: number }>;
  /** With no format, in the task's own, or else as JSON Lines. */
  exportItems(request: RunChoice & { format?: ExportFormat }): Promise<AsyncIterable<string | Uint8Array>>;
  close(): Promise<void>;
}

export interface ServerFlags {
  server?: string;
  key?: string;
  json?: boolean;
}

export interface ClientFlags extends ServerFlags {
  data?: string;
}

export async function withClient<T>(flags: ClientFlags, use: (client: Client) => Promise<T>): Promise<T> {
  const client = await open(flags);
  try {
    return await use(client);
  } finally {
    await client.close();
  }
}

/** A flag beats the environment. */
async function open(flags: ClientFlags): Promise<Client> {
  if (flags.server !== undefined || (flags.data === undefined && process.env.SPINNERET_SERVER))
    return (await import("./remote.ts")).remoteClient(flags);
  if (flags.key !== undefined) throw new InputError("--key is for a server; name one with --server");
  return (await import("./folder-client.ts")).folderClient(flags.data ?? ".spinneret");
}
