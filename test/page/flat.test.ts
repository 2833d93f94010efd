import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { parse } from "css-what";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { distinctAddresses } from "../../spider/page/links/link-url.ts";
import { Markup } from "../../spider/page/parse/flat/markup.ts";
import { FlatPage } from "../../spider/page/parse/flat/page.ts";
import { parseMarkup } from "../../spider/page/parse/html.ts";
import { compileFlatSelector } from "../../spider/page/sources/flat-selector.ts";
import { compileSelector } from "../../spider/page/sources/selector.ts";
import { findLinkAddresses } from "../../spider/page/tags.ts";
import { findElements, visibleText } from "../../spider/page/tree.ts";
import { sharedPath } from "../support/shared.ts";
import { badMarkup } from "./bad-markup.ts";
import { items } from "./read.ts";

/** FUZZ_RUNS and FUZZ_SEED make a long fuzz of the properties below. */
const RUNS = Number(process.env.FUZZ_RUNS ?? 400);
const SEED = Number(process.env.FUZZ_SEED ?? 1);
const timeout = 60_000 + RUNS * 30;
const ASKED = 'id class href type xlink:href viewBox viewbox lang xmlns style __proto__ É é 1 a"b'.split(" ");

const flat = (markup) => parseMarkup(Buffer.from(markup));
const words = (text) => fc.constantFrom(...text.split("|"));

/** The first answer in which the two forms of the page differ, or null. */
function difference(page, step = 1) {
  const document = page.toObject(0);
  const objects = [document, ...findElements(document, () => true)];
  if (page.end(0) !== objects.length) return { count: page.end(0), objects: objects.length };
  const shown = visibleText(document, false).match(/[^\t\n\f\r ]/gu)?.length ?? 0;
  if (page.shownChars > shown) return { counted: page.shownChars, shown };
  for (let index = 0; index < objects.length; index += step) {
    const object = objects[index];
    const answers = [
      [page.toObject(index), object],
      [page.name(index), object.name ?? ""],
      [page.visibleText(index), visibleText(object, false)],
      ...ASKED.map((name) => [page.attribute(index, name), object.attribs?.[name]]),
      ...(index === 0 ? [] : ASKED.map((name) => [page.hasAttribute(index, name), name in object.attribs])),
    ];
    const wrong = answers.find(([ours, theirs]) => ours !== theirs);
    if (wrong) return { index, wrong };
  }
  return null;
}

function matchesOf(select, page, scope) {
  const next = select(page, scope);
  if (!next) return null;
  const found = [];
  for (let index = next(); index !== 0; index = next()) found.push(index);
  return found;
}

describe("a flat page answers as its tree of objects does", () => {
  const pages = sharedPath("data/pages");

  test.each(["misnested tags", "any tags"])("on generated markup: %s", { timeout }, (kind) => {
    const agrees = fc.property(badMarkup[kind], (markup) => {
      expect(difference(flat(markup))).toBeNull();
    });
    fc.assert(agrees, { seed: SEED, numRuns: RUNS });
  });

  test.skipIf(!pages)("on real pages", { timeout }, () => {
    const names = readdirSync(pages).filter((name) => name.endsWith(".html.gz"));
    const parsed = names.map((name) => parseMarkup(gunzipSync(readFileSync(join(pages, name)))));
    const flatOnes = parsed.filter((page) => page instanceof FlatPage);
    expect(flatOnes.length).toBeGreaterThan(0.9 * names.length);
    for (const page of flatOnes) expect(difference(page, 97)).toBeNull();
  });

  test("for the addresses of links", { timeout }, () => {
    const href = fc.string({ unit: words("a|b|#|#|/|!|&amp;|&#35;|&num;| |\n|é|1|fifteen-letters"), maxLength: 5 });
    const agrees = fc.property(fc.array(href, { size: "medium" }), (hrefs) => {
      const page = flat(hrefs.map((text) => `<a href="${text}" href=other></a>`).join(""));
      const [ours, theirs] = [page, page.toObject(0)].map((tree) => findLinkAddresses(tree));
      const each = (addresses) => addresses.map((address) => [address === "", ...distinctAddresses([address])]);
      expect(each(ours)).toEqual(each(theirs));
    });
    fc.assert(agrees, { seed: SEED, numRuns: RUNS });
  });

  test("for selectors, in any scope", { timeout }, () => {
    const tag = words(
      `<div>|</div>|<p>|<i></i>|<b>|</b>|<b class="x y">|<div CLASS=x id=a>|<i class=&#120; lang=EN-gb>|text|<template>|` +
        `</template>|<svg><a xlink:href=a class=x /></svg>|<a href=Ab>|<table><td type=A>|</table>|<html class=y>`,
    );
    const compound = words(
      "div|B|i|html|body|*|.x|b.x.y|#a|[href]|[HREF=a]|[href^=a i]|[type=a]|[class!=x]|[class*='']|[lang~=en-gb]|" +
        ":not(i, .x)|:is(a, div#a)|:first-child|b:last-child|:nth-child(2n+1)|:not([class]):nth-child(2)",
    );
    const step = fc.tuple(words(" ~ | + | > | | |, "), compound).map((parts) => parts.join(""));
    const selectors = fc
      .tuple(words("||||> |:scope > |:scope "), compound, fc.array(step, { maxLength: 3 }))
      .map((parts) => parts.flat().join(""));
    const markups = fc.array(tag, { maxLength: 30, size: "max" }).map((parts) => parts.join(""));
    let matched = 0;
    const agrees = fc.property(markups, selectors, fc.oneof(fc.nat(2), fc.nat(8)), (markup, selector, place) => {
      const page = flat(markup);
      const scope = place % page.end(0);
      const found = matchesOf(compileFlatSelector(parse(selector)), page, scope);
      if (!found) return;
      const expected = [...compileSelector(selector)({ kind: "node", node: page.toObject(scope), xml: false })];
      const all = Array.from({ length: page.end(0) }, (_, index) => page.toObject(index));
      expect(found).toEqual(expected.map((element) => all.indexOf(element)));
      if (found.length > 0) matched++;
    });
    fc.assert(agrees, { seed: SEED, numRuns: RUNS * 10 });
    expect(matched).toBeGreaterThan(RUNS);
  });
});

