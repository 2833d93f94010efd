import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { embeddedJson } from "../../spider/page/parse/literals.ts";
import { HOME, items, value } from "./read.ts";

test.each(["center", "dialog", "hgroup", "menu", "search", "dir", "listing", 'span style="display: block"'])(
  "<%s> parts words",
  async (tag) => {
    expect(await value("div", `<div>a<${tag}>b</${tag.split(" ")[0]}>c<b>d</b></div>`)).toBe("a b cd");
  },
);

describe("the address of an image", () => {
  test.each([
    ['<img src="/a.jpg" srcset="/b.jpg 2x">', "/a.jpg"],
    ['<img srcset="/w_1,h_1/a.jpg 400w,/w_9,h_9/a.jpg 900w, /c.jpg 600w">', "/w_9,h_9/a.jpg"],
    ['<img srcset="/a.jpg, /b.jpg 1.5x">', "/b.jpg"],
    ['<img src="/blurred.jpg" data-src="/a.jpg">', "/a.jpg"],
    ['<img src="data:image/gif;base64,R0" data-lazy-srcset="/a.jpg 1x">', "/a.jpg"],
    ['<img src="/a.jpg" data-lazy="true" data-src="/a_{width}x.jpg" data-zoom-image="/z.jpg">', "/a.jpg"],
    ['<img src="/blank.gif" data-hi-res-src="/a.jpg">', "/a.jpg"],
    ['<img src="/spacer.gif"> <noscript><img src="/a.jpg?x=1&amp;y=2"></noscript>', "/a.jpg?x=1&y=2"],
    ['<img src="/placeholder.png"><noscript><img width=1 src="/count"></noscript>', "/placeholder.png"],
    ['<img src="/pixel-9.jpg" srcset="/b.jpg 2x">', "/pixel-9.jpg"],
    ['<picture><source media="(width<9px)" srcset="/s.jpg"><source srcset="/a.webp"><img></picture>', "/a.webp"],
    ['<video><source src="/a.mp4"></video>', "/a.mp4"],
    ['<iframe src="about:blank" data-src="/map"></iframe>', "/map"],
    [`<div style="background-image: url('/a.jpg')">Sale</div>`, "/a.jpg"],
  ])("%s", async (markup, path) => {
    expect(await value({ selector: "body > *", type: "url" }, `<body>${markup}`)).toBe(`https://shop.example${path}`);
  });

  test.each([{ selector: "img", attribute: "srcset" }, { xpath: "//img/@srcset" }])("in %j", async (source) => {
    const page = '<img srcset="/a.jpg 1x, /b.jpg 2x">';
    expect(await value({ ...source, type: "url" }, page)).toBe("https://shop.example/b.jpg");
    expect(await value(source, page)).toBe("/a.jpg 1x, /b.jpg 2x");
  });
});

