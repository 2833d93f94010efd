import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createRouter } from "../../spider/router.ts";
import { parseTask } from "../../spider/task/parse.ts";
import { openDataFolder } from "../../storage/data-folder.ts";
import { vault } from "../secrets/support.ts";
import { titlesOf } from "../crawl/project.ts";
import { shareReadingThreads } from "../support/shared-threads.ts";
import { json, linkedPages, page, redirect, startSite } from "../support/site.ts";
import { archiving, BOOKS, bookRules, bookshop, booksOf, workplace } from "./support.ts";

shareReadingThreads();

test("pages that were dead letters give their items once the selector is fixed, and the site is asked nothing", async () => {
  const site = await startSite(bookshop());
  const { run, reextract } = workplace();
  const crawl = await run(archiving(site.url(), { rules: bookRules(".price") }));
  expect(crawl.report).toMatchObject({ items: 0, failed: { missing_field: 3, http_404: 1 } });
  const [asked, crawledBy] = [site.log.length, new Date().toISOString()];

  const rules = { ...bookRules(".cost", "renamed"), list: { follow: ["a", "link[rel=next]"] } };
  // None of these may be used, or waited for.
  const online = {
    rate_limit: "1/1h",
    login: { url: site.url("/login"), form: { user: "ada" } },
    proxy: { provider_url: site.url("/proxies") },
    fetcher: "chrome",
    hooks: { pre_request: "throw new Error('no request is made')" },
  };
  for (const settings of [{}, online]) {
    const { items, report, requests } = await reextract(archiving(site.url(), { rules, ...settings }));
    expect(booksOf(items)).toEqual(BOOKS);
    expect(items.filter(({ _fetched_at, _rule }) => _fetched_at < crawledBy && _rule === "renamed")).toHaveLength(3);
    expect(report).toMatchObject({ status: "SUCCEEDED", archive_run_id: crawl.report.run_id, pages_redirected: 1 });
    expect([report.failed, report.skipped]).toEqual([{ http_404: 1 }, { not_archived: 1 }]);
    expect(requests.find(({ reason }) => reason === "not_archived").url).toBe(site.url("/more"));
  }
  expect(site.log).toHaveLength(asked);
});

test("unchanged rules give the very same items, through retries, posts, dropped parameters and hooks", async () => {
  let tries = 0;
  const site = await startSite(({ path, body, headers }) => {
    if (path === "/sitemap.xml")
      return {
        headers: { "content-type": "text/xml" },
        body: `<urlset><url><loc>${site.url("/flaky")}</loc></url></urlset>`,
      };
    if (path === "/flaky") return ++tries === 1 ? { status: 500 } : page("Flaky");
    if (path === "/search") return page(`Found ${body}`);
    if (path === "/tracked") return redirect("/plain?utm=1");
    if (path === "/gate" && !headers.cookie)
      return { status: 302, headers: { location: "/gate", "set-cookie": "seen=1" } };
    return path === "/robots.txt" ? undefined : page(path);
  });
  const searches = ["a", "b"].map((body) => ({ url: site.url("/search"), method: "POST", body }));
  const settings = {
    sitemaps: site.url("/sitemap.xml"),
    drop_params: "utm",
    retry: { max_attempts: 2, backoff: "1ms" },
    hooks: { post_response: "return { text: response.text.replace('<title>', '<title>+') }" },
  };
  const task = archiving([...searches, site.url("/tracked"), site.url("/gate")], settings);
  const { run, reextract } = workplace();
  const { items } = await run(task);
  expect(titlesOf(items)).toEqual(["+/gate", "+/plain?utm=1", "+Flaky", "+Found a", "+Found b"]);
  const byTitle = (list) => list.toSorted((a, b) => a.title.localeCompare(b.title));
  expect(byTitle((await reextract(task)).items)).toEqual(byTitle(items));
  // The crawl never asked for this URL, but a redirect settled it.
  expect((await reextract(archiving(site.url("/plain"), { drop_params: "utm" }))).items).toMatchObject([
    { title: "/plain?utm=1" },
  ]);
});

