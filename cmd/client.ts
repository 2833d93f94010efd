import { DEFAULT_TENANT } from "../engine/store.ts";
import { Inspector, type RunChoice } from "../master/inspector.ts";
import { openDataFolder } from "../storage/data-folder.ts";
import { type ExportFormat, encodeItems } from "../storage/export/formats.ts";

/** What the commands that read or steer need. */
export interface Client extends Pick<Inspector, "listTasks" | "getStatus" | "listRequests"> {
  retryTask(request: { name: string; reason?: string }): Promise<{ retried: number }>;
  exportItems(request: RunChoice & { format: ExportFormat }): Promise<AsyncIterable<string | Uint8Array>>;
  close(): Promise<void>;
}

export interface ClientFlags {
  data: string;
  json?: boolean;
}

export async function withClient<T>(flags: ClientFlags, use: (client: Client) => Promise<T>): Promise<T> {
  const client = await openFolder(flags.data);
  try {
    return await use(client);
  } finally {
    await client.close();
  }
}

async function openFolder(data: string): Promise<Client> {
  const store = await openDataFolder(data, { create: false });
  const inspector = new Inspector(store, DEFAULT_TENANT);
  return {
    listTasks: (paging) => inspector.listTasks(paging),
    getStatus: (choice) => inspector.getStatus(choice),
    listRequests: (query) => inspector.listRequests(query),
    retryTask: async ({ name, reason }) => ({
      retried: await store.runs.retry((await inspector.run({ name })).id, reason || null),
    }),
    exportItems: async (request) => encodeItems(request.format, await inspector.itemsOf(request)),
    close: () => store.close(),
  };
}