describe("JSON-LD", () => {
  const page = (...blocks) =>
    blocks.map((block) => `<script type="application/ld+json">${JSON.stringify(block)}</script>`).join("");
  const product = (name, more) => ({ "@type": "Product", name, ...more });
  const friends = [
    { "@type": "Person", "@id": "#a", name: "Ann", knows: { "@id": `${HOME}#b` } },
    { "@type": "Person", "@id": "#b", name: "Bo", knows: { "@id": "#a" } },
  ];

  test.each([
    ["Product.name", [{ "@type": "WebPage", mainEntity: product("Tea") }], ["Tea"]],
    ["name", [{ "@type": "WebPage", mainEntity: product("Tea", { brand: { "@type": "Brand", name: "B" } }) }], ["Tea"]],
    ["Product.name", [{ "@type": "ItemList", itemListElement: [product("Cup")] }, product("Tea")], ["Tea", "Cup"]],
    ["Product.name", [product("Cup", { url: "/cup" }), product("Tea", { url: HOME })], ["Tea", "Cup"]],
    ["Product.name", [product("Cup", { "@id": "c" }), product("Tea", { isSimilarTo: { "@id": "c" } })], ["Tea", "Cup"]],
    ["Product.name", [product("Tea", { review: { "@type": "Review", itemReviewed: product("Tea") } })], ["Tea"]],
    ["Product.offers.price", [product("Tea", { isRelatedTo: product("Cup", { offers: { price: 3 } }) })], []],
    ["price", [product("Tea", { offers: { "@type": "Offer", price: 3 } })], [3]],
    ["description", [product("Tea", { review: { "@type": "Review", description: "Weak" } })], []],
    ["$[?@['@type']=='Offer'].price", [product("Tea", { offers: { "@type": "Offer", price: 3 } })], [3]],
    ["knows.knows.knows.knows.knows.name", friends, ["Bo", "Ann"]],
    ["$.knows.name", friends, ["Bo", "Ann"]],
    ["Product.sku", [product("Tea", { "@id": "p" }), product("Cup", { "@id": "p", sku: 2 })], [2]],
    ["Product.name", [{ "@type": ["Thing", "schema:Product"], "schema:name": { "@value": "Tea" } }], ["Tea"]],
    [
      "name",
      [product("A &amp; B&#8217;s ?a&copy=1"), product("<p>1 &lt; 2</p>")],
      ["A & B’s ?a&copy=1", "<p>1 &lt; 2</p>"],
    ],
  ])("%s (%#)", async (json_ld, blocks, expected) => {
    expect(await value({ json_ld, all: true }, page(...blocks))).toEqual(expected);
  });

  test("a reference leads out of the entity that each has found", async () => {
    const rule = { each: { json_ld: "Person" }, fields: { a: "$.knows.name", b: { json_ld: "knows.name" } } };
    expect(await items(rule, page(...friends))).toEqual([
      { a: "Bo", b: "Bo" },
      { a: "Ann", b: "Ann" },
    ]);
  });

  test("entities that all name each other are read", async () => {
    const ids = Array.from({ length: 40 }, (_, id) => ({ "@id": `n${id}` }));
    const graph = ids.map((id) => ({ ...id, "@type": "Person", name: "N", knows: ids }));
    expect(await value({ json_ld: "Person.knows.knows.knows.knows.name" }, page(graph))).toBe("N");
    expect(await value({ json_ld: "$.knows[0].name" }, page(graph))).toBe("N");
  });
});

describe("microdata", () => {
  const PAGE = `<div itemscope itemtype="https://schema.org/Organization"><b itemprop=name>Shop</b></div>
    <div id=p itemscope itemtype="https://schema.org/Product" itemref="more p">
      <p itemprop=brand itemscope><meta itemprop=name content=Leaf><i itemprop=description>Old firm</i></p>
      <p itemprop=isRelatedTo itemscope><i itemprop=sku>9</i><i itemprop=price>9</i></p>
      <h1 itemprop=name>Tea</h1><img itemprop=image src=blank.gif data-src=a.jpg><object itemprop=manual data=m.pdf></object>
      <p itemprop=offers itemscope><data itemprop=price value=4>four</data></p>
    </div><p id=more><i itemprop=color>green</i></p>`;

  test.each([
    ["name", ["Tea"]],
    ["brand.name", ["Leaf"]],
    ["description", []],
    ["price", ["4"]],
    ["sku", []],
    ["color", ["green"]],
    ["image", ["a.jpg"]],
    ["manual", ["m.pdf"]],
  ])("%s", async (meta, expected) => {
    const field = { meta, all: true };
    expect(await items({ each: "#p", fields: { field } }, PAGE)).toEqual([{ field: expected }]);
    expect(await value(field, PAGE)).toEqual(expected);
  });

  test("the offer of the first product comes before the price of the next", async () => {
    const page = `<div itemscope><p itemprop=offers itemscope><b itemprop=price>1</b></div><p itemscope><b itemprop=price>2</b>`;
    expect(await value({ meta: "price", all: true }, page)).toEqual(["1", "2"]);
  });
});