test.each([".no div div div i", ".no ~ i ~ i ~ i", ".no > i"])(
  "%s tests each element a few times at most",
  (selector) => {
    const page = flat(`${"<div>".repeat(300)}${"<i></i>".repeat(300)}`);
    const asked = vi.spyOn(page, "attribute");
    expect(matchesOf(compileFlatSelector(parse(selector)), page, 0)).toEqual([]);
    expect(asked.mock.calls.length).toBeGreaterThan(0);
    expect(asked.mock.calls.length).toBeLessThanOrEqual(page.end(0));
  },
);

test("the characters that a page shows are counted without its scripts and white space", () => {
  const markup = "<script>a</script><svg><style>b<g>c</g></style>é</svg> one two three four five <b>日本</b>";
  expect(flat(markup).shownChars).toBe(22);
});

test("the copies of an unclosed element share the strings of its attributes", () => {
  const made = vi.spyOn(Markup.prototype, "attributeValue");
  try {
    const copies = [...findElements(flat(`<p><b title=é>${"<p>x".repeat(100)}`).toObject(0), () => true, "b")];
    expect(copies.map(({ attribs }) => attribs.title)).toEqual(Array(101).fill("é"));
    expect(made).toHaveBeenCalledTimes(1);
  } finally {
    made.mockRestore();
  }
});

test("a rule of selectors, numbers, addresses, meta tags and JSON-LD makes no tree of objects", async () => {
  const made = vi.spyOn(FlatPage.prototype, "toObject");
  const html = `<html lang=en><base href=/shop/><meta name=description content=Cups><p>Our captcha${" and more".repeat(400)}
    <script type=application/ld+json>{"@type":"Product","sku":"C1"}</script>
    <div class=card><h2>Cup</h2><span class=price>$1,299</span><a href=cup rel=noreferrer><img src=blank.gif data-src=cup.jpg></a></div>`;
  const rule = (fields) => ({ fields, follow: [{ selector: ".card > a" }] });
  const fields = {
    name: ".card h2",
    price: { selector: "span.price", post_process: ["number"] },
    photo: { selector: "a img", attribute: "src", type: "url" },
    about: { meta: "description" },
    sku: { json_ld: "sku" },
  };
  try {
    const photo = expect.stringMatching(/\/shop\/cup\.jpg$/);
    expect(await items(rule(fields), html)).toEqual([{ name: "Cup", price: 1299, photo, about: "Cups", sku: "C1" }]);
    expect(made).not.toHaveBeenCalled();
    expect(await items(rule({ name: ".card:has(img) h2" }), html)).toEqual([{ name: "Cup" }]);
    expect(made).toHaveBeenCalled();
  } finally {
    made.mockRestore();
  }
});
