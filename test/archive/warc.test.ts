import { hash } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { MEMBER_RULES, members, SHOP_RULES, scriptShop } from "../render/sites.ts";
import { ref, saveSecrets } from "../secrets/support.ts";
import { shareReadingThreads } from "../support/shared-threads.ts";
import { page, redirect, startSite } from "../support/site.ts";
import { archiving, readWarc, workplace } from "./support.ts";

shareReadingThreads();

/** RFC 4648, bit by bit. */
function digestOf(bytes) {
  const bits = [...hash("sha1", bytes, "buffer")].map((byte) => byte.toString(2).padStart(8, "0")).join("");
  return `sha1:${bits.replace(/.{5}/g, (five) => "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"[Number.parseInt(five, 2)])}`;
}

test.each(["warc", "warc.gz"])(
  "a .%s file has every exchange, with digests and headers that fit its body",
  async (format) => {
    const text = page("Café", ["/moved", "/gone", "/film"]);
    const site = await startSite({
      "/": { headers: { "content-encoding": "gzip" }, body: gzipSync(text) },
      "/moved": redirect("/here", 301),
      "/here": page("Here"),
      "/gone": { status: 410, body: "Gone\r\n\r\nWARC/1.1" },
      "/film": { headers: { "content-type": "video/mp4" }, body: "frames" },
      "/search": page("Found"),
    });
    const seeds = [site.url(), { url: site.url("/search"), json: { q: "é" } }];
    const { warc, items } = await workplace().run(archiving(seeds), { warc: format });
    const [info, ...records] = await readWarc(warc);
    expect([info.type, info.payload.toString()]).toEqual(["warcinfo", expect.stringContaining("isPartOf: site\r\n")]);
    const of = (type, path) => records.find((record) => record.type === type && record.url === site.url(path));
    const statuses = {
      "/robots.txt": 404,
      "/": 200,
      "/moved": 301,
      "/here": 200,
      "/gone": 410,
      "/film": 200,
      "/search": 200,
    };
    expect(records).toHaveLength(14);
    for (const [path, status] of Object.entries(statuses)) {
      const [response, request] = [of("response", path), of("request", path)];
      expect([response.version, response.http.statusCode]).toEqual(["WARC/1.1", status]);
      expect(response.http.headers.get("content-length")).toBe(String(response.payload.length));
      expect(["content-encoding", "transfer-encoding"].filter((name) => response.http.headers.has(name))).toEqual([]);
      expect(response.field("WARC-Payload-Digest")).toBe(digestOf(response.payload));
      expect(response.field("WARC-Warcinfo-ID")).toBe(info.field("WARC-Record-ID"));
      expect(request.field("WARC-Concurrent-To")).toBe(response.field("WARC-Record-ID"));
      expect([request.http.requestPath, request.http.headers.get("host")]).toEqual([path, new URL(site.origin).host]);
    }
    expect([of("response", "/").payload, of("response", "/gone").payload].map(String)).toEqual([
      text,
      "Gone\r\n\r\nWARC/1.1",
    ]);
    expect(of("response", "/").field("WARC-Date")).toBe(items[0]._fetched_at);
    expect([of("response", "/film"), of("response", "/")].map(({ field }) => field("WARC-Truncated"))).toEqual([
      "unspecified",
      null,
    ]);
    expect([of("request", "/search").http.method, String(of("request", "/search").payload)]).toEqual([
      "POST",
      '{"q":"é"}',
    ]);

    const blocks = await readWarc(warc, { parseHttp: false });
    expect(new Set(blocks.map(({ field }) => field("WARC-Record-ID"))).size).toBe(15);
    for (const [index, { field, payload, offset }] of blocks.entries()) {
      expect(field("WARC-Block-Digest")).toBe(digestOf(payload));
      const alone = warc.subarray(offset, blocks[index + 1]?.offset);
      expect(String(format === "warc" ? alone : gunzipSync(alone))).toMatch(/^WARC\/1\.1\r\n.*\r\n\r\n$/s);
    }
  },
);

test("a run with no archive has no WARC file", async () => {
  const site = await startSite({ "/": page("Home") });
  const running = workplace().run(archiving(site.url(), { archive: false }), { warc: "warc" });
  await expect(running).rejects.toThrow('run 1 of "site" has no archive; set `archive = true`');
});

