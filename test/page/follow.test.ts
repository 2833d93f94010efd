import { describe, expect, test } from "vitest";
import { bytes, HOME, JSON_TYPE, links, read, urls, XML_TYPE } from "./read.ts";

const anchors = (...hrefs) => hrefs.map((href) => `<a href="${href}">x</a>`).join("");
const linksOf = async (...args) => (await read(...args)).links.map(({ url }) => url);

describe("links", () => {
  test("are resolved, and given once, and unusable ones cost nothing", async () => {
    const page = anchors(
      "http://[x",
      "javascript:go()",
      "tel:1",
      " \n/a\tb ",
      "p#1",
      "p#2",
      "/a%2Fb",
      "//other.example/",
    );
    expect(await urls("a", `${page}<a>none</a>`)).toEqual(["/ab", "/a/p", "/a%2Fb", "https://other.example/"]);
  });

  test("resolve against the first base", async () => {
    expect(await urls("a", `<base target=x><base href="../k/"><base href="/no/">${anchors("p")}`)).toEqual(["/k/p"]);
  });

  test("have their query in the page's charset", async () => {
    const page = bytes(anchors("/\xD6\xD0?q=\xD6\xD0#\xD6\xD0"));
    expect(await urls("a", page, { type: "text/html; charset=gbk" })).toEqual(["/%E4%B8%AD?q=%D6%D0"]);
    expect(await urls("a", anchors("/?q=&#20013;"), { type: "text/html; charset=latin1" })).toEqual([
      "/?q=%26%2320013%3B",
    ]);
  });

  test("come from src, and from the text of a feed's element", async () => {
    expect(await urls("iframe", "<iframe src=/f></iframe>")).toEqual(["/f"]);
    expect(await urls("link", '<feed><link href="/1"/><link> /2 </link></feed>', XML_TYPE)).toEqual(["/1", "/2"]);
  });

  test("pass the follow's own patterns", async () => {
    const follow = { selector: "a", allow_patterns: ["/p/"], deny_patterns: ["2$"] };
    expect(await urls(follow, anchors("/p/1", "/p/2", "/q/1"))).toEqual(["/p/1"]);
  });

  test("go to the named rule, else the one that matches, else this one", async () => {
    const rules = { book: { match: "/book/", fields: { title: "h1" } } };
    const found = await links("a", anchors("/book/1", "/x"), { rules });
    expect(found.map(({ rule }) => rule)).toEqual(["book", "page"]);
    const named = await links({ selector: "a", rule: "book", priority: 3 }, anchors("/x"), { rules });
    expect(named).toMatchObject([{ rule: "book", ruleNamed: true, priority: 3 }]);
  });

  test("carry their scope's values and what came before", async () => {
    const follow = { each: "li", selector: "a", carry: { stock: "b" } };
    const page = `<li>${anchors("/1")}<b>3</b><li>${anchors("/2", "/1")}`;
    expect((await links(follow, page, { carry: { shelf: "tea", stock: "old" } })).map(({ carry }) => carry)).toEqual([
      { shelf: "tea", stock: "3" },
      { shelf: "tea", stock: null },
    ]);
  });

  test.each([
    ["i", 1],
    ["nav", 0],
    [{ selector: "i", attribute: "hidden" }, 1],
    [{ selector: "i", attribute: "data-more" }, 0],
    [{ xpath: "count(//a) > 1" }, 0],
  ])("when = %j", async (when, count) => {
    expect(await urls({ selector: "a", when }, `<i hidden data-more=false></i>${anchors("/1")}`)).toHaveLength(count);
  });
});

describe("templates", () => {
  const rules = { shelves: { follow: [{ selector: "a", carry: { shelf: "h1" } }] } };
  const next = (settings, value, options) =>
    links({ json_path: "$.next", ...settings }, `{"next":${value}}`, { ...JSON_TYPE, rules, ...options });

  test.each([
    ["/p/{value}?q={value}", '"a/b&c"', "/p/a%2Fb%26c?q=a%2Fb%26c"],
    ["{url}?after={value}", '"x y"', "/a/list?after=x%20y&size=5"],
    ["{url}&page={value}", "0", "/a/list?after=1&size=5&page=0"],
    ["{url}/{value}", "7", "/a/list/7"],
    ["{value}/reviews", '"/p/1"', "/p/1/reviews"],
    ["https://shop.example{value}", '"/p/1?x=1"', "/p/1?x=1"],
    [
      "/go?from={url}&on={shelf}&v={value}",
      "1",
      `/go?from=${encodeURIComponent(`${HOME}?after=1&size=5`)}&on=a%26b&v=1`,
    ],
  ])("url = %s", async (url, value, expected) => {
    const [link] = await next({ url }, value, { url: `${HOME}?after=1&size=5`, carry: { shelf: "a&b" } });
    expect(link.url).toBe(`https://shop.example${expected}`);
  });

  test.each([
    [{ json: { after: "{value}", note: "at {value}" } }, "7", '{"after":7,"note":"at 7"}'],
    [{ json: { after: "{value}" } }, '[12345678901234567890,"a"]', '{"after":[12345678901234567890,"a"]}'],
    [{ json: { after: "{value}" } }, '"12345678901234567890"', '{"after":"12345678901234567890"}'],
    [{ json: { query: "{ a{{id}} }", after: "{value}" } }, '"\\""', '{"query":"{ a{id} }","after":"\\""}'],
    [{ form: { after: "{value}", n: 1 } }, '"a&b c"', "after=a%26b+c&n=1"],
    [{ body: '{"a":"{value}","b":{"c":{value}}}' }, '"\\""', '{"a":"\\"","b":{"c":"\\""}}'],
    [{ body: "a={value}&b=1" }, '"&"', "a=%26&b=1"],
    [{ body: "<a>{value}</a>" }, '"<"', "<a>&#60;</a>"],
  ])("%j with %s", async (settings, value, body) => {
    expect(await next(settings, value)).toMatchObject([{ url: HOME, method: "POST", body }]);
  });

  test.each(["null", '""', "false", "[]"])("the cursor %s ends paging", async (value) => {
    expect(await next({ url: "{url}?after={value}" }, value)).toEqual([]);
    expect(await next({ json: { after: "{value}" } }, value)).toEqual([]);
  });

  test("a name with no value gives no link", async () => {
    expect(await next({ url: "/{shelf}/{value}" }, "1")).toEqual([]);
  });

  test("a bare url is followed once", async () => {
    expect(await urls({ url: "/about" }, "<p>")).toEqual(["/about"]);
  });
});