test("max_pages is not spent on pages that the crawl never got to", async () => {
  const site = await startSite(linkedPages(40));
  const { run, reextract } = workplace();
  const task = archiving(site.url("/p/0"), { max_pages: 6, host_concurrency: 1 });
  const { items } = await run({ ...task, order: "depth_first" });
  const again = await reextract(task);
  expect(items).toHaveLength(6);
  expect(again.items).toEqual(items);
});

test("the latest archive is that of a run in which every page failed its rule, but not of one that found the site down", async () => {
  let reply = page("Old");
  const site = await startSite({ "/": () => reply });
  const { run, reextract } = workplace();
  const task = (selector) =>
    archiving(site.url(), { rules: { page: { fields: { name: { selector, required: true } } } } });
  await expect(reextract(task("h1"))).rejects.toThrow('"site" has no archive with a page in it; set `archive = true`');
  const first = await run(task("h1"));
  for (reply of ["<h2>New</h2>", { status: 500 }]) expect((await run(task("h1"))).report.status).toBe("FAILED");
  expect((await reextract(task("h2"))).items).toMatchObject([{ name: "New" }]);
  expect((await reextract(task("h1"), { runId: first.report.run_id })).items).toMatchObject([{ name: "Old" }]);
});

test("a file is kept again, and what no rule could read is not in the archive", async () => {
  const site = await startSite({
    "/": `<img src="/a.png"><a href="/data">on</a>`,
    "/a.png": { headers: { "content-type": "image/png" }, body: "picture" },
    "/data": json({ id: 7 }),
  });
  const { data, run, reextract } = workplace();
  const rules = { page: { fields: { image: { selector: "img", attribute: "src", type: "file" } }, follow: "a" } };
  await run(archiving(site.url(), { rules }));
  const wider = { ...rules, api: { match: "/data", fields: { id: { json_path: "$.id" } } } };
  const { items, report, requests } = await reextract(archiving(site.url(), { rules: wider }));
  expect(readFileSync(join(data, "blobs", String(report.run_id), items[0].image), "utf8")).toBe("picture");
  expect(requests.find(({ url }) => url.endsWith("/data"))).toMatchObject({
    reason: "not_archived",
    detail: expect.stringContaining("no rule could read application/json"),
  });
});

test("a crawl and a re-extraction never take each other's place unasked, and a stopped re-extraction resumes", async () => {
  const site = await startSite(linkedPages(3));
  const { run, reextract } = workplace();
  const task = archiving(site.url("/p/0"));
  await run(task);
  const stopped = (await reextract(task, {}, AbortSignal.abort())).report;
  expect(stopped.finished_at).toBe("");
  await expect(run(task)).rejects.toThrow("has an unfinished re-extraction");
  expect((await reextract(task)).report).toMatchObject({ run_id: stopped.run_id, items: 3 });

  const outdated = (await reextract(task, {}, AbortSignal.abort())).report;
  const edited = await reextract({ ...task, rules: { page: { fields: { heading: "h1" } } } });
  expect([edited.report.run_id, edited.items]).toMatchObject([outdated.run_id + 1, [{ heading: "Page 0" }]]);

  await run(task, {}, AbortSignal.abort());
  await expect(reextract(task)).rejects.toThrow("has an unfinished crawl");
  expect((await reextract(task, { fresh: true })).items).toHaveLength(3);
});

test("pages that were added to the crawl are read too, and a lost segment is a dead letter that says so", async () => {
  const site = await startSite(({ path }) => page(path));
  const { data, run, reextract } = workplace();
  const task = archiving(site.url("/seed"));
  const { run_id: id } = (await run(task, {}, AbortSignal.abort())).report;
  const store = await openDataFolder(data, { create: false, vault });
  await store.runs.addSeeds(
    id,
    ["/seed", "/added"].map((path) => createRouter(parseTask(task))(new URL(site.url(path)))),
  );
  await store.runs.change(id, "seeded");
  await store.close();
  await run(task);
  expect((await reextract(task)).items).toMatchObject([{ title: "/added" }, { title: "/seed" }]);

  rmSync(join(data, "blobs", String(id)), { recursive: true });
  const { report, requests } = await reextract(task);
  expect(report).toMatchObject({ status: "FAILED", failed: { archive_damaged: 2 } });
  expect(requests[0].detail).toContain("is not in the blob store");
  await expect(reextract(task, { warc: "warc" })).rejects.toThrow("is not in the blob store");
});
