import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openDataFolder } from "../../storage/data-folder.ts";
import { shareReadingThreads } from "../support/shared-threads.ts";
import { vault } from "../secrets/support.ts";
import { page, startSite } from "../support/site.ts";
import { archiving, BOOKS, bookRules, bookshop, booksOf, readWarc, TITLES, workplace } from "./support.ts";

shareReadingThreads();

/** Its pages have an ETag. `statuses` gives those of the answers since its last call. */
async function taggedShop() {
  const routes = bookshop();
  const answered = [];
  const site = await startSite(({ path, headers }) => {
    const body = routes[path];
    if (typeof body !== "string") return body;
    const etag = `"${Buffer.from(body).toString("hex").slice(-40)}"`;
    answered.push(headers["if-none-match"] === etag ? 304 : 200);
    return answered.at(-1) === 304 ? { status: 304 } : { headers: { etag }, body };
  });
  return { site, routes, statuses: () => answered.splice(0).sort((a, b) => a - b) };
}

test("a crawl that got 304s has a whole archive of its own", async () => {
  const { site, routes, statuses } = await taggedShop();
  const { data, run, reextract } = workplace();
  const forget = ({ report }) => rmSync(join(data, "blobs", String(report.run_id)), { recursive: true });
  const task = archiving(site.url(), { rules: bookRules("h1") });
  const first = await run(task);
  routes["/book/2"] = '<h1>Book 2</h1><p class="cost">9</p>';
  statuses();
  const second = await run(task);
  expect(statuses()).toEqual([200, 304, 304, 304]);
  forget(first);

  const fixed = { ...task, rules: bookRules(".cost") };
  const expected = BOOKS.with(1, ["Book 2", 9]);
  const { items, report } = await reextract({ ...fixed, archive: false, reload: false });
  expect([booksOf(items), report.archive_run_id, statuses()]).toEqual([expected, second.report.run_id, []]);
  expect(items[0]._fetched_at).toBe(first.items[0]._fetched_at);
});

test("a 304 never keeps what a re-extraction read, since that was asked for with other headers", async () => {
  const site = await startSite(({ headers }) =>
    headers["if-none-match"] ? { status: 304 } : { headers: { etag: '"1"' }, body: page(headers["x-language"]) },
  );
  const { run, reextract } = workplace();
  const task = (language) => archiving(site.url(), { headers: { "x-language": language } });
  await run(task("en"));
  expect((await reextract(task("de"))).items).toMatchObject([{ title: "en" }]);
  expect((await run(task("de"))).items).toMatchObject([{ title: "de" }]);
});

test("with reload = false a run archives what it fetched, and a re-extraction reads the earlier runs too", async () => {
  const { site, routes } = await taggedShop();
  const { run, reextract } = workplace();
  const task = (price) => archiving(site.url(), { rules: bookRules(price), reload: false });
  await run(task("h1"));
  routes["/"] += '<a href="/book/4">new</a>';
  routes["/book/4"] = '<h1>Book 4</h1><p class="cost">4.5</p>';
  const { warc } = await run(task("h1"), { warc: "warc" });
  const archived = (await readWarc(warc)).filter(({ type, url }) => type === "response" && /book\/\d/.test(url));
  expect(archived.map(({ url }) => url)).toEqual([site.url("/book/4")]);
  expect(booksOf((await reextract(task(".cost"))).items)).toEqual([...BOOKS, ["Book 4", 4.5]]);
  expect((await run(task(".cost"))).report).toMatchObject({ items: 0, skipped: { already_stored: 4 } });
});

test("no site is asked for a link that a re-extraction read with its session masked", async () => {
  const headers = { "set-cookie": "sid=session12345" };
  const site = await startSite({ "/": { headers, body: page("Home", ["/a?sid=session12345"]) } });
  const { run, reextract } = workplace();
  const task = archiving(site.url(), { reload: false });
  for (const step of [run, reextract, run]) await step(task);
  expect(site.paths()).toEqual(["/", "/a?sid=session12345"]);
});

test("a page with no earlier record is fetched in full", async () => {
  const { site, statuses } = await taggedShop();
  const { data, run, reextract } = workplace();
  const task = archiving(site.url(), { rules: bookRules(".cost") });
  await run({ ...task, archive: false });
  statuses();
  const { report } = await run(task);
  expect(statuses()).toEqual([200, 200, 200, 200]);
  rmSync(join(data, "blobs", String(report.run_id)), { recursive: true });
  await run(task);
  expect(statuses()).toEqual([200, 200, 200, 200, 304, 304, 304, 304]);
  expect(booksOf((await reextract(task)).items)).toEqual(BOOKS);
});

test("the items of a page that the archive lacks, and of those behind it, are not removed", async () => {
  const site = await startSite({ "/": page("Home", ["/a"]), "/a": page("A", ["/b"]), "/b": page("B") });
  const { data, run, reextract } = workplace();
  const task = archiving(site.url(), { rules: TITLES });
  await run({ ...task, max_depth: 0 });
  expect((await run({ ...task, archive: false })).items).toHaveLength(3);
  const { report } = await reextract(task);
  expect(report).toMatchObject({ status: "SUCCEEDED", items: 1, skipped: { not_archived: 1 } });
  const store = await openDataFolder(data, { create: false, vault });
  const removed = await store.changes.removed(report.run_id, { after: 0, limit: 10 }).finally(() => store.close());
  expect(removed.changes).toEqual([]);
});
