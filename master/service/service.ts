// Every master answers every call from the store itself. Nothing goes through the leader, so calls outlast a failover.
import type { Cluster } from "../../cluster/cluster.ts";
import type { Blobs } from "../../engine/blobs.ts";
import type { Log } from "../../engine/log.ts";
import { isFinished } from "../../engine/run.ts";
import type { NewMark, Store } from "../../engine/store.ts";
import type { ChangeTaskRequest, Run } from "../../proto/messages.ts";
import type { JsonObject } from "../../spider/json.ts";
import { parseTask } from "../../spider/task/parse.ts";
import { Inspector } from "../inspector.ts";
import { reportRun } from "../reports.ts";
import { checkBlobStore, deleteBlobs, readBlob } from "./blobs.ts";
import type { Call, Service } from "./call.ts";
import { type Encoders, exportItems } from "./export.ts";
import { masked } from "./mask.ts";
import { reportCluster, workerOf } from "./nodes.ts";
import { Repeats } from "./repeats.ts";
import { addRequests, uploadSeeds } from "./seeds.ts";
import { checkPortable } from "./submission.ts";
import { submitTask } from "./submit.ts";

export type { Call, Service };

export interface ServiceOptions extends Encoders {
  /** Throws a transient StoreError until the store is open. */
  store: () => Store;
  cluster: Cluster;
  /** With none, a task that has screenshots or files is refused. */
  blobs: Blobs | null;
  /** The operator's defaults, laid under a submitted task. */
  taskDefaults: JsonObject;
  /** Called after a change, to wake the leader. */
  changed: () => void;
  log: Log;
  /** How long AddResource waits for a worker. */
  workerWaitMs?: number;
}

/** One call's view of the store. */
interface Scope {
  store: Store;
  blobs: Blobs | null;
  tenant: string;
  inspector: Inspector;
  once?: NewMark;
}

type Method<Request, Reply> = (request: Request, call: Call) => Promise<Reply>;
type Work<Request, Reply> = (scope: Scope, request: Request) => Promise<Reply>;

export function createService(options: ServiceOptions): Service {
  const { cluster, blobs, log, workerWaitMs = 10_000 } = options;
  const repeats = new Repeats();
  const scopeOf = ({ tenant }: Call): Scope => {
    const store = options.store();
    return { store, blobs, tenant, inspector: new Inspector(store, tenant) };
  };
  const reading =
    <Request, Reply>(work: Work<Request, Reply>): Method<Request, Reply> =>
    async (request, call) =>
      work(scopeOf(call), request);
  const changing =
    <Request extends { name?: string; request_id?: string }, Reply>(
      rpc: keyof Service,
      work: Work<Request, Reply>,
    ): Method<Request, Reply> =>
    async (request, call) => {
      const scope = scopeOf(call);
      const { request_id: ownId, ...asked } = request;
      const id = ownId || call.requestId;
      const change = async (once?: NewMark): Promise<Reply> => {
        const reply = await work({ ...scope, once }, request);
        log.debug("A call changed something", { call: rpc, tenant: call.tenant, task: request.name });
        options.changed();
        return reply;
      };
      if (!id) return change();
      const fields = Object.entries(asked).sort(([a], [b]) => (a < b ? -1 : 1));
      return repeats.once(scope.store.marks, { tenant: call.tenant, id, asked: [rpc, fields] }, change);
    };
  const steering = (change: "pause" | "resume" | "cancel"): Method<ChangeTaskRequest, Run> =>
    changing(`${change}Task`, async ({ store, inspector }, { name }: ChangeTaskRequest) =>
      reportRun(store, await store.runs.change((await inspector.run({ name })).id, change, "through the API")),
    );

  return {
    async addResource({ name }, call) {
      const run = await changing("addResource", start)({ name }, call);
      const until = new AbortController();
      const timer = setTimeout(() => until.abort(), workerWaitMs);
      call.signal.addEventListener("abort", () => until.abort(), { signal: until.signal });
      return workerOf(options.store(), cluster, run.run_id, until.signal).finally(() => clearTimeout(timer));
    },
    deleteResource: changing("deleteResource", async ({ store, inspector }, { name }) => {
      const run = await store.runs.latest(await inspector.task(name));
      if (run && !isFinished(run.status)) await store.runs.change(run.id, "cancel", "through the API");
      return {};
    }),

    submitTask: changing("submitTask", (scope, request) => submitTask(scope, request, options.taskDefaults)),
    uploadSeeds: changing("uploadSeeds", async ({ store, tenant }, request) => ({
      stored: await uploadSeeds(store, tenant, request),
    })),
    deleteTask: changing("deleteTask", async ({ store, tenant, inspector }, { name }) => {
      await inspector.task(name);
      if (blobs) await deleteBlobs(blobs, store, { tenant, name });
      await store.tasks.delete({ tenant, name });
      return {};
    }),
    startTask: changing<ChangeTaskRequest, Run>("startTask", start),
    pauseTask: steering("pause"),
    resumeTask: steering("resume"),
    cancelTask: steering("cancel"),
    retryTask: changing("retryTask", async ({ store, inspector }, { name, reason }) => ({
      retried: await store.runs.retry((await inspector.run({ name })).id, reason || null),
    })),
    addRequests: changing("addRequests", async ({ store, inspector }, request) => ({
      added: await addRequests(store, await inspector.run(request), request),
    })),

    listTasks: reading(({ inspector }, paging) => inspector.listTasks(paging)),
    getTask: reading(async ({ inspector }, { name }) => {
      const task = await inspector.task(name);
      return { ...(await inspector.summarize(task)), definition: { text: JSON.stringify(masked(task.definition)) } };
    }),
    getStatus: reading(({ inspector }, choice) => inspector.getStatus(choice)),
    listRuns: reading(({ inspector }, query) => inspector.listRuns(query)),
    listEvents: reading(({ inspector }, query) => inspector.listEvents(query)),
    listRequests: reading(({ inspector }, query) => inspector.listRequests(query)),
    listItems: reading(({ inspector }, query) => inspector.listItems(query)),
    exportItems: reading(async ({ store, inspector }, request) =>
      exportItems(store, await inspector.run(request), request.format, options),
    ),
    getBlob: reading(async ({ inspector }, request) =>
      readBlob(blobs, await inspector.run(request), `${request.kind}/${request.file}`),
    ),
    getCluster: async () => reportCluster(await cluster.view()),
  };
}

async function start({ store, blobs, tenant, inspector, once }: Scope, { name }: { name: string }): Promise<Run> {
  // `spinneret run` saves tasks in the same store, and those may need its code.
  const { output: _output, ...definition } = (await inspector.task(name)).definition;
  const task = parseTask(definition);
  checkPortable(task);
  checkBlobStore(blobs, task);
  return reportRun(store, (await store.runs.start({ tenant, name }, { local: false, once })).run);
}
