import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { project, titleTask } from "../crawl/project.ts";
import { jsonLines, until } from "../support/cli.ts";
import { page, type Routes, redirect, startSite } from "../support/site.ts";

async function crawled() {
  const routes: Routes = {
    "/robots.txt": { headers: { "content-type": "text/plain" }, body: "User-agent: *\nDisallow: /private" },
    "/": page("Home", ["/list", "/private", "/old"]),
    "/list": page("List", ["/gone", "/broken"]),
    "/old": redirect("/new"),
    "/new": page("New"),
    "/broken": { status: 500 },
  };
  const site = await startSite(routes);
  const folder = project(titleTask(site.url(), { retry: { max_attempts: 1 } }));
  await folder.crawl();
  const text = async (...args: string[]) => (await folder.command(...args)).stdout;
  return { routes, site, folder, text };
}

test("list, status and failures tell how a run went", async () => {
  const { site, folder, text } = await crawled();
  const status = await folder.ask("status", "site");
  expect(status).toMatchObject({ status: "SUCCEEDED", progress: 1, items: 3, pages_queued: 0, waiting_for: "" });
  expect([status.failed, status.skipped]).toEqual([{ http_404: 1, http_500: 1 }, { robots: 1 }]);
  expect(await text("status", "site")).toContain("site: SUCCEEDED, 3 items from 3 pages");
  expect((await folder.ask("list")).tasks).toMatchObject([{ name: "site", latest_run: status }]);
  expect(await text("list")).toMatch(/^site +SUCCEEDED +3 +3 +0 +2 /m);
  expect(await text("failures", "site")).toContain(`http_404: 1\n  ${site.url("/gone")}`);
  const { requests } = await folder.ask("failures", "site", "--reason", "http_500");
  expect(requests).toMatchObject([{ url: site.url("/broken"), http_status: 500, attempts: 1 }]);
  expect(await folder.command("status", "absent")).toMatchObject({ code: 2, stderr: expect.stringMatching("absent") });
});

test("why says what became of a URL, and how it was found", async () => {
  const { site, folder, text } = await crawled();
  expect((await folder.ask("why", "site", site.url("/gone#part"))).requests).toMatchObject([
    { state: "dead", reason: "http_404", depth: 2, path: [site.url(), site.url("/list")] },
  ]);
  expect(await text("why", "site", site.url("/private"))).toContain("skipped (robots)");
  expect(await text("why", "site", site.url("/old"))).toContain(`redirects led to ${site.url("/new")}`);
  expect(await text("why", "site", site.url("/unlinked"))).toContain("never found");
  expect(site.hits("/private")).toEqual([]);
});

test("export gives the run's items in each format", async () => {
  const { folder, text } = await crawled();
  expect(folder.titles()).toEqual(["Home", "List", "New"]);
  expect(jsonLines(await text("export", "site"))).toEqual(folder.items());
  expect(JSON.parse(await text("export", "site", "--format", "json"))).toEqual(folder.items());
  await folder.command("export", "site", "--out", "items.csv");
  const rows = readFileSync(folder.path("items.csv"), "utf8").trim().split("\r\n");
  expect(rows.map((row) => row.split(",")[0])).toEqual(["title", ...folder.items().map(({ title }) => title)]);
});

test("retry reopens the run, and the next run fetches only what was queued again", async () => {
  const { routes, site, folder } = await crawled();
  routes["/broken"] = page("Mended", ["/behind", "/"]);
  routes["/behind"] = page("Behind");
  const before = site.pages().length;
  expect(await folder.ask("retry", "site", "--reason", "http_500")).toEqual({ retried: 1 });

  const report = await folder.crawl();
  expect([report.run_id, report.failed]).toEqual([1, { http_404: 1 }]);
  expect(site.paths().slice(before)).toEqual(["/broken", "/behind"]);
  expect(folder.titles()).toEqual(["Behind", "Home", "List", "Mended", "New"]);
});

test("status says what a live run waits for", async () => {
  const site = await startSite({ "/": { status: 429, headers: { "retry-after": "600" } } });
  const folder = project(titleTask(site.url()));
  folder.start();
  await until(() => site.pages().length);
  await expect
    .poll(() => folder.ask("status", "site"), { timeout: 5000 })
    .toMatchObject({ status: "RUNNING", pages_queued: 1, waiting_for: expect.stringMatching(/Retry-After/i) });
});
