import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { Element, Text } from "domhandler";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseHtml, parseMarkup } from "../../spider/page/parse/html.ts";
import { innerMarkup } from "../../spider/page/parse/serialize.ts";
import { sharedPath } from "../support/shared.ts";
import { badMarkup } from "./bad-markup.ts";
import { referenceTree } from "./reference-parser.ts";

/** FUZZ_RUNS and FUZZ_SEED make a long fuzz of the properties below. */
const RUNS = Number(process.env.FUZZ_RUNS ?? 700);
const SEED = Number(process.env.FUZZ_SEED ?? 1);

/** One line for each node, with all that it holds and whether its links agree with its place. */
function outline(node, lines = [], depth = 0) {
  const { type, name, namespace, data, attributes, startIndex } = node;
  const extras = ["x-mode", "x-name", "x-publicId", "x-systemId"].map((key) => node[key]);
  const classes = [node instanceof Element, node instanceof Text];
  const linked = node.children?.every(
    (child, index, all) =>
      child.parent === node && child.prev === (all[index - 1] ?? null) && child.next === (all[index + 1] ?? null),
  );
  lines.push(JSON.stringify([depth, type, name, namespace, data, attributes, startIndex, extras, classes, linked]));
  for (const child of node.children ?? []) outline(child, lines, depth + 1);
  return lines;
}

/** The first node at which the two trees differ, or null. */
function difference(markup) {
  const ours = outline(parseHtml(markup));
  const reference = outline(referenceTree(markup));
  const index = [...ours, undefined].findIndex((line, place) => line !== reference[place]);
  return index < 0 ? null : { markup: markup.slice(0, 500), ours: ours[index], reference: reference[index] };
}

function filesIn(folder, ending) {
  const names = readdirSync(folder).filter((name) => name.endsWith(ending));
  return names.map((name) => readFileSync(join(folder, name)));
}

