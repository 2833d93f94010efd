import { expect, test } from "vitest";
import { project, titleTask } from "../crawl/project.ts";
import { page, startSite } from "../support/site.ts";
import { TRAPS } from "./sites.ts";

test("run URL ends on links that grow, warns of the copies, and why explains the rest", async () => {
  const site = await startSite(({ path }) => TRAPS["two links that grow"].serve(new URL(path, "http://site.test")));
  const folder = project({});
  const { code, stderr } = await folder.command("run", site.url(), "--rate-limit", "none", "--out", "out.jsonl");
  expect(code, stderr).toBe(0);
  expect(stderr).toMatch(/\d+ URLs gave the same content as another/);
  expect(folder.titles().filter((title) => title.startsWith("Real"))).toHaveLength(25);
  const asked = new Set(site.paths());
  const skipped = [...asked]
    .map((path) => `${path}help/`)
    .findLast((path) => path.startsWith("/archive/") && !asked.has(path));
  const why = await folder.command("why", new URL(site.origin).host.replace(":", "-"), site.url(skipped));
  expect(why.stdout).toMatch(/skipped \(trap\).*allow_traps.*a path that grows/);
});

test("canonical URLs and robots meta tags are obeyed only when the task says so", async () => {
  const site = await startSite({
    "/": page("Home", ["/print", "/by-header", "/hidden", "/closed", "/header", "/others"]),
    "/print": `<link rel="canonical" href="/story">${page("Print", ["/from-print"])}`,
    "/by-header": { headers: { link: '</a.css>; rel=preload, </story>; rel="canonical"' }, body: page("By header") },
    "/story": `<link rel="canonical" href="/story#top">${page("Story")}`,
    "/from-print": `<link rel="canonical" href="http://elsewhere.test/">${page("From print")}`,
    "/hidden": `<meta name="ROBOTS" content="NoIndex, follow">${page("Hidden", ["/from-hidden"])}`,
    "/from-hidden": `<meta name="robots" content="max-image-preview:none">${page("From hidden")}`,
    "/closed": `<meta name="spinneret" content="nofollow">${page("Closed", ["/behind"])}`,
    "/header": { headers: { "x-robots-tag": "none" }, body: page("Header", ["/behind"]) },
    "/others": { headers: { "x-robots-tag": "otherbot: noindex, nofollow" }, body: page("Others") },
    "/behind": page("Behind"),
  });
  const folder = project(titleTask(site.url()));
  expect(await folder.crawl()).toMatchObject({ items: 10, pages_skipped: 0 });
  folder.rewrite(titleTask(site.url(), { respect_canonical: true, respect_robots_meta: true }));
  const report = await folder.crawl();
  expect(folder.titles()).toEqual(["Closed", "From hidden", "From print", "Home", "Others", "Story"]);
  expect(report.skipped).toEqual({ not_canonical: 2, noindex: 2 });
});

test.each([
  ["list pages", 5, 40],
  ["are empty", 0, 530],
])("max_pages ends the reading of 2,000 child sitemaps that %s", async (_name, each, most) => {
  const listing = (root, tag, paths) => ({
    headers: { "content-type": "application/xml" },
    body: `<${root}>${paths.map((path) => `<${tag}><loc>${site.url(path)}</loc></${tag}>`).join("")}</${root}>`,
  });
  const site = await startSite(({ path }) => {
    const paths = (length, name) => Array.from({ length }, (_, n) => name(n));
    if (path === "/index.xml")
      return listing(
        "sitemapindex",
        "sitemap",
        paths(2000, (n) => `/${n}.xml`),
      );
    return path.endsWith(".xml")
      ? listing(
          "urlset",
          "url",
          paths(each, (n) => `${path}/${n}`),
        )
      : page(path);
  });
  const report = await project(
    titleTask(site.url(), { sitemaps: site.url("/index.xml"), max_pages: 20, host_concurrency: 2 }),
  ).crawl();
  expect(report.items).toBe(each ? 20 : 1);
  expect(site.paths().filter((path) => path.endsWith(".xml")).length).toBeLessThan(most);
  expect(report.skipped.max_pages).toBeGreaterThan(1400);
});
