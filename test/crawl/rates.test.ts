import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { type Hit, linkedPages, meanRate, page, rateBreach, redirect, startSite } from "../support/site.ts";
import { project, titleTask } from "./project.ts";

/** How late a busy machine may deliver or notice a request. */
const JITTER_MS = 100;

function expectRate(what: string, log: Hit[], perSecond: number) {
  // The first two are robots.txt and a page that waits for a reading thread to start.
  const used = meanRate(log.slice(2)) / perSecond;
  console.log(`${what}: ${(100 * used).toFixed(1)}% of ${perSecond}/s used`);
  expect(rateBreach(log, perSecond, JITTER_MS)).toBeNull();
  expect(used).toBeGreaterThanOrEqual(0.9);
}

test("the check on a log notices a burst, and passes an even pace", () => {
  const logOf = (times: number[]) => times.map((at) => ({ at }) as Hit);
  expect(rateBreach(logOf([0, 100, 200, 300]), 10, 0)).toBeNull();
  expect(rateBreach(logOf([0, 1000, 1010, 1020, 5000]), 10, 50)).toBe("3 requests in 20 ms, from number 1");
});

test("rate_limit holds in every window, and is used", async () => {
  const site = await startSite(linkedPages(120));
  const report = await project(titleTask(site.url("/p/0"), { rate_limit: "30/1s" })).crawl();
  expect(report.items).toBe(120);
  expectRate("Plain pages", site.log, 30);
});

test("rate_limit holds, and is used, where every URL redirects", async () => {
  const site = await startSite(({ path }) => {
    if (path.startsWith("/old/")) return redirect(path.replace("old", "new"));
    return path.startsWith("/new/") ? page(path) : undefined;
  });
  const report = await project(titleTask(site.url("/old/{1..60}"), { rate_limit: "30/1s" })).crawl();
  expect(report.items).toBe(60);
  expect(site.pages()).toHaveLength(120);
  expectRate("Redirects", site.log, 30);
});

test("Crawl-delay slows a task that has no limit of its own", async () => {
  const pages = linkedPages(6);
  const robots = { headers: { "content-type": "text/plain" }, body: "User-agent: *\nCrawl-delay: 0.25\n" };
  const site = await startSite((hit) => (hit.path === "/robots.txt" ? robots : pages(hit)));
  expect(await project(titleTask(site.url("/p/0"))).crawl()).toMatchObject({ items: 6 });
  expect(rateBreach(site.pages(), 4, JITTER_MS)).toBeNull();
});

test("a task's limits hold over all of its hosts together", async () => {
  const sites = [await startSite(linkedPages(15)), await startSite(linkedPages(15))];
  const seeds = sites.map((site) => site.url("/p/0"));
  const report = await project(titleTask(seeds, { limits: [{ event_count: 20, event_dur: 1 }] })).crawl();
  expect(report.items).toBe(30);
  const log = sites.flatMap((site) => site.log);
  expect(rateBreach(log, 20, JITTER_MS)).toBeNull();
});

test("host_concurrency is reached and never passed", async () => {
  const site = await startSite(({ path }) => sleep(60, path === "/robots.txt" ? undefined : page(path)));
  const report = await project(titleTask(site.url("/{1..24}"), { host_concurrency: 3 })).crawl();
  expect(report.items).toBe(24);
  expect(site.peak()).toBe(3);
});

test("a hook that outlasts its slot brings no two requests closer, and the run still ends", async () => {
  const site = await startSite(({ path }) => page(path));
  const pre_request = `const end = Date.now() + (/[13]$/.test(request.url) ? 280 : 0); while (Date.now() < end);`;
  const folder = project(titleTask(site.url("/{1..5}"), { rate_limit: "10/1s", hooks: { pre_request } }));
  await folder.crawl();
  expect(folder.items()).toHaveLength(5);
  expect(rateBreach(site.log, 10, 60)).toBeNull();
});
