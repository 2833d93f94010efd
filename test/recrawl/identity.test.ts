import { describe, expect, test } from "vitest";
import { workplace } from "../archive/support.ts";
import { shareReadingThreads } from "../support/shared-threads.ts";
import { page, redirect, startSite } from "../support/site.ts";
import { recrawler, startCachingSite, told } from "./support.ts";

shareReadingThreads();

/** An entry is "title" or "title=price". */
const entryOf = ([title, price]: string[]) => `<li><b>${title}</b>${price ? `<i>${price}</i>` : ""}</li>`;
const list = (entries: string[], links: string[] = []) =>
  page("list", links) + entries.map((entry) => entryOf(entry.split("="))).join("");
const LIST = { each: "li", fields: { title: "b", price: "i" } };
const titles = (items) => items.map(({ title }) => title).sort();

/** A shop whose list pages are given anew each night, and a sink that keeps a row for each id. */
async function watch(rule = {}) {
  const pages = {};
  const site = await startCachingSite(pages);
  const rows = new Map();
  const unknownIds = [];
  let sent = [];
  const receiver = await startSite(({ body }) => {
    for (const { id, data } of JSON.parse(body).items) {
      sent.push(data);
      if (data._change !== "removed") rows.set(id, data);
      else if (!rows.delete(id)) unknownIds.push(id);
    }
    return {};
  });
  const sinks = { type: "webhook", url: receiver.url(), take: "changes" };
  const crawl = recrawler({ seeds: site.url("/index"), sinks, checks: false });
  async function night(lists, edits = {}, settings = {}) {
    for (const path of Object.keys(pages)) delete pages[path];
    for (const [path, entries] of Object.entries(lists)) pages[path] = Array.isArray(entries) ? list(entries) : entries;
    pages["/index"] = page("index", Object.keys(lists));
    const rules = { index: { follow: [{ selector: "a", rule: "list" }] }, list: { ...LIST, ...rule, ...edits } };
    sent = [];
    const report = await crawl({ rules, ...settings });
    expect([report.status, unknownIds]).toEqual(["SUCCEEDED", []]);
    return { ...report, told: told(report.changes), sent: told(sent) };
  }
  const inSink = () => [...rows.values()].map(({ title, price }) => [title, price ?? []].flat().join("=")).sort();
  return { night, inSink, site };
}

describe("an item with no key", () => {
  test("slips from page to page with no change, and is removed under the id that the sink has", async () => {
    const { night, inSink } = await watch();
    await night({ "/1": ["a", "b"], "/2": ["c", "d"] });
    expect(await night({ "/1": ["n", "a"], "/2": ["b", "c"], "/3": ["d"] })).toMatchObject({
      told: ["added n"],
      sent: ["added n"],
    });
    // The new copy of b has the key that is still the id of the old one.
    expect((await night({ "/1": ["n", "a", "b"], "/2": ["b", "c"], "/3": ["d"] })).sent).toEqual(["added b"]);
    expect((await night({ "/1": ["n", "b"], "/2": ["a"], "/3": ["c"] })).sent).toEqual(["removed b", "removed d"]);
    expect(inSink()).toEqual(["a", "b", "c", "n"]);
  });

  test("leaves two pages for one and comes back to both", async () => {
    const { night, inSink } = await watch();
    const twice = { "/": ["a", "b"], "/1": ["a", "b"], "/2": ["c"] };
    await night(twice);
    expect((await night({ "/": ["a"], "/1": ["a"], "/2": ["b", "c"] })).sent).toEqual([]);
    expect((await night(twice)).sent).toEqual([]);
    await night({ "/": ["a"], "/1": ["a"], "/2": ["c"] });
    expect(inSink()).toEqual(["a", "a", "c"]);
  });

  test("moves off a page that fails, and keeps its id while its own page fails", async () => {
    const { night, inSink } = await watch();
    await night({ "/1": ["a"], "/2": ["b", "c"] });
    const down = { status: 500 };
    for (const lists of [
      { "/1": ["a", "b"], "/2": down },
      { "/1": down, "/2": down },
      { "/1": ["a", "b"], "/2": ["c"] },
    ])
      expect(await night(lists)).toMatchObject({ told: [], sent: [] });
    expect((await night({ "/1": ["a"], "/2": ["c"] })).sent).toEqual(["removed b"]);
    expect(inSink()).toEqual(["a", "c"]);
  });

  test("is no move where it stands for its page, or where the page that had it was skipped", async () => {
    const single = await watch({ each: undefined });
    await single.night({ "/1": ["a"] });
    expect((await single.night({ "/2": ["a"] })).told).toEqual(["added a", "removed a"]);
    const { night } = await watch();
    await night({ "/1": ["a"] });
    expect((await night({ "/1": ["a"], "/2": ["a"] }, {}, { reload: false })).told).toEqual(["added a"]);
  });
});

