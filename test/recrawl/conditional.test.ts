import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { members } from "../render/sites.ts";
import { shareReadingThreads } from "../support/shared-threads.ts";
import { page, redirect, startSite } from "../support/site.ts";
import { recrawler, startCachingSite, told } from "./support.ts";

shareReadingThreads();

const TITLES = { page: { fields: { title: "title" }, follow: ["a"] } };

test("of 1,000 pages, 10 change, 5 come, 5 go and 5 fail: the rest answer 304, and there are 20 changes", async () => {
  const numbers = (from, count) => Array.from({ length: count }, (_, index) => from + index);
  const index = (listed) =>
    page(
      "index",
      listed.map((n) => `/p/${n}`),
    );
  const pages = { "/": index(numbers(0, 1000)) };
  for (const n of numbers(0, 1005)) pages[`/p/${n}`] = page(`Page ${n}`, ["/"]);
  const site = await startCachingSite(pages);
  const rules = { item: { match: "/p/", fields: { title: "title" } }, index: { match: "/$", follow: ["a"] } };
  const crawl = recrawler({ seeds: site.url(), rules, host_concurrency: 32 });
  expect((await crawl()).changes).toHaveLength(1000);
  site.take();

  for (const n of numbers(0, 10)) pages[`/p/${n}`] = page(`New ${n}`);
  for (const n of numbers(1, 5)) pages[`/p/${100 * n}`] = { status: 500 };
  for (const n of numbers(10, 5)) delete pages[`/p/${n}`];
  // Three of the five that are gone are still linked.
  pages["/"] = index(numbers(0, 1005).filter((n) => n !== 10 && n !== 11));
  const second = await crawl();
  expect(site.take().filter((answer) => answer.startsWith("304"))).toHaveLength(980);
  expect(second).toMatchObject({
    status: "SUCCEEDED",
    pages_done: 996,
    pages_unchanged: 980,
    items: 995,
    warnings: ["5 items are missing and held back, not removed: http_500 5"],
  });
  expect(told(second.changes)).toEqual([
    ...numbers(1000, 5).map((n) => `added Page ${n}`),
    ...numbers(0, 10).map((n) => `changed New ${n}`),
    ...numbers(10, 5).map((n) => `removed Page ${n}`),
  ]);
});

test("a 304 keeps links with their carried values and bodies, and files; a new carried value asks again", async () => {
  const list = (price) => `<li><a href="/old">a</a><b>${price}</b></li>`;
  const pages = {
    "/sitemap.xml": ({ headers }) => ({
      headers: { "content-type": "application/xml" },
      body: `<urlset><url><loc>http://${headers.host}/</loc></url></urlset>`,
    }),
    "/": list(1),
    "/old": redirect("/a"),
    "/a": '<title>A</title><img src="/a.png">',
    "/a.png": { headers: { "content-type": "image/png" }, body: "picture" },
    "/search": ({ body }) => page(body),
  };
  const site = await startCachingSite(pages);
  const follow = [
    { each: "li", selector: "a", rule: "item", carry: { price: "b" } },
    { url: "/search", method: "POST", form: { q: "all" }, rule: "item" },
  ];
  const item = { fields: { title: "title", image: { selector: "img", attribute: "src", type: "file" } } };
  const crawl = recrawler({ sitemaps: site.url("/sitemap.xml"), rules: { list: { follow }, item } });
  const first = await crawl();
  const kept = first.stored.find(({ title }) => title === "A");
  const picture = ({ run_id }) => join(crawl.data, "blobs", String(run_id), kept.image);
  site.take();

  const second = await crawl();
  expect(site.take()).toEqual(["200 /search", "302 /old", "304 /", "304 /a", "304 /a.png", "304 /sitemap.xml"]);
  expect(second.stored).toContainEqual(kept);
  expect([second.changes, second.fills, second.pages_unchanged]).toEqual([[], expect.arrayContaining(first.fills), 2]);
  expect(readFileSync(picture(second), "utf8")).toBe("picture");

  rmSync(picture(second));
  pages["/"] = list(2);
  const third = await crawl();
  expect(site.take().join()).toBe("200 /,200 /a,200 /a.png,200 /search,302 /old,304 /a.png,304 /sitemap.xml");
  expect(third.changes).toMatchObject([{ title: "A", price: "2", _change: "changed" }]);
  expect(readFileSync(picture(third), "utf8")).toBe("picture");
});

test("pages are asked in full after the rules change, for a first archive, and when the task says so", async () => {
  const site = await startCachingSite({ "/": page("home") });
  const crawl = recrawler({ seeds: site.url(), rules: TITLES });
  const edited = { rules: { page: { fields: { title: "h1" } } } };
  const script = (n) => ({ ...edited, hooks: { post_response: `response.status += ${n}` } });
  const statuses = [];
  // biome-ignore format: in the order of the statuses
  for (const settings of [
    {}, { max_pages: 9, rate_limit: "99/1s" }, edited, edited, { ...edited, conditional_requests: false },
    { ...edited, archive: true }, script(0), script(0), script(1),
  ]) {
    expect((await crawl(settings)).stored).toMatchObject([{ title: "home" }]);
    statuses.push(site.take()[0].slice(0, 3));
  }
  expect(statuses.join()).toBe("200,304,200,304,200,200,200,304,200");
});

test("a program's functions are trusted to be the same only on request, and while their text is", async () => {
  const site = await startCachingSite({ "/": page("home") });
  let title = "one";
  const crawl = recrawler({ seeds: site.url(), rules: { page: () => ({ title }) } });
  await crawl();
  title = "two";
  expect(told((await crawl()).changes)).toEqual(["changed two"]);
  const conditional_requests = true;
  expect((await crawl({ conditional_requests })).pages_unchanged).toBe(1);
  expect((await crawl({ conditional_requests }, { onItem: () => {} })).pages_unchanged).toBe(0);
});

