// The API and a real leader on one store. No worker joins, so a run stays unfinished until the test ends it.
import { setImmediate } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { SILENT } from "../../engine/log.ts";
import { startBootTasks } from "../../master/leader/boot-tasks.ts";
import { attend } from "../../master/leader/duties.ts";
import { scheduler } from "../../master/leader/scheduler.ts";
import { openSqlite } from "../../storage/sql/sqlite.ts";
import { openStore } from "../../storage/store.ts";
import { Leader } from "../../master/leader/leader.ts";
import { parseTask } from "../../spider/task/parse.ts";
import { openBlobs } from "../../connectors/blobs/open.ts";
import { SHOP, shop, startMaster } from "../api/master.ts";
import { cli, until } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";

const FAR = { cron: "0 0 9 1 7 ? 2150", timezone: "Asia/Tokyo" };
const FAR_AT = "2150-07-01T00:00:00.000Z";

function lead({ store, cluster }, options = {}) {
  const settings = { strategy: "least_payload", log: SILENT, bootTasks: [], blobs: null, taskDefaults: {} };
  const leader = new Leader({ ...settings, store, cluster, notifier: { log: SILENT, vault: null }, ...options });
  return cluster.joinAsMaster({ id: "m" }, (term) => leader.lead(term));
}

test("submitting schedules a task, and its next run shows everywhere before it has run", async () => {
  const { http, grpc, submit, url } = await startMaster();
  expect((await submit(FAR, "?start=false")).body).toMatchObject({ next_run_at: "" });
  expect((await http("GET /api/tasks/shop/status")).status).toBe(404);
  const next = { next_run_at: FAR_AT, schedule: { state: "ON", timezone: "Asia/Tokyo" } };
  expect((await submit(FAR)).body).toMatchObject({ ...next, started: false });
  expect((await http("GET /api/tasks/shop")).body).toMatchObject(next);
  expect((await grpc("ListTasks")).tasks).toMatchObject([{ ...next, latest_run: null }]);
  expect((await http("GET /api/tasks/shop/status")).body).toMatchObject({ ...next, run_id: 0, status: "PENDING" });
  const [status, list] = await Promise.all([cli(["status", "shop", "--server", url]), cli(["list", "--server", url])]);
  expect(status.stdout).toContain(`the next run is at ${FAR_AT} (Wed 2150-07-01 09:00:00 +09:00)`);
  expect(list.stdout).toContain(FAR_AT);

  expect((await cli(["schedule", "stop", "shop", "--server", url])).stdout).toBe("shop: its schedule is stopped\n");
  expect((await submit({ ...FAR, description: "d" }, "?start=false")).body.schedule.state).toBe("STOPPED");
  expect(await grpc("StartSchedule", { name: "shop" })).toMatchObject({ state: "ON", next_tick_at: FAR_AT });
  expect((await cli(["start", "shop", "--server", url])).stdout).toBe("shop: run 1 of version 2 is PENDING\n");
  expect((await http("POST /api/tasks/shop/start")).body.run_id).toBe(1);
  expect((await submit({ ...FAR, rate_limit: "1/1s" })).body).toMatchObject({ ...next, applied: ["rate_limit"] });
  expect((await submit({ cron: "0 0 0 1 1 ? 2020" })).body.message).toContain("never fires again");
});

test("the leader starts a due run with the operator's proxy, and a missing secret stops only its own task", async () => {
  const taskDefaults = { proxy: ["http://127.0.0.1:1"] };
  const master = await startMaster({ taskDefaults });
  const { store, http, submit } = master;
  const past = { start_time: "2020-01-01" };
  await submit({ ...past, name: "locked" });
  await submit({ ...past, name: "locked", cookie: "a=${secret:GONE}" }, "?start=false");
  await submit(past);
  lead(master, { taskDefaults });
  const run = await until(() => store.runs.latest(SHOP));
  expect((await store.runs.definition(run.id)).proxy).toEqual({ list: taskDefaults.proxy });
  const schedule = await until(async () => {
    const { body } = await http("GET /api/tasks/locked/status");
    return body.schedule.ticks_failed && body.schedule;
  });
  expect(schedule).toMatchObject({
    state: "ENDED",
    last_outcome: "failed",
    last_cause: expect.stringContaining("GONE"),
  });
});

