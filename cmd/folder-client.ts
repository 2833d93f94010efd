import type { Run } from "../engine/run.ts";
import { DEFAULT_TENANT, localProcessName, type Store } from "../engine/store.ts";
import { Inspector } from "../master/inspector.ts";
import { reportRun } from "../master/reports.ts";
import { formatOf } from "../master/service/export.ts";
import { lockInFolder, openDataFolder } from "../storage/data-folder.ts";
import { encodeItems } from "../storage/export/formats.ts";
import type { Client } from "./client.ts";

const NOTE = "from the command line";

/** Works on the embedded store directly, whether or not a crawl is using it. */
export async function folderClient(data: string): Promise<Client> {
  const store = await openDataFolder(data, { create: false });
  const inspector = new Inspector(store, DEFAULT_TENANT);
  return {
    listTasks: (paging) => inspector.listTasks(paging),
    getStatus: (choice) => inspector.getStatus(choice),
    listRequests: (query) => inspector.listRequests(query),
    async changeRun(change, name) {
      const run = await store.runs.change((await inspector.run({ name })).id, change, NOTE);
      return reportRun(store, run.local && run.status === "CANCELLING" ? await endIfOrphaned(store, data, run) : run);
    },
    retryTask: async ({ name, reason }) => ({
      retried: await store.runs.retry((await inspector.run({ name })).id, reason || null),
    }),
    async exportItems(request) {
      const format = await formatOf(store, await inspector.run(request), request.format ?? "");
      return encodeItems(format, await inspector.itemsOf(request));
    },
    close: () => store.close(),
  };
}

/** A `run` that was killed never hands its leases back, so its cancel would never end. */
async function endIfOrphaned(store: Store, data: string, run: Run): Promise<Run> {
  const lock = lockInFolder(data, localProcessName({ tenant: run.tenant, name: run.task }));
  return lock ? store.runs.change(run.id, "abandon", NOTE).finally(() => lock.release()) : run;
}