describe("an edited key", () => {
  test("tells only real changes when it is added, changed and removed", async () => {
    const { night, inSink } = await watch();
    await night({ "/1": ["a=1", "b=2"], "/2": ["c=3", "d=4"] });
    const lists = { "/1": ["a=1"], "/2": ["b=2", "c=5", "e=6"] };
    const keyed = await night(lists, { key: "title" });
    expect(keyed.sent).toEqual(["added e", "changed c", "removed d"]);
    expect((await night(lists, { key: ["_url", "title"] })).sent).toEqual([]);
    expect((await night({ ...lists, "/1": ["a=7"] })).sent).toEqual(["changed a"]);
    expect((await night({ "/1": ["a=7"], "/2": ["e=6"] })).sent).toEqual(["removed b", "removed c"]);
    expect(inSink()).toEqual(["a=7", "e=6"]);
  });

  test("counts nothing as removed for max_removed, and neither does a slip", async () => {
    const { night } = await watch();
    const strict = { checks: { max_removed: 1 } };
    await night({ "/1": ["a", "b", "c"], "/2": ["d"] });
    const slipped = { "/1": ["a"], "/2": ["b", "c", "d"] };
    expect((await night(slipped, {}, strict)).sent).toEqual([]);
    expect((await night(slipped, { key: "title" }, strict)).sent).toEqual([]);
  });

  test("may name a new field, and reaches the items of a page that fails that night", async () => {
    const { night, inSink } = await watch({ each: undefined });
    await night({ "/1": ["a=1"], "/2": ["b=2"] }, { fields: { price: "i" } });
    expect((await night({ "/1": ["a=1"], "/2": ["b=2"] }, { key: "title" })).sent).toEqual(["changed a", "changed b"]);
    expect((await night({ "/1": ["a=1"], "/2": { status: 500 } }, { key: "price" })).sent).toEqual([]);
    expect((await night({ "/1": ["a=1"], "/2": ["b=2"] }, { key: "price" })).sent).toEqual([]);
    expect(inSink()).toEqual(["a=1", "b=2"]);
  });

  test("keeps up every row that the sink has of an item which was stored twice", async () => {
    const { night, inSink } = await watch();
    const both = (...entries) => ({ "/": entries, "/1": entries });
    await night(both("a=1", "b=2"));
    expect((await night(both("a=1", "b=2"), { key: "title" })).sent).toEqual([]);
    expect((await night(both("a=3"), { key: "title" })).told).toEqual(["changed a", "removed b"]);
    expect(inSink()).toEqual(["a=3", "a=3"]);
  });
});

describe("an item with a key that several pages have", () => {
  const one = { host_concurrency: 1 };

  test("is stored once for each content, and items that lack the key all stay", async () => {
    const { night } = await watch({ key: "title" });
    const keyless = "<li><i>9</i></li>".repeat(2);
    const { stored, items } = await night({ "/": list(["a=1", "a=1", "b=2"]) + keyless, "/1": ["a=1", "b=3"] });
    expect(
      stored
        .map(({ title, price }) => `${title}=${price}`)
        .sort()
        .join(" "),
    ).toBe("a=1 b=2 b=3 null=9 null=9");
    expect(items).toBe(5);
  });

  test("comes from the other page's 304 when the first has lost it, and is held when that page fails", async () => {
    const { night, site } = await watch({ key: "title" });
    const second = ["c", "a", "d"];
    for (const _ of [1, 2])
      expect(titles((await night({ "/": ["a", "b"], "/1": second }, {}, one)).stored)).toEqual(["a", "b", "c", "d"]);
    expect((await night({ "/": ["b"], "/1": { status: 500 } }, {}, one)).sent).toEqual([]);
    await night({ "/": ["a", "b"], "/1": second }, {}, one);
    site.take();
    const { stored, sent } = await night({ "/": ["b"], "/1": second }, {}, one);
    expect(site.take()).toContain("304 /1");
    expect(stored.map(({ title, _url }) => title + new URL(_url).pathname)).toEqual(["b/", "c/1", "a/1", "d/1"]);
    expect(sent).toEqual([]);
  });

  test("makes both pages count as stored under reload = false", async () => {
    const { night } = await watch({ key: "title" });
    await night({ "/": ["a"], "/1": ["a"] });
    expect(await night({ "/": ["a"], "/1": ["a"] }, {}, { reload: false })).toMatchObject({
      skipped: { already_stored: 2 },
      sent: [],
    });
  });
});