test("the leader retries a failed run, and prunes the old one with its blobs", async () => {
  const blobs = openBlobs({ kind: "folder", path: scratch()("blobs") });
  const master = await startMaster({ blobs });
  const { store, submit, crawl } = master;
  await submit({ keep_runs: 2, max_run_retries: 1, run_retry_backoff: "1ms" });
  await crawl(() => ["{}"]);
  await blobs.put(1, "files/a.txt", Buffer.from("a"), "text/plain");
  await master.http("POST /api/tasks/shop/start");
  await crawl(() => null);
  lead(master, { blobs });
  await until(async () => (await store.runs.latest(SHOP)).retry === 1);
  await crawl(() => ["{}"]);
  await master.http("POST /api/tasks/shop/start");
  await crawl(() => ["{}"]);
  await until(async () => (await blobs.get(1, "files/a.txt")) === null);
  // The failed run goes too, once its workers have had their time to stop.
  const { runs } = (await master.http("GET /api/tasks/shop/runs")).body;
  expect(runs.filter(({ status }) => status === "SUCCEEDED").map((run) => run.run_id)).toEqual([4, 3]);
});

test("one tenant's slow duty holds up no other's", async () => {
  const duties = { tenantsDue: async () => ["slow", "other"], due: async (tenant) => [{ tenant }] };
  const perform = vi.fn(({ tenant }) => (tenant === "slow" ? new Promise(() => {}) : Promise.resolve()));
  const stop = new AbortController();
  void attend({ duties }, [{ kinds: [], perform }], SILENT, stop.signal);
  await until(() => perform.mock.calls.length >= 3).finally(() => stop.abort());
  expect(perform.mock.calls.slice(0, 3).map(([{ tenant }]) => tenant)).toEqual(["slow", "other", "other"]);
});

test("a duty that keeps failing does not make those behind it wait", async () => {
  const left = new Set(Array.from({ length: 250 }, (_, id) => ({ id })));
  const duties = { tenantsDue: async () => ["one"], due: async (_, __, limit) => [...left].slice(0, limit) };
  const stop = new AbortController();
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => (stop.abort(), void vi.useRealTimers()));
  const perform = async (duty) => (duty.id ? void left.delete(duty) : Promise.reject(new Error("broken")));
  void attend({ duties }, [{ kinds: [], atOnce: 50, perform }], SILENT, stop.signal);
  for (let turn = 0; turn < 50; turn++) await setImmediate().then(() => vi.advanceTimersByTimeAsync(10));
  expect([...left]).toEqual([{ id: 0 }]);
});

test("a task of the configuration is scheduled, and a boot does not undo a stop", async () => {
  const { store } = await startMaster();
  const boot = async (settings) => {
    await startBootTasks(store, { bootTasks: [parseTask(shop(settings))], taskDefaults: {}, log: SILENT });
    return (await store.duties.outlook(SHOP)).tickAt;
  };
  expect(await boot(FAR)).toBe(Date.parse(FAR_AT));
  await store.duties.stopSchedule(SHOP);
  expect([await boot(FAR), await boot({ ...FAR, max_depth: 1 })]).toEqual([null, Date.parse(FAR_AT)]);
  expect(await store.runs.latest(SHOP)).toBeNull();
});

test("the runs of a crowd of ticks have their seeds from the start, unless those are many", async () => {
  const store = await openStore(await openSqlite(":memory:"));
  onTestFinished(() => store.close());
  const seeds = ["http://a.test/{1..21}", ...Array(24).fill("http://a.test/{1..2}")];
  for (const [n, seed] of seeds.entries()) {
    const ref = { tenant: "default", name: `t${n}` };
    const settings = { name: ref.name, seeds: [seed], start_time: "2020-01-01T00:00:00Z", rules: { page: {} } };
    await store.tasks.save(ref, settings);
    await store.duties.startSchedule(ref);
  }
  const views = { publish: vi.fn() };
  const runner = scheduler(store, { views, taskDefaults: {}, blobs: null, vault: null, log: SILENT, wake() {} });
  await Promise.all((await store.duties.due("default", ["tick"], 100)).map((duty) => runner.perform(duty)));
  const runs = await Promise.all(seeds.map((_, n) => store.runs.latest({ tenant: "default", name: `t${n}` })));
  const states = runs.map(({ status, counts }) => [status, counts.pagesQueued]);
  expect(states).toEqual([["PENDING", 0], ...Array(24).fill(["SCHEDULING", 2])]);
  expect(views.publish).toHaveBeenCalledTimes(24);
});
