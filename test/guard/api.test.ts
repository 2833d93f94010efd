// Tasks that come through the API of a real server, which allows one loopback address and no other.
import { expect, test } from "vitest";
import { until } from "../support/cli.ts";
import { redirect, startSite } from "../support/site.ts";
import { innerListener, OPEN, pryingSite, sharedServer } from "./support.ts";

const { crawl, command } = sharedServer(() => `egress.allow = ["${OPEN}"]`);
const refused = (count: number) => ({ status: "FAILED", failed: { address_refused: count }, pages_failed: count });
const NO_ROBOTS = { respect_robots_txt: false };

test("no connection gets through by IP, by name, by redirect, or for a sitemap, a login or a proxy", async () => {
  const inner = await innerListener();
  const outer = await startSite(({ path }) => (path === "/away" ? redirect(inner.origin) : undefined), OPEN);
  const viaRobots = await startSite(() => redirect(`${inner.origin}/robots.txt`), OPEN);
  const anywhere = { allowed_domains: [OPEN, "127.0.0.1"] };
  const cases = {
    ip: crawl(inner.origin),
    name: crawl(inner.named, NO_ROBOTS),
    redirect: crawl(outer.url("/away"), anywhere),
    "redirect, with no robots.txt": crawl(outer.url("/away"), { ...anywhere, ...NO_ROBOTS }),
    "redirect of robots.txt": crawl(viaRobots.url()),
    sitemap: crawl(undefined, { sitemaps: [`${inner.origin}/sitemap.xml`], ...NO_ROBOTS }),
    login: crawl(outer.url(), { login: { url: inner.origin, form: { user: "ada" } } }),
    proxy: crawl(outer.url(), { proxy: [inner.origin, inner.named] }),
    provider: crawl(outer.url(), { proxy: { provider_url: inner.origin } }),
  };
  for (const [name, report] of Object.entries(cases)) expect(await report, name).toMatchObject(refused(1));
  expect(inner.sockets).toEqual([]);
  expect(outer.paths()).toEqual(["/away", "/away"]);
});

test("no connection gets through for a file, directly or by redirect", async () => {
  const inner = await innerListener();
  const pictures = [`${inner.origin}/a.png`, `${inner.named}/b.png`, "/away.png", "/own.png"];
  const outer = await startSite(
    { "/": pictures.map((src) => `<img src="${src}">`).join(""), "/away.png": redirect(inner.origin), "/own.png": "x" },
    OPEN,
  );
  const rules = { page: { each: "img", fields: { picture: { type: "file" } } } };
  expect(await crawl(outer.url(), { rules, ...NO_ROBOTS })).toMatchObject({ items: 4, failed: { address_refused: 3 } });
  expect(outer.paths().sort()).toEqual(["/", "/away.png", "/own.png"]);
  expect(inner.sockets).toEqual([]);
});

test("one refusal ends all of a host's requests, without waiting for their turns, and says why", async () => {
  const inner = await innerListener();
  const slowly = { rate_limit: "1/1m" };
  const [first, second] = await Promise.all([
    crawl(`${inner.named}/{1..50}`, slowly),
    crawl(`${inner.origin}/{1..50}`, { ...slowly, ...NO_ROBOTS }),
  ]);
  expect([first, second]).toMatchObject([refused(50), refused(50)]);
  expect((await command("why", first.name, `${inner.named}/7`)).stdout).toContain(
    "dead (address_refused): localhost is not a public address; the operator can allow it with [egress] allow",
  );
});

test("a refused proxy leaves the list, and the others carry the pages", async () => {
  const inner = await innerListener();
  const proxy = await startSite(() => "<title>carried</title>", OPEN);
  const report = await crawl(`${proxy.origin}/{1..4}`, { proxy: [inner.origin, proxy.origin] });
  expect(report).toMatchObject({ status: "SUCCEEDED", pages_done: 4, pages_failed: 0 });
  expect(inner.sockets).toEqual([]);
});

test("nothing gets through from a page in Chrome", { timeout: 60_000 }, async () => {
  const inner = await innerListener();
  const outer = await startSite(
    { ...pryingSite(inner), "/leave": `<script>location = "${inner.origin}"</script>` },
    OPEN,
  );
  const chrome = { fetcher: "chrome", allowed_domains: [OPEN, "127.0.0.1"], ...NO_ROBOTS };
  const actions = [{ evaluate: `fetch("${inner.origin}/evaluate").catch(() => {})` }];
  const rules = { page: { fields: { done: { selector: "#done", required: true } } } };
  const [page, documents, proxied] = await Promise.all([
    crawl(outer.url(), { ...chrome, rules, chrome: { wait_for: "#done", actions } }),
    crawl([inner.named.replace("http", "https"), outer.url("/leave")], chrome),
    crawl(outer.url(), { ...chrome, proxy: inner.origin }),
  ]);
  expect(page).toMatchObject({ status: "SUCCEEDED", items: 1 });
  expect([documents, proxied]).toMatchObject([refused(2), refused(1)]);
  expect([inner.sockets, inner.datagrams]).toEqual([[], []]);
});

test("no connection gets through for a sink, and the leader feeds the one that is allowed", async () => {
  const inner = await innerListener();
  const outer = await startSite({ "/": "<title>A</title>", "/in": "" }, OPEN);
  const urls = { ip: inner.origin, name: inner.named, open: outer.url("/in") };
  const sinks = Object.entries(urls).map(([name, url]) => ({ type: "webhook", name, url }));
  const { name } = await crawl(outer.url(), { sinks });
  const lines = await until(async () => {
    const { stdout } = await command("status", name);
    return !stdout.includes("delivering") && stdout;
  });
  expect(lines).toMatch(/ip: down.*address_refused.*\n.*name: down.*address_refused.*\n.*open: done, 1 delivered/);
  expect(inner.sockets).toEqual([]);
});
