import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { freePort } from "../../scripts/servers/free-port.mjs";
import { callHttp } from "../api/http.ts";
import { startMaster } from "../api/master.ts";
import { project, titlesOf } from "../crawl/project.ts";
import { jsonLines, startCli, until } from "../support/cli.ts";
import { shareReadingThreads } from "../support/shared-threads.ts";
import { linkedPages, linkedTitles, startSite } from "../support/site.ts";
import { archiving, BOOKS, bookRules, bookshop, booksOf, readWarc, workplace } from "./support.ts";

shareReadingThreads();

/** Once `down` is set, it drops every connection. */
async function shopThatGoesDown() {
  const [routes, state] = [bookshop(), { down: false }];
  const site = await startSite(({ path }, response) => (state.down ? void response.destroy() : routes[path]));
  const task = (price) => archiving(site.url(), { rules: bookRules(price) });
  const goDown = () => {
    state.down = true;
    site.log.length = 0;
  };
  return { site, task, goDown };
}

test("after a selector is fixed, try and reextract give the right items while the site is down", async () => {
  const { site, task, goDown } = await shopThatGoesDown();
  const folder = project(task(".price"));
  expect((await folder.command("run", "task.json", "--out", "site.warc.gz")).stderr).toContain("missing_field 3");
  expect(await readWarc(readFileSync(folder.path("site.warc.gz")))).toHaveLength(15);
  goDown();
  folder.rewrite(task(".cost"));

  const [moved, unknown] = await Promise.all(
    ["/old", "/more"].map((path) => folder.command("try", "task.json", site.url(path), "--archive", "--json")),
  );
  expect(moved.code, moved.stderr).toBe(0);
  expect(JSON.parse(moved.stdout)).toMatchObject({ rule: "book", items: [{ title: "Book 3", price: 3.5 }] });
  expect([unknown.code, JSON.parse(unknown.stdout).request.reason]).toEqual([1, "not_archived"]);

  const fixed = await folder.command("reextract", "task.json", "--out", "out.jsonl");
  expect([fixed.code, fixed.stderr]).toEqual([0, expect.stringContaining("re-extracted from the archive of run 1")]);
  expect(booksOf(folder.items())).toEqual(BOOKS);
  expect(booksOf(jsonLines((await folder.command("reextract", "site")).stdout))).toEqual(BOOKS);
  await folder.command("export", "site", "--out", "site.warc");
  expect(await readWarc(readFileSync(folder.path("site.warc")))).toHaveLength(15);
  expect(site.log).toEqual([]);
});

test("a crawl that is killed leaves no done page without its record", async () => {
  const site = await startSite(linkedPages(60, 3));
  const task = archiving(site.url("/p/0"), { host_concurrency: 2 });
  const folder = project(task);
  const running = folder.start();
  await until(() => site.log.length > 20, { everyMs: 1 });
  await running.kill();
  const { run, reextract } = workplace(folder.path(".spinneret"));
  expect((await run(task)).report).toMatchObject({ run_id: 1, status: "SUCCEEDED" });
  expect(titlesOf((await reextract(task)).items)).toEqual(linkedTitles(60));
});

test("a server's worker re-extracts, and the API streams the archive", async () => {
  const { site, task, goDown } = await shopThatGoesDown();
  const folder = project(task(".cost"));
  writeFileSync(folder.path("config.toml"), '[egress]\nallow = ["127.0.0.1/32"]');
  const http = `127.0.0.1:${await freePort()}`;
  startCli(["serve", "--config", "config.toml", "--http", http, "--grpc", "127.0.0.1:0"], { cwd: folder.path() });
  const call = (route, body?) => callHttp(`http://${http}`, route, body, { "content-type": "application/json" });
  const ended = () => until(async () => (await call("GET /api/tasks/site/status")).body.finished_at);
  await until(async () => (await call("GET /readyz").catch(() => null))?.status === 200);
  await call("POST /api/tasks", task(".price"));
  await ended();
  goDown();

  const { code, stderr } = await folder.command("reextract", "task.json", "--server", http, "--out", "out.jsonl");
  expect(code, stderr).toBe(0);
  expect(booksOf(folder.items())).toEqual(BOOKS);
  expect((await call("POST /api/tasks/site/reextract")).body).toMatchObject({
    run_id: 3,
    version: 2,
    archive_run_id: 1,
  });
  await ended();
  expect(booksOf(jsonLines((await call("GET /api/tasks/site/export")).text))).toEqual(BOOKS);
  const warc = await call("GET /api/tasks/site/export?format=warc");
  expect(warc.headers["content-type"]).toBe("application/warc");
  expect(await readWarc(Buffer.from(warc.text))).toHaveLength(15);
  expect((await call("POST /api/tasks/site/reextract", { ...task("p"), name: "other" })).status).toBe(400);
  expect(site.log).toEqual([]);
});

test("a server with no blob store refuses a task that archives, and one with no archive is not re-extracted", async () => {
  const { submit, http } = await startMaster();
  expect((await submit({ archive: true })).body.message).toMatch(/^archive: an archive needs a place.*\[blobs\]/);
  await submit();
  expect((await http("POST /api/tasks/shop/reextract")).body).toMatchObject({
    status: "FAILED_PRECONDITION",
    message: expect.stringContaining("has no archive"),
  });
});
