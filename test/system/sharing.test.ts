import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { titlesOf, titleTask } from "../crawl/project.ts";
import { MEMBER_RULES, members } from "../render/sites.ts";
import { until } from "../support/cli.ts";
import { linkedPages, linkedTitles, meanRate, page, rateBreach, startSite } from "../support/site.ts";
import { startFleet } from "./fleet.ts";

const pagesBy = (worker, task) =>
  worker.logs().findLast((line) => line.message === "Left a run" && line.task === task)?.settled;
const slowly = (ms, handler) => (hit) => sleep(ms).then(() => handler(hit));

test("three workers share a single host's crawl and its one budget", { timeout: 180_000 }, async () => {
  const fleet = await startFleet();
  const workers = await fleet.populate(1, 3);
  const partsOf = (task) => Promise.all(workers.map((worker) => until(() => pagesBy(worker, task))));

  // Bound by connections: each worker gets its part of the permits, and the site never sees more than their sum.
  const latent = await startSite(slowly(60, linkedPages(600)));
  await fleet.submit(titleTask(latent.url("/p/0"), { name: "spread", host_concurrency: 6 }));
  await fleet.succeeded("spread");
  const parts = await partsOf("spread");
  console.log(`600 pages over three workers: ${parts.join(", ")}; at most ${latent.peak()} of 6 connections`);
  expect(titlesOf(await fleet.items("spread"))).toEqual(linkedTitles(600));
  expect(Math.min(...parts)).toBeGreaterThan(600 * 0.2);
  expect(latent.peak()).toBe(6);
  expect(await fleet.sql("SELECT title FROM spread_page WHERE _url LIKE '%/p/7'")).toEqual([{ title: "Page 7" }]);

  // Bound by the rate: two tasks on three workers.
  const limited = await startSite(({ path }) => page(path));
  const names = ["a", "b"];
  await Promise.all(
    names.map((name) => fleet.submit(titleTask(limited.url(`/${name}/{1..150}`), { name, rate_limit: "20/1s" }))),
  );
  for (const name of names) await fleet.succeeded(name);
  console.log(
    `Two tasks at 20/s: ${(5 * meanRate(limited.log)).toFixed(1)}% used; by worker ${(await partsOf("a")).join(", ")} and ${(await partsOf("b")).join(", ")}`,
  );
  expect(rateBreach(limited.log, 20, 100)).toBeNull();
  expect(meanRate(limited.log)).toBeGreaterThanOrEqual(18);
  expect(limited.pages()).toHaveLength(300);

  // One worker logs in, and all use its session.
  const club = members(90, 1000);
  const guarded = await startSite(slowly(100, club.handler));
  const login = { url: guarded.url("/login"), form: { user: "ada", password: "s3cret" } };
  await fleet.submit(titleTask(guarded.url(), { name: "club", login, rules: MEMBER_RULES, host_concurrency: 3 }));
  expect([(await fleet.succeeded("club")).items, club.logins()]).toEqual([90, 1]);
  expect(Math.max(...(await partsOf("club")))).toBeLessThan(80);

  // One worker hears Retry-After, and all keep it.
  let refusedAt = 0;
  const busy = await startSite(({ path }) => {
    if (path !== "/40" || refusedAt) return page(path);
    refusedAt = performance.now();
    return { status: 429, headers: { "retry-after": "3" } };
  });
  await fleet.submit(titleTask(busy.url("/{1..80}"), { name: "busy", rate_limit: "30/1s" }));
  expect(await fleet.succeeded("busy")).toMatchObject({ items: 80 });
  expect(busy.log.filter(({ at }) => at > refusedAt + 1000 && at < refusedAt + 3000)).toEqual([]);
});

test("runs are placed by payload and labels, move with the workers, and obey pause, resume and cancel", {
  timeout: 180_000,
}, async () => {
  const fleet = await startFleet();
  const [leaving] = await fleet.populate(1, 3);
  const payloads = (expected) =>
    fleet.when("/api/cluster", ({ workers }) => workers.map(({ payload }) => payload).join() === expected);
  const site = await startSite(({ path }) => page(path));
  const names = ["a", "b", "c", "d", "e", "f"];
  for (const name of names)
    await fleet.submit(titleTask(site.url(`/${name}/{1..900}`), { name, workers: 1, rate_limit: "12/1s" }));
  await payloads("2,2,2");

  expect((await leaving.kill("SIGTERM")).code).toBe(0);
  await payloads("3,3");
  await fleet.submit(titleTask(site.url("/picky"), { name: "picky", requires: { zone: "eu" } }));
  await fleet.when("/api/tasks/picky/status", (run) => run.status === "SCHEDULING" && /worker/.test(run.waiting_for));
  await fleet.worker("w4", ["--label", "zone=eu"]);
  await fleet.succeeded("picky");
  await payloads("2,2,2");
  for (const name of names) await fleet.call("POST", `/api/tasks/${name}/cancel`);
  await payloads("0,0,0");
  // The worker that left handed its requests back, so none was fetched twice.
  expect(new Set(site.paths()).size).toBe(site.paths().length);

  const steered = await startSite(({ path }) => page(path));
  const silentAfter = async (command) => {
    expect((await fleet.command(command, "steered")).code).toBe(0);
    const at = performance.now();
    await sleep(3000);
    return steered.log.filter((hit) => hit.at > at + 2000);
  };
  await fleet.submit(titleTask(steered.url("/{1..2000}"), { name: "steered", rate_limit: "30/1s" }));
  await until(() => steered.log.length > 20);
  expect(await silentAfter("pause")).toEqual([]);
  const seen = steered.log.length;
  await fleet.call("POST", "/api/tasks/steered/resume");
  await until(() => steered.log.length > seen, { timeoutMs: 2000 });
  expect(await silentAfter("cancel")).toEqual([]);
  const { events } = await fleet.call("GET", "/api/tasks/steered/events");
  expect(events.map(({ status }) => status).join(" ")).toBe(
    "PENDING SCHEDULING RUNNING PAUSED RUNNING CANCELLING CANCELLED",
  );
});
