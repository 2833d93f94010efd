import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { titlesOf, titleTask } from "../crawl/project.ts";
import { sumsBy } from "../metrics/support.ts";
import { startCli, until } from "../support/cli.ts";
import { linkedPages, linkedTitles, page, rateBreach, startSite } from "../support/site.ts";
import { keepCalling } from "./caller.ts";
import { KEY, longestGapMs, startFleet } from "./fleet.ts";

const PAGES = 600;
const SLOW = { timeoutMs: 60_000, everyMs: 20 };
const readiness = ({ url }) =>
  fetch(`${url}/readyz`).then(
    ({ status }) => status,
    () => null,
  );

test("a crawl and its callers go through a drain, a pause and a rolling restart", { timeout: 400_000 }, async () => {
  const pages = linkedPages(PAGES);
  let latencyMs = 100;
  const site = await startSite(async (hit) => {
    if (latencyMs) await sleep(latencyMs);
    return pages(hit) ?? page(hit.path);
  });
  const task = titleTask(site.url("/p/0"), { rate_limit: "25/1s" });
  const fleet = await startFleet({ config: "[chrome]\nenabled = false", files: { "task.json": JSON.stringify(task) } });
  const workers = await fleet.populate(2, 2);
  const leader = await fleet.leader();
  const follower = fleet.masters.find((master) => master !== leader);
  // It knows one master alone, and so has to wait for that one to come back.
  const waiting = startCli(["submit", fleet.path("task.json"), "--wait", "--server", leader.url, "--key", KEY]);
  const fetchesOn = (seen = site.log.length) => until(() => site.log.length > seen + 10, SLOW);
  const staffed = (...counts) =>
    fleet.when("/api/cluster", (view) => view.workers.map(({ tasks }) => tasks.length).join() === counts.join());
  await staffed(1, 1);
  await fetchesOn();
  const stopCalling = keepCalling(fleet.masters, "site", (n) => site.url(`/added/${n}`));

  expect(await fleet.command("nodes", "drain", "w1", "--wait")).toMatchObject({ code: 0, stdout: "w1: drained\n" });
  const ofW1 =
    "SELECT url FROM requests JOIN processes p ON p.id = owner WHERE p.name = 'worker/w1' AND state = 'leased'";
  expect(await fleet.sql(ofW1)).toEqual([]);
  await fleet.submit(
    titleTask(site.url("/rendered/{1..30}").replace("127.0.0.1", "localhost"), { name: "rendered", fetcher: "chrome" }),
  );
  const scraped = await until(async () => {
    const metrics = await (await fetch(`${leader.url}/metrics`)).text();
    return sumsBy(metrics, "spinneret_claimable_requests", "fetcher").chrome === 30 && metrics;
  }, SLOW);
  expect(sumsBy(scraped, "spinneret_workers", "fetcher")).toEqual({ http: 1, chrome: 0 });
  expect(
    sumsBy(scraped, "spinneret_claimable_requests", "fetcher").http,
    "no more than ten seconds of the rate",
  ).toBeLessThanOrEqual(250);

  async function restart(master, meanwhile = async () => {}) {
    // A call that is under way all through the master's going.
    const headers = { authorization: `Bearer ${KEY}`, expect: "100-continue", "content-type": "application/json" };
    const slow = request(`${master.url}/api/check`, { method: "POST", headers });
    await once(slow, "continue");
    master.away = true;
    master.signal("SIGTERM");
    await until(async () => (await readiness(master)) === 503);
    expect(await fleet.call("GET", "/api/whoami", undefined, master)).toMatchObject({ role: "cluster_admin" });
    await meanwhile();
    await until(async () => (await readiness(master)) === null);
    await sleep(1200);
    const [response] = await once(slow.end(JSON.stringify(task)), "response");
    expect(JSON.parse(await text(response))).toMatchObject({ problems: [] });
    expect((await master.ended).code).toBe(0);
    const next = await master.again();
    await until(async () => (await readiness(next)) === 200, SLOW);
    fleet.masters.push(next);
  }

  const figures = {};
  const rollingFrom = performance.now();
  // The follower leads while the old leader still has that call to answer.
  await restart(leader, async () => {
    const from = performance.now();
    expect(await fleet.leader()).toBe(follower);
    figures.handoverMs = Math.round(performance.now() - from);
  });

  async function replace(worker) {
    expect((await worker.kill("SIGTERM")).code).toBe(0);
    await worker.again();
    return fleet.formed(["w1", "w2"]);
  }
  expect((await replace(workers[0])).workers.map(({ state }) => state)).toEqual(["drained", "active"]);
  await fleet.call("POST", "/api/workers/w1/undrain");
  await staffed(1, 1);
  await replace(workers[1]);
  await staffed(1, 1);
  await fetchesOn();
  figures.gapMs = longestGapMs(site.log, rollingFrom, performance.now());

  await fleet.call("POST", "/api/cluster/pause");
  const pausedAt = performance.now();
  await restart(follower);
  await fleet.etcd.wipe();
  await staffed(1, 1);
  expect(await fleet.status("site")).toMatchObject({ status: "RUNNING", wait: { reason: "cluster_paused" } });
  figures.stoppedInMs = Math.round(site.log.at(-1).at - pausedAt);
  expect.soft(figures.stoppedInMs).toBeLessThan(1500);
  await fleet.call("POST", "/api/cluster/resume");
  await fetchesOn();

  const { added, failures, ...called } = await stopCalling();
  console.log(JSON.stringify({ ...figures, ...called }));
  expect.soft(failures).toEqual([]);
  expect(Math.min(called.repeats.http, called.repeats.grpc)).toBeGreaterThan(0);
  expect.soft(rateBreach(site.log, 25, 150)).toBeNull();
  latencyMs = 0;
  await fleet.submit({ ...task, rate_limit: "none" });
  expect(await waiting.ended).toMatchObject({ code: 0, stdout: expect.stringContaining("SUCCEEDED") });
  const titles = [...linkedTitles(PAGES), ...Array.from({ length: added }, (_, n) => `/added/${n}`)];
  expect(titlesOf(await fleet.items("site"))).toEqual(titles.sort());
  expect(site.pages(), "no page was fetched twice").toHaveLength(titles.length);
});