test("Last-Modified works alone, an increment goes on through 304s, and a 304 that we did not ask for fails", async () => {
  const date = "Mon, 01 Jan 2024 00:00:00 GMT";
  const site = await startSite(({ path, headers }) => {
    const number = Number(/page=(\d)/.exec(path)?.[1] ?? 1);
    if (path === "/robots.txt" || number > 3) return undefined;
    const same = headers["if-modified-since"] === date || (number === 2 && headers["if-none-match"]);
    const encoding = { "content-encoding": "gzip", "content-length": "99" };
    return same ? { status: 304, headers: encoding } : { headers: { "last-modified": date }, body: page(`P${number}`) };
  });
  const rules = { page: { fields: { title: "title" }, follow: [{ increment: { param: "page" } }] } };
  const crawl = recrawler({ seeds: site.url(), rules });
  await crawl();
  for (const _ of [2, 3]) expect(await crawl({}, { fresh: true })).toMatchObject({ pages_unchanged: 3, items: 3 });
  for (const _ of [4, 5]) {
    const own = await crawl({ headers: { "if-none-match": '"mine"' } });
    expect(own).toMatchObject({ pages_unchanged: 0, failed: { http_304: 1 }, changes: [] });
  }
});

test("reload = false reads lists and new pages only, and a run that skips everything has succeeded", async () => {
  const pages = { "/": page("home", ["/a"]), "/a": page("A"), "/b": page("B") };
  const site = await startCachingSite(pages);
  const rules = {
    list: { each: "a", fields: { to: { attribute: "href" } }, follow: [{ selector: "a", rule: "item" }] },
    item: TITLES.page,
  };
  const crawl = recrawler({ seeds: site.url(), rules, reload: false });
  await crawl();
  site.take();
  pages["/"] = page("home", ["/a", "/b"]);
  const second = await crawl();
  expect([site.take(), second.skipped]).toEqual([["200 /", "200 /b"], { already_stored: 1 }]);
  expect(second.changes.map(({ _change }) => _change)).toEqual(["added", "added"]);
  expect(await crawl()).toMatchObject({ skipped: { already_stored: 2 }, changes: [] });

  const all = recrawler({ seeds: site.url(), rules: TITLES, reload: false });
  await all();
  site.take();
  expect(await all()).toMatchObject({ status: "SUCCEEDED", skipped: { already_stored: 3 }, items: 0, changes: [] });
  expect(site.take()).toEqual([]);
});

test("nothing is removed behind a robots.txt that forbids, or a new sitemap that fails", async () => {
  const xml = (root, entry, paths) => (hit) => ({
    headers: { "content-type": "application/xml" },
    body: `<${root}>${paths.map((path) => `<${entry}><loc>http://${hit.headers.host}${path}</loc></${entry}>`).join("")}</${root}>`,
  });
  const index = (...paths) => xml("sitemapindex", "sitemap", paths);
  const pages = {
    "/": page("home"),
    "/index.xml": index("/1.xml"),
    "/1.xml": xml("urlset", "url", ["/a"]),
    "/a": page("A"),
  };
  const site = await startCachingSite(pages);
  const crawl = recrawler({ seeds: site.url(), sitemaps: site.url("/index.xml"), rules: TITLES });
  expect(told((await crawl()).changes)).toEqual(["added A", "added home"]);
  pages["/robots.txt"] = "User-agent: *\nDisallow: /1.xml";
  expect(await crawl()).toMatchObject({ skipped: { robots: 1 }, changes: [] });
  Object.assign(pages, { "/index.xml": index("/2.xml"), "/2.xml": { status: 500 } });
  expect(await crawl()).toMatchObject({ failed: { http_500: 1 }, changes: [] });
  pages["/2.xml"] = xml("urlset", "url", ["/"]);
  expect(told((await crawl()).changes)).toEqual(["removed A"]);
});

test("the items behind a login that fails are held, at the start of a run and in its middle", async () => {
  const shop = members(4, 3);
  let allowed = Number.POSITIVE_INFINITY;
  const site = await startSite((hit) =>
    hit.path === "/session" && allowed-- <= 0 ? { status: 403 } : shop.handler(hit),
  );
  const login = { url: site.url("/login"), form: { user: "ada", password: "s3cret" } };
  const crawl = recrawler({ seeds: site.url(), login, rules: TITLES, host_concurrency: 1 });
  expect((await crawl()).changes).toHaveLength(5);
  allowed = 1;
  expect(await crawl()).toMatchObject({ status: "SUCCEEDED", items: 3, failed: { login_failed: 2 }, changes: [] });
  expect(await crawl()).toMatchObject({ status: "FAILED", changes: [] });
  allowed = Number.POSITIVE_INFINITY;
  expect(await crawl()).toMatchObject({ items: 5, changes: [] });
});

test("under auto, a page that needs Chrome is rendered afresh, and one that HTTP can read is conditional", async () => {
  let title = "one";
  const site = await startCachingSite({
    "/": page("home", ["/app"]),
    "/app": `<body><script>fetch("/title").then((r) => r.text()).then((t) => { document.body.innerHTML = "<h1>" + t; })</script>`,
    "/title": () => ({ status: 200, body: title }),
  });
  const rules = { page: { fields: { title: { selector: "h1", required: true } }, follow: ["a"] } };
  const crawl = recrawler({ seeds: site.url(), rules, fetcher: "auto", chrome: { wait_for: "h1" } });
  await crawl();
  title = "two";
  const second = await crawl();
  expect([second.pages_unchanged, told(second.changes)]).toEqual([1, ["changed two"]]);
});
