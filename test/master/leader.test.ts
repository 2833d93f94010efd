import { expect, onTestFinished, test, vi } from "vitest";
import { inProcessCluster } from "../../cluster/in-process.ts";
import { SILENT } from "../../engine/log.ts";
import { Leader } from "../../master/leader/leader.ts";
import { Reconciler } from "../../master/leader/reconciler.ts";
import { openSqlite } from "../../storage/sql/sqlite.ts";
import { openWorld } from "../store/contract/world.ts";

const OPTIONS = { strategy: "least_payload", log: SILENT, wake() {} };
const open = () => openWorld(() => openSqlite(":memory:"));

/** With no worker left, only the leader can end it. */
async function cancelling({ store, start }, name) {
  const run = await start({ name });
  await (await run.worker()).leases();
  expect((await store.runs.change(run.id, "cancel")).status).toBe("CANCELLING");
  return run;
}

test("a run that is deleted in the middle of a round does not end the round for the others", async () => {
  const world = await open();
  const [gone, other] = [await cancelling(world, "gone"), await cancelling(world, "other")];
  const { store } = world;
  vi.spyOn(store.runs, "unfinished").mockResolvedValue(await store.runs.unfinished());
  await store.runs.change(gone.id, "abandon");
  await store.tasks.delete(gone.ref);
  await new Reconciler({ ...OPTIONS, store }).reconcile({ workers: [], assignments: new Map() });
  expect((await other.state()).status).toBe("CANCELLED");
});

test("the leader goes on with its rounds while it drops what has expired", async () => {
  const world = await open();
  const { store } = world;
  const dropUnused = vi.spyOn(store.seedLists, "dropUnused").mockReturnValue(new Promise(() => {}));
  vi.spyOn(store.leadership, "raise").mockResolvedValue(store);
  const cluster = inProcessCluster();
  onTestFinished(() => cluster.close());
  const leader = new Leader({ ...OPTIONS, store, cluster, bootTasks: [], courier: { log: SILENT } });
  cluster.joinAsMaster({ id: "m" }, (term) => leader.lead(term));
  await vi.waitFor(() => expect(dropUnused).toHaveBeenCalled());
  const run = await cancelling(world, "shop");
  await vi.waitFor(async () => expect((await run.state()).status).toBe("CANCELLED"), 5000);
});
