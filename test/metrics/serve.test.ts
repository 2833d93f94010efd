// The metrics and the logs of one process.
import { expect, test } from "vitest";
import { freePort } from "../../scripts/servers/index.mjs";
import { callHttp } from "../api/http.ts";
import { startMaster } from "../api/master.ts";
import { project, RUN, titleTask } from "../crawl/project.ts";
import { jsonLines, startCli, until } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";
import { page, startSite } from "../support/site.ts";
import { sumsBy } from "./support.ts";

test("serve has the metrics of both roles, and each line about a task names its tenant and run", async () => {
  const site = await startSite({ "/": page("Home", ["/gone"]) });
  const refusing = await startSite(() => ({ status: 400 }));
  const down = await startSite(() => ({ status: 503 }));
  const path = scratch({
    "c.toml": `[auth]\nadmin_key = "k"\n[egress]\nallow = "127.0.0.1"\n[[Tasks]]\nname = "boot"\nseeds = "${site.url()}"\nrate_limit = "none"\nrules.page.fields.title = "title"`,
  });
  const address = `127.0.0.1:${await freePort()}`;
  const flags = ["--config", "c.toml", "--http", address, "--grpc", "127.0.0.1:0", "--log-level", "debug"];
  const { output } = startCli(["serve", ...flags], { cwd: path() });
  const logs = () => jsonLines(output.stderr.slice(0, output.stderr.lastIndexOf("\n") + 1));
  const line = (text) => until(() => logs().find(({ message }) => message.startsWith(text)));
  const call = (route, body, tenant = "") =>
    callHttp(`http://${address}`, route, body, { authorization: "Bearer k", "spinneret-tenant": tenant });
  expect(await line("Started a task")).toMatchObject({ tenant: "default", task: "boot", run: 1, master: "local" });

  await call("POST /api/tenants", { name: "acme" });
  const outside = { sinks: { type: "webhook", url: down.url() }, webhook_url: refusing.url() };
  const intake = { type: "redis", url: `redis://${new URL(refusing.origin).host}`, list: "urls" };
  for (const task of [titleTask(site.url(), outside), titleTask(site.url(), { name: "fed", intake })])
    expect((await call("POST /api/tasks", task, "acme")).body).toMatchObject({ started: true });

  const about = { tenant: "acme", task: "site", run: 2 };
  expect(await line("Cannot deliver to a sink")).toMatchObject(about);
  expect(await line("Could not tell of a run's state")).toMatchObject(about);
  expect(await line("Cannot take from an intake")).toMatchObject({ tenant: "acme", task: "fed", run: 3 });
  for (const message of ["Assigned", "Working on a run", "An attempt failed", "Left a run", "Unassigned"])
    expect(await until(() => logs().find((each) => each.message === message && each.run === 2))).toMatchObject({
      ...about,
      worker: "local",
    });
  expect(logs().filter(({ master, worker }) => !(master ?? worker))).toEqual([]);
  expect(logs().filter(({ tenant, task, run }) => (task ?? run) && !(tenant && task))).toEqual([]);

  const { text, headers } = await callHttp(`http://${address}`, "GET /metrics");
  expect(headers["content-type"]).toBe("text/plain; version=0.0.4; charset=utf-8");
  expect(sumsBy(text, "spinneret_leader")).toEqual({ "": 1 });
  expect(sumsBy(text, "spinneret_items_total", "tenant", "task")).toMatchObject({ "acme site": 1 });
  expect(sumsBy(text, "spinneret_sink_lag_items", "tenant", "task")).toEqual({ "acme site": 1 });
  expect(sumsBy(text, "spinneret_store_duration_seconds_count", "operation").transaction).toBeGreaterThan(0);
});

test("a rendered page counts for Chrome, and its browser is shown", async () => {
  const site = await startSite({ "/": page("Home") });
  const address = `127.0.0.1:${await freePort()}`;
  const task = `name = "drawn"\nseeds = "${site.url()}"\nfetcher = "chrome"\nrate_limit = "none"\nrules.page.fields.title = "title"`;
  const cwd = scratch({ "c.toml": `[[Tasks]]\n${task}` })();
  const { output } = startCli(["serve", "--config", "c.toml", "--http", address, "--grpc", "127.0.0.1:0"], { cwd });
  await until(() => output.stderr.includes("Left a run"), { timeoutMs: 50_000 });
  const { text } = await callHttp(`http://${address}`, "GET /metrics");
  expect(sumsBy(text, "spinneret_requests_total", "fetcher", "status")).toEqual({ "http 404": 1, "chrome 200": 1 });
  expect(sumsBy(text, "spinneret_browsers")).toEqual({ "": 1 });
  const ofBrowsers = ["browsers_working", "browsers_idle", "browser_start_failures_total"];
  expect(ofBrowsers.map((name) => sumsBy(text, `spinneret_${name}`)[""])).toEqual([0, 1, 0]);
});

test("a call that fails for an unforeseen cause is logged with its tenant and task", async () => {
  const logged = [];
  const { http, store } = await startMaster({ apiLog: { error: (...line) => logged.push(line) } });
  store.tasks.get = () => Promise.reject(new Error("a bug"));
  expect((await http("GET /api/tasks/shop")).status).toBe(500);
  expect(logged).toMatchObject([["A call failed", { call: "GetTask", tenant: "default", task: "shop" }]]);
});

test("run --json names the tenant, task and run too, and does not load prom-client", async () => {
  const site = await startSite({ "/": page("Home", ["/gone"]) });
  const { path } = project(titleTask(site.url()));
  const options = { cwd: path(), env: { NODE_DEBUG: "module" } };
  const { stderr } = await startCli([...RUN, "--json", "--log-level", "debug"], options).ended;
  const failure = JSON.parse(stderr.split("\n").find((line) => line.includes('"An attempt failed"')));
  expect(failure).toMatchObject({ tenant: "default", task: "site", run: 1 });
  expect([stderr.includes("node_modules/winston"), stderr.includes("prom-client")]).toEqual([true, false]);
});