describe("the tree is the reference parser's", () => {
  const html5lib = sharedPath("data/html5lib");
  const pages = sharedPath("data/pages");

  test.skipIf(!html5lib)("on the html5lib cases", () => {
    const cases = filesIn(html5lib, ".dat").flatMap((file) => [
      ...String(file).matchAll(/^#data\n(.*?)\n?^#errors/gms),
    ]);
    expect(cases.length).toBeGreaterThan(1000);
    for (const [, markup] of cases) expect(difference(markup)).toBeNull();
  });

  test.skipIf(!pages)("on real pages", { timeout: 60_000 }, () => {
    const files = filesIn(pages, ".html.gz");
    expect(files.length).toBeGreaterThan(50);
    for (const file of files) expect(difference(String(gunzipSync(file)))).toBeNull();
  });

  test.each(Object.keys(badMarkup))("on generated markup: %s", { timeout: 30_000 + RUNS * 10 }, (kind) => {
    const sameTree = fc.property(badMarkup[kind], (markup) => {
      expect(difference(markup)).toBeNull();
    });
    fc.assert(sameTree, { seed: SEED, numRuns: RUNS });
  });

  test("on bytes that are not valid UTF-8", { timeout: 30_000 + RUNS * 10 }, () => {
    const stray = fc.tuple(fc.nat(), fc.constantFrom(0x80, 0xa0, 0xbb, 0xc3, 0xe2, 0xed, 0xef, 0xf0, 0xff));
    const sameTree = fc.property(badMarkup["misnested tags"], fc.array(stray, { minLength: 1 }), (markup, strays) => {
      const bytes = [...Buffer.from(markup)];
      for (const [place, byte] of strays) bytes.splice(place % (bytes.length + 1), 0, byte);
      const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(Buffer.from(bytes));
      expect(outline(parseMarkup(Buffer.from(bytes)).toObject(0))).toEqual(outline(referenceTree(text)));
    });
    fc.assert(sameTree, { seed: SEED, numRuns: RUNS });
  });

  test("wherever a page is cut off", () => {
    const page = `<!DOCTYPE html PUBLIC "a" 'b'><title>&amp;</title ><!--a--!-b--!><script><!--<script></script>--></script>
      <p a = "&lt;" b='c'/d=e&gt f>&notin;\r\n</p x><?y><svg><![CDATA[a]]]><a xlink:href=a href=b /></svg></><pre>\r\nx`;
    for (let length = 0; length <= page.length; length++) expect(difference(page.slice(0, length))).toBeNull();
  });
});

// Chromium builds these trees, and stock parse5 others.
test.each([
  ["<table><tr></thead><td>a", "<table><tbody><tr><td>a</td></tr></tbody></table>"],
  ["<table><template><tr></table>a", "<table><template><tr></tr>a</template></table>"],
  ["<svg><title><b></title>a", "<svg><title><b>a</b></title></svg>"],
  ["<svg><tr><desc><table></table><td>a", "<svg><tr><desc><table></table>a</desc></tr></svg>"],
  ["&#13;a", "a"],
  ["<svg>\0\0", "<svg>\uFFFD\uFFFD</svg>"],
])("%j is read as a browser reads it", (markup, body) => {
  expect(innerMarkup(parseHtml(markup).lastChild.lastChild, false, new Set())).toBe(body);
  expect(difference(markup)).toBeNull();
});

test("names that differ in any one byte are told apart, however many a page has", () => {
  const names = [1, 7, 8, 9, 16, 17, 24, 25, 32, 33].flatMap((length) =>
    Array.from({ length }, (_, place) =>
      Array.from("abcdefghijklmnopqrstuvwxyz0123", (char) => `${"x".repeat(place)}${char}`.padEnd(length, "x")),
    ),
  );
  const page = names.map((some) => `<p ${some.join(" ")}>`).join("");
  expect([difference(page), difference(page), difference("<p xa>")]).toEqual([null, null, null]);
});

test("a page stays whole while others are parsed, whatever becomes of them", () => {
  const first = parseMarkup(Buffer.from("<p id=a>first"));
  expect(() => parseHtml("<i>".repeat(3000))).toThrow("levels deep");
  const large = parseMarkup(Buffer.from(`${"<p>large".repeat(300_000)}<b id=b>`));
  const last = parseMarkup(Buffer.from("<p id=c>last"));
  expect([first.visibleText(0), first.attribute(4, "id"), last.visibleText(0)]).toEqual(["first", "a", "last"]);
  expect(large.attribute(large.end(0) - 1, "id")).toBe("b");
  last.release();
  expect(() => last.visibleText(0)).toThrow(TypeError);
});

test("an attribute may have any name, and none is inherited", () => {
  const [, body] = parseHtml("<body __proto__=a>").children[0].children;
  expect(Object.entries(body.attribs)).toEqual([["__proto__", "a"]]);
  expect(["constructor", "toString"].filter((name) => name in body.attribs)).toEqual([]);
});

test("a page is too large when reopened tags multiply its attributes", () => {
  const attributes = Array.from({ length: 1000 }, (_, index) => ` ${index}`).join("");
  const page = (blocks) => `<p><b${attributes}>${"<p>x".repeat(blocks)}`;
  expect(difference(page(10))).toBeNull();
  expect(() => parseHtml(page(4000))).toThrow("more than 3000000 repeated attributes");
});

test.each([
  [`&#${"0".repeat(400)}65;`, "A"],
  [`&#X${"0".repeat(400)}4a;`, "J"],
  [`&#${"0".repeat(400)};`, "\uFFFD"],
  [`&#${"1".repeat(400)}a`, "\uFFFDa"],
])("a character reference of hundreds of digits is read as a browser reads it (%#)", (reference, character) => {
  const [, body] = parseHtml(`<body title="${reference}">${reference}`).children[0].children;
  expect([body.attribs.title, body.children[0].data]).toEqual([character, character]);
});
