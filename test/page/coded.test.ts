import { expect, test } from "vitest";
import { HOME, items, JSON_TYPE, read, XML_TYPE } from "./read.ts";

test("a function sees the page, and its values become JSON", async () => {
  const run = async ({ $, url, status, headers, text, carry }) => ({
    title: $("h1:first").text(),
    ...{ url, status, type: headers["content-type"], text, shelf: carry.shelf },
    ...{ at: new Date(0), big: 2n ** 64n, none: undefined, set: new Set([1]), half: "\ud800" },
  });
  expect(await items({}, "<h1>Tea", { run, carry: { shelf: 1 } })).toEqual([
    {
      ...{ title: "Tea", url: HOME, status: 200, type: "text/html", text: "<h1>Tea", shelf: 1 },
      ...{ at: "1970-01-01T00:00:00.000Z", big: "18446744073709551616", none: null, set: [1], half: "\uFFFD" },
    },
  ]);
});

test("it reads JSON and XML, and its items have keys of their own", async () => {
  const { items: found } = await read({}, '[{"a":1},{"a":2}]', { ...JSON_TYPE, run: ({ json }) => json });
  expect(new Set(found.map(({ key }) => key)).size).toBe(2);
  const run = ({ $ }) => ({ date: $("pubDate").text() });
  expect(await items({}, "<rss><pubDate>1</pubDate></rss>", { ...XML_TYPE, run })).toEqual([{ date: "1" }]);
});

test("it runs beside the declared fields and links, which do not see its changes", async () => {
  const run = ({ $, follow }) => {
    $("h1, base").remove();
    follow("more", { json: { page: 2 }, carry: { from: "list" }, priority: 2 });
    follow("/form", { form: { q: "a b" }, method: "put" });
    follow(undefined);
    follow("mailto:a@shop.example");
  };
  const rule = { fields: { title: "h1" }, follow: ["a"] };
  expect(await read(rule, "<base href=/b/><h1>Tea</h1><a href=x>", { run })).toMatchObject({
    items: [{ fields: { title: "Tea" } }],
    links: [
      { url: "https://shop.example/b/x" },
      { url: "https://shop.example/b/more", method: "POST", body: '{"page":2}', carry: { from: "list" }, priority: 2 },
      { method: "PUT", body: "q=a+b" },
    ],
  });
});

test.each([
  [() => Promise.reject(new Error("boom")), "boom"],
  [() => "text", "an item must be an object"],
  [() => [{}, 1], "an item must be an object"],
  [({ $ }) => ({ title: $("h1") }), "title is a cheerio selection"],
  [({ follow }) => follow("/x", { rule: "nope" }), 'no rule "nope"'],
  [({ follow }) => follow("/x", { method: "GET", body: "x" }), "has no body"],
])("a fault is a rule_error (%#)", async (run, detail) => {
  expect(await read({}, "<h1>", { run })).toMatchObject({
    reason: "rule_error",
    detail: expect.stringContaining(detail),
  });
});

test("json on a page that is none is bad_json", async () => {
  expect(await read({}, "<h1>", { run: ({ json }) => json })).toMatchObject({ reason: "bad_json" });
});