describe("increment", () => {
  const follow = [{ increment: { param: "page" } }];

  test("counts on while there are items, and leaves the rest of the query alone", async () => {
    const rule = { each: "li", fields: { name: "b" }, follow };
    expect(await linksOf(rule, "<li><b>1")).toEqual([`${HOME}?page=2`]);
    expect(await linksOf(rule, "<li><b>1", { url: `${HOME}?page=9&q=a%20b` })).toEqual([`${HOME}?page=10&q=a%20b`]);
    expect(await linksOf(rule, "<p>No results")).toEqual([]);
  });

  test.each([
    ["/a/page/{value}/", "/a/", "/a/page/2/"],
    ["/a/page/{value}/", "/a/page/7/", "/a/page/8/"],
    ["list-{value}.html", "/2024/list-7.html", "/2024/list-8.html"],
    ["{url}?p={value}", "/a?top=3&p=7", "/a?top=3&p=8"],
  ])("counts in the template %s", async (url, from, to) => {
    const rule = { fields: { name: "b" }, follow: [{ ...follow[0], url }] };
    expect(await linksOf(rule, "<b>1", { url: `https://shop.example${from}` })).toEqual([`https://shop.example${to}`]);
  });

  test("stops at an item that holds only defaults", async () => {
    expect(await linksOf({ fields: { name: { selector: "b", default: "?" } }, follow }, "<p>")).toEqual([]);
  });

  test("goes by the links in a rule with no fields", async () => {
    const rule = { follow: [...follow, "a"] };
    expect(await linksOf(rule, anchors("/1"))).toEqual(["https://shop.example/1", `${HOME}?page=2`]);
    expect(await linksOf(rule, anchors("#top"))).toEqual([HOME]);
  });

  test("counts an offset from 0, also in a body", async () => {
    const rule = {
      fields: { name: "b" },
      follow: [{ increment: { param: "from", by: 20 }, json: { from: "{value}" } }],
    };
    expect((await read(rule, "<b>1")).links).toMatchObject([{ url: HOME, body: '{"from":20}' }]);
    const payload = { method: "POST", body: '{"from":20}', contentType: "application/json" };
    expect((await read(rule, "<b>1", { payload })).links).toMatchObject([{ body: '{"from":40}' }]);
  });
});

describe("a refresh", () => {
  const rule = { fields: { title: "h1" } };
  const meta = (content) => `<meta content="${content}" http-equiv=REFRESH>`;
  const redirect = { kind: "redirect", url: "https://shop.example/next" };

  test.each(["0; URL='/next'", "1,/next", " 0.9 url = ../next ", ".5;'/next'x"])("%j redirects", async (content) => {
    expect(await read(rule, meta(content))).toEqual(redirect);
  });

  test.each(["0", "0; url=list#x", "soon; url=/next", "-1; url=/next", "0; url=javascript:go()"])(
    "%j is ignored",
    async (content) => {
      expect(await read(rule, meta(content))).toMatchObject({ kind: "read", links: [] });
    },
  );

  test("counts in the header, but not in noscript or with follow_redirects off", async () => {
    expect(await read(rule, "", { headers: { refresh: "0;url=/next" } })).toEqual(redirect);
    expect(await read(rule, `<noscript>${meta("0;/next")}</noscript>`)).toMatchObject({ kind: "read" });
    const settings = { follow_redirects: false };
    expect(await read(rule, meta("0;/next"), { settings })).toMatchObject({ kind: "read", links: [] });
  });

  test("with a delay is a link, unless the page lacks a required field", async () => {
    expect(await read(rule, meta("5;/next"))).toMatchObject({ items: [{}], links: [{ url: redirect.url }] });
    expect(await read({ fields: { title: { selector: "h1", required: true } } }, meta("5;/next"))).toEqual(redirect);
  });
});
