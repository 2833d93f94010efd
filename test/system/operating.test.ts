import { expect, test } from "vitest";
import { condaProgram } from "../../scripts/conda-packages.mjs";
import { freePort } from "../../scripts/servers/index.mjs";
import { titleTask } from "../crawl/project.ts";
import { cli, jsonLines, startCli, startProcess, until } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";
import { linkedPages, page, startSite } from "../support/site.ts";
import { KEY, startFleet } from "./fleet.ts";

test("real grpcurl and curl add and delete a resource through a follower", { timeout: 120_000 }, async ({ skip }) => {
  const grpcurl = condaProgram("grpcurl");
  skip(!grpcurl, "grpcurl is not installed");
  const fleet = await startFleet();
  await fleet.populate(2, 1);
  const leader = await fleet.leader();
  const follower = fleet.masters.find((master) => master !== leader);
  const site = await startSite(({ path }) => page(path));
  await fleet.call("POST", "/api/tasks?start=false", titleTask(site.url("/{1..900}"), { rate_limit: "5/1s" }));

  const common = ["-H", `Authorization: Bearer ${KEY}`, "-d", '{"name":"site"}'];
  const byGrpc = (method) => [grpcurl, ["-plaintext", ...common, follower.grpc, `CrawlerMaster/${method}`]];
  const byHttp = (method) => [
    "curl",
    ["--silent", "--noproxy", "*", "--fail-with-body", "-X", method, ...common, `${follower.url}/crawler/resource`],
  ];
  for (const [add, remove] of [
    [byGrpc("AddResource"), byGrpc("DeleteResource")],
    [byHttp("POST"), byHttp("DELETE")],
  ]) {
    const added = await startProcess(...add).ended;
    expect(JSON.parse(added.stdout), added.stderr).toEqual({
      id: "w1",
      Address: expect.stringMatching(/^127.0.0.1:\d+$/),
    });
    expect(await startProcess(...remove).ended).toMatchObject({ code: 0 });
    await fleet.when("/api/tasks/site/status", ({ status }) => status === "CANCELLED");
  }
});

test("nodes wait for their servers, start [[Tasks]] once, refuse a twin, and spare a worker whose memory is high", {
  timeout: 120_000,
}, async () => {
  const site = await startSite(linkedPages(5));
  const config = 'tasks_dir = "."\n[[Tasks]]\nName = "boot"\nMaxDepth = 1\n';
  const fleet = await startFleet({
    config,
    files: { "boot.json": JSON.stringify(titleTask(site.url("/p/0"), { name: "boot" })) },
  });
  await Promise.all([fleet.etcd.kill("SIGKILL"), fleet.db.kill("SIGKILL")]);
  const [first, full] = [
    await fleet.master("m1"),
    await fleet.worker("full", [], '[GRPCServer]\nmemory_limit = "1MB"\n'),
  ];
  for (const node of [first, full]) {
    await until(() => /MySQL/.test(node.output.stderr) && /etcd/.test(node.output.stderr));
    expect(
      await Promise.all(["healthz", "readyz"].map(async (probe) => (await fetch(`${node.url}/${probe}`)).status)),
    ).toEqual([200, 503]);
  }
  await Promise.all([fleet.etcd.start(), fleet.db.start()]);
  await fleet.formed(["full"]);
  await until(async () => (await fetch(`${full.url}/readyz`)).ok);
  await fleet.when("/api/tasks/boot/status", ({ status }) => status === "SCHEDULING");

  const twin = await (await fleet.worker("full")).ended;
  expect(twin).toMatchObject({ code: 2, stderr: expect.stringContaining(full.grpc) });
  expect(site.log).toEqual([]);
  await fleet.worker("w1", [], "[chrome]\nenabled = false\n");
  expect(await fleet.succeeded("boot")).toMatchObject({ items: 5 });
  await fleet.submit(titleTask(site.url("/p/0"), { name: "rendered", fetcher: "chrome" }));
  await fleet.when("/api/tasks/rendered/status", ({ waiting_for }) => /Chrome/.test(waiting_for));

  first.away = true;
  await first.kill("SIGTERM");
  const second = await fleet.master("m2");
  await fleet.leader();
  await fleet.submit(titleTask(site.url("/p/4"), { name: "later" }));
  await fleet.succeeded("later");
  expect(await fleet.status("rendered")).toMatchObject({ status: "SCHEDULING", pages_done: 0, pages_failed: 0 });
  expect(second.output.stderr).toContain("Leading");
  expect((await fleet.call("GET", "/api/tasks/boot/runs")).runs).toHaveLength(1);

  // A database that is frozen, and so refuses nothing, holds up neither a probe nor a shutdown.
  await fleet.db.kill("SIGSTOP");
  expect(await (await fetch(`${second.url}/readyz`)).text()).toContain("MySQL does not answer");
  full.signal("SIGTERM");
  await until(() => full.child.exitCode === 0, { timeoutMs: 20_000 });
  await fleet.db.kill("SIGCONT");
});

test("serve does it all in one process, and resumes by itself after a kill", { timeout: 120_000 }, async () => {
  const site = await startSite(({ path }) => page(path));
  const seeds = Array.from({ length: 120 }, (_, n) => site.url(`/${n}`));
  const task = { ...titleTask(undefined, { rate_limit: "40/1s" }), seeds_file: "seeds.txt" };
  const path = scratch({
    "task.json": JSON.stringify(task),
    "seeds.txt": seeds.join("\n"),
    "config.toml": 'egress.allow = ["127.0.0.0/8"]',
  });
  const http = `127.0.0.1:${await freePort()}`;
  const serve = () =>
    startCli(["serve", "--config", "config.toml", "--http", http, "--grpc", "127.0.0.1:0"], { cwd: path() });
  const first = serve();
  await until(() =>
    fetch(`http://${http}/readyz`).then(
      ({ ok }) => ok,
      () => false,
    ),
  );
  expect(await serve().ended).toMatchObject({ code: 2, stderr: expect.stringContaining("another") });

  const submitted = cli(["submit", "task.json", "--wait", "--server", `http://${http}`], { cwd: path() });
  await until(() => site.log.length > 30);
  await first.kill();
  const second = serve();
  expect(await submitted).toMatchObject({ code: 0 });
  const { stdout } = await cli(["export", "site", "--server", `http://${http}`]);
  expect(
    jsonLines(stdout)
      .map(({ _url }) => String(_url))
      .sort(),
  ).toEqual(seeds.toSorted());
  expect((await second.kill("SIGTERM")).code).toBe(0);
});
