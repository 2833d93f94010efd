import { expect, test } from "vitest";
import { linkedPages, linkedTitles, page, startSite } from "../support/site.ts";
import { project, titleTask } from "./project.ts";

test.each([
  ["with Retry-After", { "retry-after": "1" }],
  ["without Retry-After", {}],
])("a site that answers 429 beyond its own limit, %s, is crawled whole by default", async (name, headers) => {
  const pages = linkedPages(18);
  const servedAt: number[] = [];
  const refusedAt: number[] = [];
  const site = await startSite((hit) => {
    const over = servedAt.filter((at) => hit.at - at < 1000).length >= 6;
    (over ? refusedAt : servedAt).push(hit.at);
    return over ? { status: 429, headers } : pages(hit);
  });
  const folder = project(titleTask(site.url("/p/0"), { rate_limit: undefined }));
  const report = await folder.crawl();
  console.log(`429 ${name}: ${refusedAt.length} refused, ${servedAt.length} served`);

  expect(report.failed).toEqual({});
  expect(folder.titles()).toEqual(linkedTitles(18));
  expect(refusedAt.length).toBeGreaterThan(0);
  expect(refusedAt.length).toBeLessThan(servedAt.length / 2);
});

test("Retry-After silences the whole host for that long", async () => {
  let refusedAt = 0;
  const site = await startSite(({ path, at }) => {
    if (path !== "/2" || refusedAt) return path === "/robots.txt" ? undefined : page(path);
    refusedAt = at;
    return { status: 503, headers: { "retry-after": "1" } };
  });
  expect(await project(titleTask(site.url("/{1..5}"), { rate_limit: "5/1s" })).crawl()).toMatchObject({ items: 5 });
  expect(site.log.find(({ at }) => at > refusedAt)!.at - refusedAt).toBeGreaterThanOrEqual(990);
});

test("a failing host is rested, and crawled whole once it recovers", async () => {
  let downUntil = 0;
  const site = await startSite(({ path, at }) => {
    if (path === "/robots.txt") return undefined;
    downUntil ||= at + 1200;
    return at < downUntil ? { status: 500 } : page(path);
  });
  const settings = { rate_limit: "100/1s", retry: { max_attempts: 3, backoff: "150ms" } };
  const report = await project(titleTask(site.url("/{1..80}"), settings)).crawl();
  expect(report).toMatchObject({ items: 80, pages_failed: 0 });
  expect(site.pages().filter(({ at }) => at < downUntil).length).toBeLessThan(50);
});

test("a host that never recovers is given up, and the run ends as failed", async () => {
  const site = await startSite(({ path }) => (path === "/robots.txt" ? undefined : { status: 500 }));
  const settings = { rate_limit: "100/1s", retry: { max_attempts: 2, backoff: "30ms" } };
  const folder = project(titleTask(site.url("/{1..300}"), settings));
  const { code, stderr } = await folder.start().ended;
  expect(code, stderr).toBe(1);
  expect(await folder.ask("status", "site")).toMatchObject({ status: "FAILED", pages_failed: 300, pages_queued: 0 });
  expect(site.pages().length).toBeLessThan(100);
});

test("a passing fault is retried up to max_attempts, and a lasting one is not retried", async () => {
  const site = await startSite({
    "/": page("Home", ["/flaky", "/broken", "/gone"]),
    "/flaky": () => (site.hits("/flaky").length < 3 ? { status: 500 } : page("Flaky")),
    "/broken": { status: 500 },
  });
  const folder = project(titleTask(site.url(), { retry: { backoff: "20ms" } }));
  expect((await folder.crawl()).failed).toEqual({ http_404: 1, http_500: 1 });
  expect(folder.titles()).toEqual(["Flaky", "Home"]);
  expect(["/flaky", "/broken", "/gone"].map((path) => site.hits(path).length)).toEqual([3, 3, 1]);
});
