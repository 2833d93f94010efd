import { expect, test } from "vitest";
import { openDataFolder } from "../../storage/data-folder.ts";
import { cli, startCli, until } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";
import { keyFor } from "./callers.ts";
import { lead, startMaster } from "./master.ts";

test("only a registered worker can be drained, and one that has gone is listed until it is undrained", async () => {
  const { http, store, cluster } = await startMaster();
  await lead(cluster);
  expect((await http("POST /api/workers/w9/drain")).body).toMatchObject({
    status: "NOT_FOUND",
    message: expect.stringContaining("w9"),
  });
  expect(await http("POST /api/workers/m1/drain")).toMatchObject({
    status: 400,
    text: expect.stringContaining("is a master"),
  });
  await store.halts.setDrained("gone", true);
  expect((await http("GET /api/cluster")).body).toMatchObject({
    drained_absent: ["gone"],
    workers: [{ state: "active" }],
  });
  expect((await http("POST /api/workers/gone/undrain")).body).toEqual({ id: "gone", state: "absent" });
  expect((await store.halts.read()).drained).toEqual(new Set());

  await store.halts.setDrained("gone", true);
  await store.halts.setPaused(true);
  const { headers } = await keyFor(store, "acme", "admin");
  expect((await http("GET /api/cluster", "", headers)).body).toMatchObject({
    drained_absent: [],
    paused_at: expect.stringMatching(/Z$/),
  });
});

test("a pause that names no place says that it is the local data folder's", async () => {
  const path = scratch();
  await (await openDataFolder(path(".spinneret"), { create: true })).close();
  const paused = await cli(["cluster", "pause"], { cwd: path() });
  expect(paused).toMatchObject({ code: 0, stderr: expect.stringContaining("the data folder .spinneret") });
});

test("drain --wait ends when the worker has no run left, and the commands are audited", async () => {
  const { url, data, store, cluster, http } = await startMaster();
  const term = await lead(cluster);
  await term.assign(new Map([["w1", [{ runId: 1, task: "shop", createdAt: 0 }]]]));
  const waiting = startCli(["nodes", "drain", "w1", "--wait", "--server", url]);
  await until(async () => (await http("GET /api/cluster")).body.workers[0].state === "draining");
  expect(await cli(["cluster", "pause", "--data", data])).toMatchObject({ code: 0, stderr: "" });
  expect((await cli(["nodes", "--server", url])).stdout).toMatch(/^The cluster has been paused since .*w1 +draining/s);
  expect(waiting.child.exitCode).toBeNull();
  await term.assign(new Map([["w1", []]]));
  expect(await waiting.ended).toMatchObject({ code: 0, stdout: "w1: drained\n" });
  const logged = await store.audit.list("default", { after: 0, limit: 9 }, { withCluster: true });
  expect(logged.map(({ action, target, outcome }) => [action, target, outcome])).toEqual([
    ["PauseCluster", "", "OK"],
    ["DrainWorker", "w1", "OK"],
  ]);
});
