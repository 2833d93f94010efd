import { describe, expect, test } from "vitest";
import { items, JSON_TYPE, read, value, XML_TYPE } from "./read.ts";

const SHOP = `<title> Tea \n shop </title><meta PROPERTY="OG:Site_Name" content="Leaf"><base href="/b/">
<div class=card data-props='{"id":1}'><h3><a href="one">Green<br>tea</a></h3><i>a</i><i>b</i><script>x()</script></div>
<div class=card><div><h3><a href="/two">Black &amp; <b>bold</b></a></h3></div><span itemprop=price content=4>$4</span></div>
<dl><dt>Size<dd>Big<dt>Age<dd>Old</dl><template><h3>hidden</h3></template>`;

describe("a field of an HTML page", () => {
  test.each([
    ["title", "Tea shop"],
    [".card", "Green tea ab"],
    ["nav", null],
    [{ selector: "nav", all: true }, []],
    [{ selector: "nav", default: 0 }, 0],
    [{ selector: "h3", all: true }, ["Green tea", "Black & bold"]],
    [{ selector: "a", attribute: "HREF" }, "one"],
    [{ selector: "a", type: "url", all: true }, ["https://shop.example/b/one", "https://shop.example/two"]],
    [{ selector: "div div a", type: "html" }, "Black &amp; <b>bold</b>"],
    [{ selector: ".card", type: "html", remove: ["h3", "script"] }, "<i>a</i><i>b</i>"],
    [{ selector: ".card", remove: ["i"] }, "Green tea"],
    [{ selector: "dt:contains(Age) + dd" }, "Old"],
    [{ xpath: "//dt[.='Age']/following-sibling::dd[1]" }, "Old"],
    [{ xpath: "//a/@href", all: true }, ["one", "/two"]],
    [{ xpath: "//a/text()", all: true }, ["Green", "tea", "Black &"]],
    [{ xpath: "(//dd | //dt)[last()]/preceding-sibling::*[1]" }, "Age"],
    [{ xpath: "count(//H3)" }, 2],
    [{ xpath: "substring-after(//title, 'Tea')" }, "shop"],
    [{ xpath: "string(//nav)" }, null],
    [{ xpath: "boolean(//nav)" }, false],
    [{ regex: 'href="(.*?)"', all: true }, ["/b/", "one", "/two"]],
    [{ regex: "\\$\\d" }, "$4"],
    [{ meta: "og:site_name" }, "Leaf"],
    [{ meta: "price" }, "4"],
    [{ header: "Content-Type" }, "text/html"],
    [{ header: "constructor" }, null],
    [{ selector: ".card", fields: { tags: { selector: "i", all: true } } }, { tags: ["a", "b"] }],
    [{ selector: ".card", fields: { id: { regex: "<i>(.)" } } }, { id: "a" }],
  ])("%j", async (field, expected) => {
    expect(await value(field, SHOP)).toEqual(expected);
  });

  test("follows the browser's tree", async () => {
    const page = "<table><tr><td>1<td>2 <3</table><ul><li>a<div></li><li>b\0</ul>";
    expect(await value({ selector: "tbody td, li", all: true }, page)).toEqual(["1", "2 <3", "a", "b"]);
  });
});

describe("each", () => {
  test("keeps the whole selector inside the element", async () => {
    const fields = {
      inner: "div a",
      child: "> h3",
      self: ":scope i",
      link: { xpath: ".//a/@href" },
      site: { meta: "og:site_name" },
    };
    expect(await items({ each: ".card", fields }, SHOP)).toEqual([
      { inner: null, child: "Green tea", self: "a", link: "one", site: "Leaf" },
      { inner: "Black & bold", child: null, self: null, link: "/two", site: "Leaf" },
    ]);
  });

  test("reaches the element itself and its siblings", async () => {
    expect(await items({ each: "dt", fields: { name: ":scope", text: "+ dd" } }, SHOP)).toEqual([
      { name: "Size", text: "Big" },
      { name: "Age", text: "Old" },
    ]);
  });

  test("gives no item when it finds nothing", async () => {
    expect(await items({ each: "nav", fields: { name: "a" } }, SHOP)).toEqual([]);
  });

  test.each([
    ["b:nth-child(2n+1)", ["1", "3"]],
    [":nth-last-child(2)", ["3"]],
    ["b:nth-of-type(2)", ["3"]],
    ["> :not(:nth-last-of-type(1))", ["1", "3"]],
  ])("counts siblings for %s", async (selector, expected) => {
    const found = await items(
      { each: "p", fields: { n: { selector, all: true } } },
      "<p><b>1</b> <i>2</i><b>3</b><b>4</b>",
    );
    expect(found).toEqual([{ n: expected }]);
  });

  test("takes an XPath over a long list", async () => {
    const found = await items(
      { each: { xpath: "//ul//li[@id]" }, fields: { id: { xpath: "@id" } } },
      `<ul>${"<li id=x>".repeat(20_000)}`,
    );
    expect(found).toHaveLength(20_000);
  });
});