describe("POSTs that redirect to one results URL", () => {
  const QUERIES = ["a", "b", "c", "d", "e", "f"];

  /** Like a session, it remembers only the last search. */
  async function searches(rule, results = (query) => list([`${query}1`, `${query}2`])) {
    let last = "";
    const site = await startSite({
      "/": QUERIES.map((query) => `<p>${query}</p>`).join(""),
      "/direct": () => list(["direct"]),
      "/search": ({ body }) => ((last = new URLSearchParams(body).get("q")), redirect("/results", 303)),
      "/results": () => results(last),
    });
    const search = { selector: "p", url: "/search", form: { q: "{value}" }, rule: "results" };
    const rules = { form: { follow: [search] }, results: { ...LIST, ...rule } };
    return { site, rules, search, crawl: recrawler({ seeds: site.url(), rules, host_concurrency: 8 }) };
  }
  const ALL = QUERIES.flatMap((query) => [`${query}1`, `${query}2`]);

  test("each give their items, once, and the same again in the next run and from the archive", async () => {
    const { crawl, site, rules } = await searches({});
    expect(titles((await crawl({ archive: true })).stored)).toEqual(ALL);
    expect(site.hits("/search")).toHaveLength(QUERIES.length);
    expect(await crawl({ archive: true })).toMatchObject({ items: ALL.length, changes: [] });
    const { items } = await workplace(crawl.data).reextract({ name: "site", seeds: site.url(), rules });
    expect(titles(items)).toEqual(ALL);
  });

  test("have an item each under a rule with no each, which a failed search does not remove", async () => {
    let broken = "";
    const { crawl } = await searches({ each: undefined }, (query) =>
      query === broken ? { status: 500 } : list([query]),
    );
    expect(told((await crawl()).changes)).toEqual(QUERIES.map((query) => `added ${query}`));
    for (broken of ["a", "c", ""]) expect((await crawl({ checks: false })).changes).toEqual([]);
  });

  test("are sent again where another has come between, after a retry or on a host that answered one itself", async () => {
    let failures = 1;
    const { crawl, rules, search } = await searches({}, (query) =>
      failures-- > 0 ? { status: 500 } : list([`${query}1`, `${query}2`]),
    );
    const direct = { url: "/direct", form: { q: "x" }, rule: "results" };
    const settings = {
      rules: { ...rules, form: { follow: [direct, search] } },
      retry: { max_attempts: 2, backoff: "20ms" },
    };
    expect(titles((await crawl(settings)).stored)).toEqual([...ALL, "direct"].sort());
  });

  test("keep the values that each one carries", async () => {
    const { crawl, rules, search } = await searches({});
    const carrying = {
      each: "p",
      xpath: ".",
      url: search.url,
      form: search.form,
      rule: "results",
      carry: { query: { xpath: "." } },
    };
    const { stored } = await crawl({ rules: { ...rules, form: { follow: [carrying] } } });
    expect(stored.map(({ title, query }) => `${query}${title}`).sort()).toEqual(ALL.map((title) => title[0] + title));
  });

  test("give a page that does not depend on them once", async () => {
    const { crawl } = await searches({}, () => list(["same"]));
    expect(await crawl()).toMatchObject({ items: 1, pages_redirected: QUERIES.length });
  });

  test("are not skipped under reload = false for what another one has stored", async () => {
    const { crawl, rules, search } = await searches({});
    const some = { ...rules, form: { follow: [{ ...search, selector: "p:nth-of-type(-n+2)" }] } };
    await crawl({ rules: some });
    expect(titles((await crawl({ reload: false })).stored)).toEqual(ALL.slice(4));
  });
});

describe("an increment", () => {
  const follow = [{ increment: { param: "page" } }];
  const entries = (n) => [`${n}a`, `${n}b`];
  const ALL = [1, 2, 3, 4].flatMap(entries);
  let visits = 0;

  async function counting(answer, rule = {}) {
    const site = await startCachingSite(
      new Proxy(
        {},
        {
          get: (_, path: string) =>
            path.startsWith("/list") ? answer(Number(/page=(\d+)/.exec(path)?.[1] ?? 1)) : undefined,
        },
      ),
    );
    return recrawler({ seeds: site.url("/list"), max_pages: 30, rules: { page: { ...LIST, follow, ...rule } } });
  }

  test.each([
    ["go round and round", (n) => list(entries(((n - 1) % 4) + 1))],
    ["give an inner page in another order", (n) => list(n > 4 ? entries(2).reverse() : entries(n))],
    ["redirect to the first page under another URL", (n) => (n > 4 ? redirect("/list?page=1") : list(entries(n)))],
    ["redirect to ever new URLs", (n) => (n > 4 ? redirect(`/list?v=${++visits}`) : list(entries(n)))],
  ])("ends where the numbers past the end %s, after 304s too", async (_, answer) => {
    const crawl = await counting(answer);
    for (const _ of [1, 2]) {
      const { stored, skipped } = await crawl();
      expect([titles(stored), skipped]).toEqual([ALL, { end_of_pages: 1 }]);
    }
  });

  test("ends by the links of a rule with no fields, whatever the pager says", async () => {
    const answer = (n) => page("list", [`/item/${((n - 1) % 4) + 1}`, `/list?page=${Math.max(1, n - 1)}`]);
    const crawl = await counting(answer, { each: undefined, fields: undefined, follow: [...follow, "a"] });
    expect((await crawl()).skipped).toEqual({ end_of_pages: 1 });
  });

  test("goes on past a single item that is like an earlier one by chance, and past a fixed list", async () => {
    const values = ["a", "b", "a", "c", "d"];
    const chance = await counting((n) => list([values[(n - 1) % 5]]) + `<p>${(n - 1) % 5}`, { each: undefined });
    expect((await chance()).stored.map(({ title }) => title)).toEqual(values);
    const withLink = (n) => (n > 4 ? undefined : list(["x", "y"], [`/item/${n}`]));
    const fixed = await counting(withLink, { follow: [...follow, "a"] });
    expect((await fixed({ checks: false })).pages_done).toBe(4);
  });
});