describe("state in a script", () => {
  test.each([
    ['// in [EUR\nx = {"a":1};', [{ a: 1 }]],
    ['s = "{"; t = "["; u = /[{]/; x = {"a":1};', [{ a: 1 }]],
    ['// x = {"a":0}\nx = {"a":1}; // or {"a":2}', [{ a: 1 }]],
    ['(function () { if (w["k"]) { var x = {"a":1}; } })(function () {})', [{ a: 1 }]],
    [
      "x = { a: 'it\\'s \\x41' + `!`, 2: !0, c: -.5, d: 0x10, e: [1, undefined,], }",
      [{ a: "it's A!", 2: true, c: -0.5, d: 16, e: [1, null] }],
    ],
    ["x = { ...y, f(a, b) { return /[}']/; }, g: (a) => a + 1, n: 1 + m, t: `${n}`, z, a: 1 }", [{ a: 1 }]],
    ["define({ on: true, init: function () { x = { a: 1 }; } })", [{ on: true }, { a: 1 }]],
    [String.raw`x = JSON.parse("{\"a\":\"\\\"\u00e9\"}")`, [{ a: '"é' }]],
    [String.raw`x = { s: JSON.parse('\x7b"a":1\x7d') }`, [{ s: { a: 1 } }]],
    ['x = JSON.parse(decodeURIComponent("%7B%22a%22%3A1%7D"))', [{ a: 1 }]],
    ["x = { id: 12345678901234567890, gtin: 0123 }", [{ id: "12345678901234567890", gtin: "0123" }]],
    ['{"brand": {"name": "B"}, "name": "cut of', []],
  ])("%s", (script, expected) => {
    expect(embeddedJson(script)).toEqual(expected);
  });

  test("JSON is read as JSON.parse reads it", () => {
    const property = fc.property(fc.jsonValue(), (a) => {
      const json = JSON.stringify({ a });
      fc.pre(!/\d{16}/.test(json));
      expect(embeddedJson(`x = ${json};`)).toEqual([JSON.parse(json)]);
    });
    fc.assert(property, { seed: 1, numRuns: 100 });
  });

  test.each(["[", "{", "{a:", "{/*", "['", "{a:f(", "JSON.parse('", "\n/*"])("%j repeated gives nothing", (piece) => {
    expect(embeddedJson(piece.repeat(20_000))).toEqual([]);
  });
});

test.each([
  ['<img src="data:image/gif;base64,R0" data-src="/a.jpg">', "/a.jpg"],
  ['<img src="/blank.gif" data-flickity-lazyload="/a.jpg">', "/a.jpg"],
  ['<img src="/small.jpg" data-src="/a.jpg">', "/small.jpg"],
])("an address taken from the src of %s is no placeholder", async (markup, path) => {
  for (const source of [{ selector: "img", attribute: "src" }, { xpath: "//img/@src" }]) {
    expect(await value({ ...source, type: "url" }, markup)).toBe(`https://shop.example${path}`);
    expect(await value(source, markup)).toBe(markup.split('"')[1]);
  }
});

test.each([
  ["offers.price", 49],
  ["price", 49],
  ["Product.offers.priceCurrency", "EUR"],
  ["offers.priceSpecification.price", 70],
  ["brand.name", "Lumo"],
  ["manufacturer.name", null],
  ["Article.headline", "Light"],
])("in a shop's JSON-LD, %s is %j", async (json_ld, expected) => {
  const priceSpecification = [
    { "@type": "UnitPriceSpecification", priceType: "https://schema.org/StrikethroughPrice", price: 70 },
    { "@type": "UnitPriceSpecification", price: 49, priceCurrency: "EUR" },
  ];
  const offers = { "@type": "Offer", priceSpecification };
  const block = JSON.stringify([
    { "@type": "Product", name: "Lamp", brand: "Lumo", manufacturer: "https://shop.example/#maker", offers },
    { "@type": "NewsArticle", headline: "Light" },
  ]);
  expect(await value({ json_ld }, `<script type="application/ld+json">${block}</script>`)).toBe(expected);
});
