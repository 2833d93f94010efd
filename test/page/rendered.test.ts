import { describe, expect, test } from "vitest";
import { parseTask } from "../../spider/task/parse.ts";
import { createRouter } from "../../spider/router.ts";
import { createReader } from "../../spider/page/reader.ts";
import { fileReference, serviceLink } from "../../spider/request.ts";
import { HOME, items, read, urls, value } from "./read.ts";

const rendered = (snapshots = [], texts = []) => ({
  page: { rendering: { snapshots, captured: texts.map((text) => ({ url: HOME, text })) } },
});
const list = (letters) => letters.replace(/./g, '<li><a href="/$&">$&</a></li>');

test("a rendered page is UTF-8 whatever it declares", async () => {
  const options = { ...rendered(), type: "text/html; charset=gbk" };
  expect(await value("h1", '<meta charset="gbk"><h1>图书</h1>', options)).toBe("图书");
});

test("json_path reads each distinct captured response, beside CSS", async () => {
  const options = rendered([], ['{"ids":[1]}', "broken", '{"ids":[2],"n":7}', '{"ids":[1]}', '{"n":8}']);
  const fields = { title: "h1", n: "$.n", ids: { json_path: "$.ids", all: true } };
  expect(await items({ fields }, "<h1>T</h1>", options)).toEqual([{ title: "T", n: 7, ids: [1, 2] }]);
  expect(await items({ each: "$.ids", fields: { id: "$" } }, "<p>", options)).toEqual([{ id: 1 }, { id: 2 }]);
  expect(await read({ fields: { n: "$.n" } }, "<p>", rendered())).toMatchObject({ reason: "bad_json" });
});

describe("snapshots", () => {
  test.each([
    ["slides", "abc bcd def", "abcdef"],
    ["grows", "ab abc abcd", "abcd"],
    ["is replaced", "ab cd ef", "abcdef"],
    ["reuses its elements in place", "abcd efcd efgh", "abcdefgh"],
    ["has rows that are alike", "abb bbc cad", "abbcad"],
    ["returns to the top", "abc cde abc", "abcde"],
    ["has a fixed first row", "Hab Hbc Hcd", "Habcd"],
  ])("of a list that %s", async (_, windows, whole) => {
    const doms = windows.split(" ").map(list);
    const [body, options] = [doms.pop(), rendered(doms)];
    const rows = await items({ each: "li", fields: { name: "a" } }, body, options);
    expect(rows.map(({ name }) => name).join("")).toBe(whole);
    expect(await value({ selector: "li", all: true, post_process: { join: "" } }, body, options)).toBe(whole);
    expect(await urls("a", body, options)).toEqual([...new Set(whole)].map((letter) => `/${letter}`));
  });

  test.each([{ required: true }, { default: "?" }, {}])("leave out a half-drawn row, with %j", async (price) => {
    const fields = { name: "b", price: { selector: "i", ...price } };
    const options = rendered(["<li><b>a</b><i>1</i><li><b>b</b><li>"]);
    const expected = [
      { name: "a", price: "1" },
      { name: "b", price: "2" },
    ];
    const body = "<li><b>b</b><i>2</i>";
    expect(await items({ each: "li", fields }, body, options)).toEqual(expected);
    expect(await value({ selector: "li", all: true, fields }, body, options)).toEqual(expected);
  });

  test("give a required value that has scrolled away", async () => {
    expect(await value({ selector: "h1", required: true }, "<p>", rendered(["<h1>T</h1>"]))).toBe("T");
  });

  test("are read by a function too", async () => {
    const names = ($) =>
      $("li")
        .toArray()
        .map((row) => $(row).text());
    const options = rendered([list("ab")]);
    const many = await items({}, list("bc"), { ...options, run: ({ $ }) => names($).map((name) => ({ name })) });
    expect(many).toEqual([{ name: "a" }, { name: "b" }, { name: "c" }]);
    const one = await items({}, list("bc"), { ...options, run: ({ $ }) => ({ names: names($) }) });
    expect(one).toEqual([{ names: ["a", "b", "c"] }]);
  });
});

describe("wantsScripts", () => {
  const script = '<script src="/app.js"></script>';
  const settings = { fetcher: "auto" };
  test.each([
    [{ fields: { a: "h1" } }, script, true],
    [{ fields: { a: "h1" }, follow: "a" }, `${script}<a href="/x">`, true],
    [{ fields: { a: "h1", b: { selector: "b", required: true } } }, `${script}<h1>T</h1>`, true],
    [{ fields: { a: "$.a" } }, script, true],
    [{ follow: "a" }, script, true],
    [{ follow: "a" }, `${script}<a href="/x">`, undefined],
    [{ follow: ["a.next", ".card a"] }, `${script}<a class="next" href="/x">`, true],
    [{ fields: { a: "h1", b: "b" } }, `${script}<h1>T</h1>`, undefined],
    [{ fields: { a: "h1" } }, '<script type="application/ld+json">{}</script><!-- <script>a()</script> -->', undefined],
  ])("%j on %s is %s", async (rule, body, wanted) => {
    expect((await read(rule, body, { settings })).wantsScripts).toBe(wanted);
  });

  test("marks the empty end of an increment and an idle function, and nothing without auto", async () => {
    const rule = { each: "li", fields: { a: "a" }, follow: { increment: { param: "page" } } };
    expect(await read(rule, script, { settings, request: { previous: "0" } })).toMatchObject({
      wantsScripts: true,
      links: [],
    });
    const run = ({ $ }) => void $("script").remove();
    expect(await read({}, script, { settings, run })).toMatchObject({ wantsScripts: true });
    expect(await read(rule, script)).not.toHaveProperty("wantsScripts");
  });
});

test("links resolve against the address that a script gave the page", async () => {
  const task = parseTask({ rules: { page: { follow: "a" } } });
  const request = createRouter(task)(new URL("https://shop.example/"));
  const rendering = { url: "https://shop.example/en/shop/", snapshots: [], captured: [] };
  const page = {
    request,
    status: 200,
    headers: { "content-type": "text/html" },
    body: Buffer.from('<a href="item">'),
    rendering,
  };
  expect((await createReader(task)(page)).links).toMatchObject([{ url: "https://shop.example/en/shop/item" }]);
});

test("hash routes are followed and counted in", async () => {
  const settings = { fetcher: "chrome" };
  const body = '<a href="#/x"></a><a href="/#!y"></a><a href="#top"></a>';
  expect(await urls("a", body, { settings })).toEqual(["/a/list#/x", "/#!y", "/a/list"]);
  const rule = { fields: { a: "h1" }, follow: { increment: { param: "page" } } };
  const { links } = await read(rule, "<h1>T</h1>", { settings, url: `${HOME}#/all?page=2` });
  expect(links.map(({ url }) => url)).toEqual([`${HOME}#/all?page=3`]);
});

test("a file field holds a reference, and asks for the download", async () => {
  const file = { selector: "img", type: "file", all: true, post_process: { replace: ["small", "big"] } };
  const reading = await read({ fields: { file } }, '<img src="small.PNG#x"><img src="data:,a">');
  const url = "https://shop.example/a/big.PNG";
  expect(reading.items[0].fields.file).toEqual([fileReference(reading.links[0])]);
  expect(reading.links).toEqual([serviceLink("file", url)]);
});
