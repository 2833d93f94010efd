import { expect, test } from "vitest";
import { project, titlesOf, titleTask } from "../crawl/project.ts";
import { jsonLines, ROOT, startProcess, until } from "../support/cli.ts";
import { linkedPages, linkedTitles, page, startSite } from "../support/site.ts";

/** Twenty linked pages, of which one does not answer until it is released. */
async function siteWithHeldPage() {
  const pages = linkedPages(20);
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  const site = await startSite(async (hit) => {
    if (hit.path === "/p/1") await released;
    return pages(hit);
  });
  return { site, release, reached: () => until(() => site.hits("/p/1").length) };
}

test("items go to stdout, and the summary with its warnings to stderr", async () => {
  const site = await startSite({ "/": page("Home", ["/a", "/gone"]), "/a": page("A") });
  const rules = { page: { fields: { title: "title", price: ".price" }, follow: ["a"] } };
  const { code, stdout, stderr } = await project(titleTask(site.url(), { rules })).command("run", "task.json");

  expect(code).toBe(0);
  const item = { price: null, _rule: "page", _fetched_at: expect.stringMatching(/^\d{4}-.*Z$/) };
  expect(jsonLines(stdout)).toEqual([
    { ...item, title: "Home", _url: site.url() },
    { ...item, title: "A", _url: site.url("/a") },
  ]);
  expect(stderr).toContain("site: SUCCEEDED, 2 items from 2 pages");
  expect(stderr).toContain("1 failed: http_404 1");
  expect(stderr.match(/warning: .*/g)).toEqual(["warning: rules.page.fields.price never matched (tried 2 times)"]);
});

test("Ctrl-C stops with 130 and a command that resumes the run", async () => {
  const { site, release, reached } = await siteWithHeldPage();
  const folder = project(titleTask(site.url("/p/0")));
  const running = folder.start("--data", "state");
  await reached();
  const { code, stderr } = await running.kill("SIGINT");
  expect(code, stderr).toBe(130);
  const hint = /Resume with: spinneret (.*)/.exec(stderr)![1];
  expect(hint).toBe("run task.json --data state --out out.jsonl");

  release();
  expect((await folder.command(...hint.split(" "))).code).toBe(0);
  expect(folder.titles()).toEqual(linkedTitles(20));
  expect(site.hits("/p/0")).toHaveLength(1);
});

test("a second run of a task is refused, while another task shares the folder", async () => {
  const { site, release, reached } = await siteWithHeldPage();
  const elsewhere = await startSite({ "/": page("Elsewhere") });
  const other = JSON.stringify(titleTask(elsewhere.url(), { name: "other" }));
  const folder = project(titleTask(site.url("/p/0")), { "other.json": other });
  const first = folder.start();
  await reached();

  const second = await folder.start("--fresh").ended;
  expect(second.code).toBe(2);
  expect(second.stderr).toContain('"site" is already running');
  const beside = await folder.command("run", "other.json");
  expect(beside.code, beside.stderr).toBe(0);
  expect(titlesOf(jsonLines(beside.stdout))).toEqual(["Elsewhere"]);

  release();
  expect((await first.ended).code).toBe(0);
  expect(folder.titles()).toEqual(linkedTitles(20));
});

async function changedMidway() {
  const { site, release, reached } = await siteWithHeldPage();
  const folder = project(titleTask(site.url("/p/0")));
  const running = folder.start();
  await reached();
  await running.kill();
  release();
  folder.rewrite(titleTask(site.url("/p/0"), { rules: { page: { fields: { heading: "h1" }, follow: ["a"] } } }));
  return folder;
}

test("a resumed run keeps its rules though the task has changed, and says so", async () => {
  const folder = await changedMidway();
  const { code, stderr } = await folder.start().ended;
  expect(code, stderr).toBe(0);
  expect(stderr).toMatch(/The task has changed.*--fresh.*rules/);
  expect(folder.titles()).toEqual(linkedTitles(20));
});

test("--fresh starts again with the changed task", async () => {
  const folder = await changedMidway();
  expect(await folder.crawl("--fresh")).toMatchObject({ run_id: 2, version: 2 });
  expect(titlesOf(folder.items().map(({ heading }) => ({ title: heading })))).toEqual(linkedTitles(20));
});

test("the demo crawls its shop and shows the items", async () => {
  const demo = startProcess(process.execPath, ["examples/shop/demo.mjs"], { cwd: ROOT });
  const { code, stdout, stderr } = await demo.ended;
  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(/^sku +title +price +stock +tags$/m);
  expect(stdout).toMatch(/12 of \d+ items/);
  expect(stderr).toContain("1 failed: http_404 1");
  expect(stderr).toMatch(/skipped: .*robots 1/);
  expect(stderr).not.toContain("warning");
});