describe("JSON", () => {
  const API = `{"rows":[{"id":12345678901234567890,"n":1.5,"tags":["a","b"],"html":"<td>x</td>"},{"id":2,"tags":[]}],"s":"\\ud800 12345678901234567890"}`;

  test.each([
    [{ json_path: "$.rows[0].id" }, "12345678901234567890"],
    [{ json_path: "$.rows[0].n" }, 1.5],
    [{ json_path: "$.rows[0].tags" }, ["a", "b"]],
    [{ json_path: "$.rows[0].tags", all: true }, ["a", "b"]],
    [{ json_path: "$.rows[*].tags", all: true }, [["a", "b"], []]],
    [{ json_path: "$.rows[?search(@.html, '(a*)*x')].n" }, 1.5],
    [{ json_path: "$.rows[?match(@.html, 'x')].n" }, null],
    [{ json_path: "$.rows[0].html", fields: { cell: "td" } }, { cell: "x" }],
    [{ json_path: "$.s" }, "\uFFFD 12345678901234567890"],
  ])("%j", async (field, expected) => {
    expect(await value(field, API, JSON_TYPE)).toEqual(expected);
  });

  test.each(["$.rows", "$.rows[*]"])("each = %s gives the members", async (each) => {
    expect(await items({ each, fields: { n: { json_path: "$.n" } } }, API, JSON_TYPE)).toEqual([
      { n: 1.5 },
      { n: null },
    ]);
  });

  test.each(["text/html", "text/plain", "application/vnd.api+json", null])(
    "is read when served as %s",
    async (type) => {
      expect(await value({ json_path: "$.a" }, `)]}',\n{"a":1}`, { type })).toBe(1);
    },
  );

  test.each(['{"a":', "<h1>Log in</h1>", ""])("%j is bad_json", async (body) => {
    expect(await read({ fields: { a: { json_path: "$.a" } } }, body)).toMatchObject({ reason: "bad_json" });
  });

  test("is found in a script and in an attribute", async () => {
    const page = `<script>window["state"] = {"name": "a  b",};</script><p data-x='{"name":"c"}'>`;
    const fields = { name: { json_path: "$.name" } };
    expect(await value({ selector: "script", fields }, page)).toEqual({ name: "a  b" });
    expect(await value({ xpath: "//p/@data-x", fields }, page)).toEqual({ name: "c" });
  });
});

describe("json_ld", () => {
  const PAGE = [
    '{"broken": ',
    "[".repeat(5000),
    `<!-- {"@graph":[{"@type":"WebSite","name":"Leaf"},{"@type":["Product"],"name":"Tea\nbag",
      "offers":[{"price":1},{"price":2},]}]} -->`,
    `//<![CDATA[\n[{"@type":"Person","name":"O\\'Neil", /* note */ "url":"http://x.example/"}];\n//]]>`,
  ]
    .map((block) => `<script type="Application/LD+JSON">${block}</script>`)
    .join("");

  test.each([
    ["name", ["Leaf", "Tea\nbag", "O'Neil"]],
    ["$.name", ["Leaf", "Tea\nbag", "O'Neil"]],
    ["Product.name", ["Tea\nbag"]],
    ["offers.price", [1, 2]],
    ["offers[1].price", [2]],
    ["$..price", [1, 2]],
    ["$[?@['@type']=='Person'].url", ["http://x.example/"]],
    ["$['@graph'][0].name", ["Leaf"]],
  ])("%s", async (json_ld, expected) => {
    expect(await value({ json_ld, all: true }, PAGE)).toEqual(expected);
  });
});

describe("XML", () => {
  const FEED = `<?xml version="1.0"?><rss xmlns:dc="urn:dc"><channel><item><link>https://shop.example/1</link>
    <pubDate>today</pubDate><dc:creator>Ann</dc:creator>
    <description><![CDATA[<p>Hi <img src="i.png"></p>]]></description></item></channel></rss>`;

  test.each([
    ["link", "https://shop.example/1"],
    ["pubDate", "today"],
    ["pubdate", null],
    ["dc|creator", "Ann"],
    ["item > dc\\:creator", "Ann"],
    [{ xpath: "//item/dc:creator" }, "Ann"],
    [{ xpath: "//*[local-name()='creator']" }, "Ann"],
    [{ xpath: "//description/text()" }, '<p>Hi <img src="i.png"></p>'],
    [{ selector: "description", type: "html" }, '<p>Hi <img src="i.png"></p>'],
    [{ selector: "description", type: "html", remove: "img" }, "<p>Hi </p>"],
    [{ selector: "description", fields: { src: { selector: "img", attribute: "src" } } }, { src: "i.png" }],
  ])("%j", async (field, expected) => {
    expect(await value(field, FEED, XML_TYPE)).toEqual(expected);
  });

  test.each(["text/html", "application/rss+xml", null])("a feed served as %s is XML", async (type) => {
    expect(await value("link", FEED, { type })).toBe("https://shop.example/1");
  });

  test("a default namespace needs no prefix", async () => {
    expect(await value({ xpath: "/feed/id" }, '<feed xmlns="urn:atom"><id>1</id></feed>', XML_TYPE)).toBe("1");
  });

  test("XHTML closes its empty elements and knows HTML's characters", async () => {
    const page = '<html><head><script src="x"/></head><body><p>&copy; 1</p></body></html>';
    expect(await value("p", page, { type: "application/xhtml+xml" })).toBe("© 1");
  });
});
