import { expect, test } from "vitest";
import { until } from "../support/cli.ts";
import { json, linkedPages, page, redirect, startSite } from "../support/site.ts";
import { project, titleTask } from "./project.ts";

test("max_pages is exact, and the pages left over are accounted for", async () => {
  const site = await startSite(linkedPages(200));
  const report = await project(titleTask(site.url("/p/0"), { max_pages: 25 })).crawl();
  expect(site.pages()).toHaveLength(25);
  expect(report).toMatchObject({ status: "SUCCEEDED", items: 25, pages_queued: 0 });
  expect(report.skipped.max_pages).toBeGreaterThan(0);
});

test("max_depth counts the shortest path, even where that is found last", async () => {
  const site = await startSite({
    "/": page("Home", ["/slow", "/long-1"]),
    "/long-1": page("Long 1", ["/long-2"]),
    "/long-2": page("Long 2", ["/meeting"]),
    "/slow": async () => {
      await until(async () => site.hits("/meeting").length && (await folder.ask("status", "site")).items === 4);
      return page("Slow", ["/meeting"]);
    },
    "/meeting": page("Meeting", ["/edge"]),
    "/edge": page("Edge", ["/beyond"]),
    "/beyond": page("Beyond"),
  });
  const folder = project(titleTask(site.url(), { max_depth: 3 }));
  const report = await folder.crawl();
  expect(folder.titles()).toEqual(["Edge", "Home", "Long 1", "Long 2", "Meeting", "Slow"]);
  expect(report.skipped).toEqual({ max_depth: 1 });
  expect(site.hits("/beyond")).toEqual([]);
});

test.each([
  ["breadth_first", false],
  ["depth_first", true],
])("order = %s", async (order, deepFirst) => {
  const wide = Array.from({ length: 30 }, (_, n) => `/wide/${n}`);
  const site = await startSite(({ path }) => {
    if (path === "/robots.txt") return undefined;
    return page(path, path === "/" ? wide : path.endsWith("/deep") ? [] : [`${path}/deep`]);
  });
  await project(titleTask(site.url(), { order, host_concurrency: 1, rate_limit: "20/1s", max_pages: 31 })).crawl();
  expect(site.paths().some((path) => path.endsWith("/deep"))).toBe(deepFirst);
});

test("a page reached directly and by several redirects is stored once", async () => {
  const site = await startSite({
    "/": page("Home", ["/a", "/b", "/target"]),
    "/a": redirect("/target"),
    "/b": redirect("/a", 301),
    "/target": page("Target"),
  });
  const folder = project(titleTask(site.url()));
  await folder.crawl();
  expect(folder.titles()).toEqual(["Home", "Target"]);
});

test("a JSON API is paged by a cursor in POST bodies", async () => {
  const answers = {
    start: { data: [{ id: 1 }, { id: 2 }], next: 'a"b', has_more: true },
    'a"b': { data: [{ id: 3 }, { id: 4 }], next: "c&d", has_more: true },
    "c&d": { data: [{ id: 5 }], next: "unused", has_more: false },
  };
  const site = await startSite({ "/search": ({ body }) => json(answers[JSON.parse(body).after ?? "start"]) });
  const next = { json_path: "$.next", when: { json_path: "$.has_more" }, url: "{url}", method: "POST" };
  const follow = [{ ...next, json: { size: 2, after: "{value}" } }];
  const rules = { page: { each: "$.data[*]", fields: { id: { json_path: "$.id" } }, follow } };
  const folder = project(titleTask([{ url: site.url("/search"), method: "POST", json: { size: 2 } }], { rules }));
  await folder.crawl();

  expect(folder.items().map(({ id }) => id)).toEqual([1, 2, 3, 4, 5]);
  expect(site.pages().map(({ method, headers, body }) => [method, headers["content-type"], JSON.parse(body)])).toEqual([
    ["POST", "application/json", { size: 2 }],
    ["POST", "application/json", { size: 2, after: 'a"b' }],
    ["POST", "application/json", { size: 2, after: "c&d" }],
  ]);
});