test("no secret, credential or cookie is archived, and links that held one are still followed", async () => {
  const [saved, written, session] = ["canary/saved+1", "canary0written", "canary0session"];
  const site = await startSite(({ path, headers }) => {
    const links = [`/a?key=${encodeURIComponent(saved)}`, `/b?api_key=${written}`, `/c;sid=${session}`];
    if (path === "/map.xml.gz")
      return { body: gzipSync(`<urlset><url><loc>${site.url(`/d?api_key=${written}`)}</loc></url></urlset>`) };
    const body = page(path.slice(0, 2), path.startsWith("/?") ? links : []) + JSON.stringify(headers);
    return { headers: { "set-cookie": `PHPSESSID=${session}; Path=/`, "x-echo": written }, body };
  });
  const { data, run, reextract } = workplace();
  await saveSecrets(data, { K: saved });
  const seeds = [site.url(`/?key=${ref("K")}`), { url: site.url("/post"), json: { password: "cnry" } }];
  const headers = { "X-Api-Key": written, "X-Plain": ref("K") };
  const task = archiving(seeds, { headers, cookie: "token=canary0cookie", sitemaps: site.url("/map.xml.gz") });
  const { warc, items } = await run(task, { warc: "warc" });
  expect(items).toHaveLength(6);
  expect(site.log.at(-1).headers).toMatchObject({ "x-plain": saved, cookie: expect.stringContaining(session) });
  const sitemap = (await readWarc(warc)).find(({ type, url }) => type === "response" && url.endsWith(".gz"));
  expect(warc.toString("latin1") + String(gunzipSync(sitemap.payload))).not.toMatch(
    /canary|cnry|^(set-)?cookie:|s[\da-f]{32}/im,
  );
  const again = await reextract(task);
  expect(again.items.map(({ title }) => title)).toEqual(items.map(({ title }) => title));
});

test.each(["le", "be"])("a credential is masked in a page in UTF-16%s", async (order) => {
  const encode = (text) => {
    const bytes = Buffer.from(`\uFEFF${page(text)}`, "utf16le");
    return order === "be" ? bytes.swap16() : bytes;
  };
  const site = await startSite({ "/": { body: encode("é canary0written") } });
  const task = archiving(site.url(), { headers: { "X-Api-Key": "canary0written" } });
  const records = await readWarc((await workplace().run(task, { warc: "warc" })).warc);
  expect(records.find(({ type, url }) => type === "response" && url === site.url()).payload).toEqual(encode("é ***"));
});

test("a login is not archived, and the pages behind it are read without one", async () => {
  const shop = members(4, 3);
  const site = await startSite(shop.handler ?? shop);
  const login = { url: site.url("/login"), form: { user: "ada", password: "s3cret" } };
  const task = archiving(site.url(), { login, rules: MEMBER_RULES, host_concurrency: 1 });
  const { run, reextract } = workplace();
  const { warc, items } = await run(task, { warc: "warc" });
  expect(site.hits("/session").length).toBeGreaterThan(1);
  expect(String(warc)).not.toMatch(/s3cret|\/login\?|\/session|\/welcome|sid=/);
  expect(items.length).toBeGreaterThanOrEqual(4);
  expect((await reextract(task)).items).toEqual(items);
});

test("a rendered page is a resource with its captured JSON, and is read again with no browser", async () => {
  const site = await startSite(scriptShop(1));
  const product = {
    ...SHOP_RULES.product,
    fields: { title: "h1", name: { json_path: "$.name" } },
    chrome: { screenshot: true },
  };
  const task = archiving(site.url(), { fetcher: "auto", rules: { ...SHOP_RULES, product } });
  const { run, reextract } = workplace();
  const { warc, items } = await run(task, { warc: "warc" });
  expect(items).toMatchObject([
    { title: "Note 0" },
    { title: "Product 0", name: "Product 0", _screenshot: expect.any(String) },
  ]);
  const records = await readWarc(warc);
  const resource = (path) => records.find(({ type, url }) => type === "resource" && url === site.url(path));
  expect(String(resource("/product/0").payload)).toContain("<h1>Product 0</h1>");
  expect(JSON.parse(resource("/api/0").payload)).toEqual({ name: "Product 0" });
  expect(resource("/api/0").field("WARC-Concurrent-To")).toBe(resource("/product/0").field("WARC-Record-ID"));
  const asked = site.log.length;
  expect((await reextract(task, { config: { chrome: { enabled: false } } })).items).toEqual(items);
  expect(site.log).toHaveLength(asked);
});
