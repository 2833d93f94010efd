import { hash } from "node:crypto";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { expect, test } from "vitest";
import { DnsResolver } from "../../engine/net/http/dns.ts";
import { LinkReceiver, LinkSender } from "../../engine/read/link-channel.ts";
import { pack, unpack } from "../../engine/read/messages.ts";
import { sleep } from "../../engine/timers.ts";
import { distinctAddresses, linkResolver, normalHref } from "../../spider/page/links/link-url.ts";
import { createRouter } from "../../spider/router.ts";
import { parseTask } from "../../spider/task/parse.ts";
import { KnownKeys } from "../../storage/frontier/settle/known-keys.ts";

const [sender, receiver] = [new LinkSender(), new LinkReceiver()];
const keyOf = (number) => hash("md5", String(number));
const task = parseTask({
  name: "t",
  seeds: ["http://a.test/"],
  fetcher: "chrome",
  rules: { one: { match: ["a$"], fields: { t: "h1" } }, two: { fields: { t: "h1" } } },
});

test("known keys keep what was used lately, and never take one key for another", () => {
  const known = new KnownKeys(1024);
  known.set(keyOf("home"), 0);
  for (let number = 0; number < 20_000; number++) {
    known.set(keyOf(number), number);
    if (known.depthOf(keyOf("home")) !== 0) throw new Error(`forgotten at ${number}`);
  }
  const kept = Array.from({ length: 20_000 }, (_, number) => number).filter(
    (n) => known.depthOf(keyOf(n)) !== undefined,
  );
  expect(kept.length).toBeGreaterThan(4000);
  expect(kept.map((number) => known.depthOf(keyOf(number)))).toEqual(kept);
  const last = keyOf(19_999);
  for (let at = 0; at < 32; at++) {
    for (const digit of "0123456789abcdef".replace(last[at], ""))
      expect(known.depthOf(last.slice(0, at) + digit + last.slice(at + 1))).toBeUndefined();
  }
});

const routes = fc.record({
  rule: fc.constantFrom(null, "one", "two"),
  priority: fc.constantFrom(null, 3),
  carry: fc.constantFrom(null, { a: 1 }),
  fetcher: fc.constantFrom(null, "http"),
  payload: fc.constantFrom(undefined, { method: "POST", body: "x", contentType: "text/plain" }),
});
const calls = fc.array(fc.tuple(fc.constantFrom("a", "b", "b#/c"), routes, fc.constantFrom("one", "two")), {
  size: "medium",
});

test("a router's memory changes no link, and neither does the way between threads", () => {
  const property = fc.property(calls, (list) => {
    const route = (router, [path, way, otherwise]) => router(new URL(`http://a.test/${path}`), way, otherwise);
    const used = createRouter(task);
    const links = list.map((call) => route(used, call));
    expect(links).toEqual(list.map((call) => route(createRouter(task), call)));
    const reading = { kind: "read", items: [], links, probes: [] };
    expect(unpack(structuredClone(pack(reading, sender)), receiver)).toEqual(reading);
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test("links cross between threads whole, while those that are remembered come and go", () => {
  const router = createRouter(task);
  const ends = { sender: new LinkSender(), receiver: new LinkReceiver() };
  const linksTo = (from, count) =>
    Array.from({ length: count }, (_, n) => router(new URL(`http://a.test/${from + n}`)));
  for (const links of [linksTo(0, 3000), linksTo(2000, 3000), linksTo(0, 6000), linksTo(5990, 20)]) {
    const received = ends.receiver.unpack(structuredClone(ends.sender.pack(links)));
    expect(JSON.stringify(received)).toBe(JSON.stringify(links));
  }
  expect(ends.sender.pack(linksTo(5990, 20)).map((entry) => typeof entry)).toEqual(Array(20).fill("number"));
});

test("leaving out addresses that differ only in their fragment loses no page", () => {
  const router = createRouter(task);
  const pages = (addresses) => {
    const urls = [...addresses].flatMap((address) => URL.parse(address, "http://a.test/x/y?z") ?? []);
    return [...new Set(urls.map((url) => router(url).url))];
  };
  const address = fc.string({ unit: fc.constantFrom("a", "#", "#", "/", "!", " ", "\t", "?"), maxLength: 5 });
  const property = fc.property(fc.array(address), (found) => {
    expect(pages(distinctAddresses(found))).toEqual(pages(found));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test("a name is looked up once while its answer is fresh, and again after a failure", async () => {
  const asked = [];
  const names = new DnsResolver(async (name) => {
    if (asked.push(name) === 1) throw new Error("no answer");
    return [{ address: "127.0.0.1", family: 4 }];
  }, 200);
  await expect(names.addressesOf("a.test")).rejects.toThrow("no answer");
  await Promise.all([names.addressesOf("a.test"), names.addressesOf("a.test")]);
  expect(asked.length).toBe(2);
  await sleep(250);
  expect(await names.addressesOf("a.test")).toEqual([{ address: "127.0.0.1", family: 4 }]);
  expect(asked.length).toBe(3);
});

test("a link that is taken without parsing is what the parser makes of it", () => {
  const words = (text) => fc.constantFrom(...text.split("|"));
  const start = words(
    "||http://a.test|https://b-.c|http://1.2|http://xn--a.b|http://A|http://a:80|http://a.0x1|http:/",
  );
  const rest = fc.array(words("/|/|/|a|Z|.|%2e|%|?|#|@|:|~|'|\\| |é|^|=&|!$*+,"), { maxLength: 6 });
  const base = words("http://a/|https://user:pw@a.test:8443/x/y?z#w|file:///x");
  let taken = 0;
  const property = fc.property(start, rest, base, (origin, parts, page) => {
    const link = origin + parts.join("");
    const href = normalHref(link, page);
    if (href === null) return;
    taken++;
    expect(href).toBe(URL.parse(link, page)?.href);
  });
  fc.assert(property, { seed: 1, numRuns: 6000 });
  expect(taken).toBeGreaterThan(100);
});

test("a link that is resolved from memory is what its own page makes of it", () => {
  const parts = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 5 });
  const property = fc.property(parts("a", "/", "?", "#", "."), parts("b", ".", "/", "#", "?", "-"), (path, link) => {
    const base = new URL(`http://a.test/${path}`).href;
    expect(linkResolver(base, "utf-8")(link).url?.href).toBe(URL.parse(link, base)?.href);
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

test("what is remembered of a link does not keep the long text that it was cut from", () => {
  setFlagsFromString("--expose-gc");
  const heapBytes = () => {
    runInNewContext("gc")();
    return process.memoryUsage().heapUsed;
  };
  const route = createRouter(task);
  const before = heapBytes();
  for (let number = 0; number < 300; number++) route(new URL(`http://a.test/page/${number}#${"x".repeat(100_000)}`));
  expect(heapBytes() - before).toBeLessThan(10e6);
  expect(route(new URL("http://a.test/a")).rule).toBe("one");
});
