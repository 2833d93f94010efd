import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { MAX_SITEMAP_BYTES } from "../../spider/page/limits.ts";
import { sharedPath } from "../support/shared.ts";
import { readSitemap } from "./read.ts";

const SITE = "https://shop.example";
const URLSET = `<urlset><url><loc>${SITE}/1</loc></url></urlset>`;

test.each([
  ["gzip", gzipSync(URLSET), ["page /1"]],
  ["gzip twice", gzipSync(gzipSync(URLSET)), ["page /1"]],
  ["UTF-16", Buffer.from(`\uFEFF${URLSET}`, "utf16le"), ["page /1"]],
  ["a warning first", `<b>Warning</b>: x\n<?xml version="1.0"?>${URLSET}`, ["page /1"]],
  [
    "CDATA and a bare &",
    `<urlset><url><loc>\n<![CDATA[/1]]> </loc></url><URL><LOC>/2?a&b=1</LOC></URL></urlset>`,
    ["page /1", "page /2?a&b=1"],
  ],
  [
    "an image first",
    "<urlset><url><i:image><i:loc>/i</i:loc></i:image><i:loc>/j</i:loc><loc>/1</loc></url></urlset>",
    ["page /1"],
  ],
  ["unclosed entries", "<urlset><url><loc>/1</loc><url><loc>/2</loc></urlset>", ["page /1", "page /2"]],
  ["a cut end", "<urlset><url><loc>/1</loc></url><url><loc>/ha", ["page /1"]],
  ["unusable addresses", "<urlset><url><loc/></url><url><loc>ftp://x/</loc></url></urlset>", []],
  ["an index", "<s:sitemapindex><s:sitemap><s:loc>/a.gz</s:loc></s:sitemap></s:sitemapindex>", ["sitemap /a.gz"]],
  [
    "RSS",
    `<rss><channel><link>/</link><item><link>/1</link></item><item><guid>${SITE}/2</guid></item></channel></rss>`,
    ["page /1", "page /2"],
  ],
  ["Atom", '<feed><entry><link rel="edit" href="/e"/><link href="/1"/></entry></feed>', ["page /1"]],
  ["text", `${SITE}/1\r\n\r\nnoise\r${SITE}/2`, ["page /1", "page /2"]],
  ["a robots.txt", `User-agent: *\nDisallow: /x\nSITEMAP : ${SITE}/a.xml # main`, ["sitemap /a.xml"]],
])("a sitemap with %s", async (_name, body, expected) => {
  const { kind, links } = await readSitemap(body);
  expect(kind).toBe("read");
  expect(links.map((link) => `${link.kind} ${link.url.replace(SITE, "")}`)).toEqual(expected);
});

test.each(["<!doctype html><html><a href=/x>", "Not found", "", "{}", gzipSync(URLSET).subarray(0, 20)])(
  "something else is bad_sitemap (%#)",
  async (body) => {
    expect(await readSitemap(body)).toMatchObject({ reason: "bad_sitemap" });
  },
);

test("a sitemap that unpacks past the limit is too_large", async () => {
  const body = gzipSync(Buffer.alloc(MAX_SITEMAP_BYTES + 1, " "), { level: 1 });
  expect(await readSitemap(body)).toMatchObject({ reason: "too_large" });
});

const folder = sharedPath("data/sitemaps");

describe.skipIf(!folder)("the crawler-commons samples", () => {
  /** Finds the addresses with no XML parser, which is enough for these files. */
  function addresses(name, text) {
    let pattern = /<(?:sit:)?loc>\s*([^<\s]+)/g;
    if (name.includes(".txt") || name.includes("index")) pattern = /^\uFEFF?(http\S+)/gm;
    if (name === "atom.xml") pattern = /<entry>.*?<link href="(.*?)"/gs;
    return [...text.matchAll(pattern)].map(([, address]) => address.replaceAll("&amp;", "&"));
  }

  test.each(folder ? readdirSync(folder).filter((name) => name !== "LICENSE") : [])("%s", async (name) => {
    const body = readFileSync(join(folder, name));
    const expected = addresses(name, String(name.endsWith(".gz") ? gunzipSync(body) : body));
    const kind = name.includes("index") ? "sitemap" : "page";
    expect(expected.length).toBeGreaterThan(0);
    expect(await readSitemap(body)).toMatchObject({ kind: "read", links: expected.map((url) => ({ kind, url })) });
  });
});
