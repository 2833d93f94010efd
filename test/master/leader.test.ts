import { expect, onTestFinished, test, vi } from "vitest";
import { inProcessCluster } from "../../cluster/in-process.ts";
import { SILENT } from "../../engine/log.ts";
import { Leader } from "../../master/leader/leader.ts";
import { demandsOf } from "../../master/leader/demands.ts";
import { measurePools } from "../../master/leader/pools.ts";
import { Reconciler } from "../../master/leader/reconciler.ts";
import { openSqlite } from "../../storage/sql/sqlite.ts";
import { openWorld, paths } from "../store/contract/world.ts";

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
  const leader = new Leader({ ...OPTIONS, store, cluster, bootTasks: [], notifier: { log: SILENT } });
  cluster.joinAsMaster({ id: "m" }, (term) => leader.lead(term));
  await vi.waitFor(() => expect(dropUnused).toHaveBeenCalled());
  const run = await cancelling(world, "shop");
  await vi.waitFor(async () => expect((await run.state()).status).toBe("CANCELLED"), 5000);
});

test("a new leader points the views at the runs that started while the last one still had them queued", async () => {
  const { store, db, start } = await open();
  const rules = { page: { fields: { title: "title" } } };
  const first = await start({ name: "shop", rules });
  await store.runs.publishViews([{ run: await first.state(), task: first.task }]);
  for (const change of ["cancel", "abandon"]) await store.runs.change(first.id, change).catch(() => {});
  const runs = [await start({ name: "shop", rules }), await start({ name: "new", rules })];
  vi.spyOn(store.leadership, "raise").mockResolvedValue(store);
  const cluster = inProcessCluster();
  onTestFinished(() => cluster.close());
  const leader = new Leader({ ...OPTIONS, store, cluster, bootTasks: [], notifier: { log: SILENT } });
  cluster.joinAsMaster({ id: "m" }, (term) => leader.lead(term));
  await expect
    .poll(() => db.all("SELECT run_id FROM views ORDER BY run_id"), { timeout: 20_000 })
    .toEqual(runs.map(({ id }) => ({ run_id: id })));
  expect([runs[0].id > first.id, await store.runs.aheadOfViews()]).toEqual([true, []]);
});

test("a pool's backlog is that of the runs which one more of its workers would get", async () => {
  const { store, start } = await open();
  const settings = [
    { name: "plain" },
    { name: "capped", workers: 1 },
    { name: "roomy", workers: 2 },
    { name: "near", requires: { zone: "eu" } },
    { name: "far", requires: { zone: "mars" } },
    { name: "rendered", fetcher: "chrome" },
    { name: "either", fetcher: "auto", requires: { zone: "eu" } },
  ];
  // Each has its own power of two, so a sum tells which were counted.
  const runs = [];
  for (const [n, own] of settings.entries()) runs.push(await start(own, paths(2 ** n)));
  const demands = demandsOf(await store.runs.unfinished(), (id) => runs.find((run) => run.id === id).task, new Map());
  const workers = ["working", "drained", "dead"].map((id) => ({
    id,
    processId: id,
    labels: { zone: "eu", chrome: "false" },
  }));
  for (const id of ["working", "drained"]) await store.processes.beat({ id, name: id });
  await store.halts.setDrained("drained", true);
  const assignments = new Map([["working", runs.slice(0, 4).map(({ id }) => ({ runId: id }))]]);
  expect(await measurePools(store, { workers, assignments }, demands, () => 0)).toEqual({
    http: { claimable: 1 + 4 + 8, workers: 1 },
    chrome: { claimable: 32 + 64, workers: 0 },
  });
  const inCrowd = demands.map((demand) => ({ ...demand, isOneEnough: true }));
  expect((await measurePools(store, { workers, assignments }, inCrowd, () => 0)).http.claimable).toBe(0);
});
