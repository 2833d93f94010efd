import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { type Handler, page, redirect, startSite } from "../support/site.ts";
import { project, titleTask } from "./project.ts";

function endless(chunk: string): Handler {
  return (_, response) => {
    response.writeHead(200, { "content-type": "text/html" });
    const timer = setInterval(() => response.write(chunk), 10);
    response.on("close", () => clearInterval(timer));
    return undefined;
  };
}

test("a page that is too large, too deep or endless fails alone, with a named reason", async () => {
  const bad = {
    "/inflating": { headers: { "content-encoding": "gzip" }, body: gzipSync(Buffer.alloc(30e6, "a")) },
    "/deep": `<title>Deep</title>${"<div>".repeat(100_000)}`,
    "/flood": endless("a".repeat(1e6)),
  };
  const site = await startSite({ ...bad, "/": page("Home", [...Object.keys(bad), "/good"]), "/good": page("Good") });
  const folder = project(titleTask(site.url(), { retry: { max_attempts: 1 } }));
  await folder.crawl();

  expect(folder.titles()).toEqual(["Good", "Home"]);
  const { requests } = await folder.ask("failures", "site");
  expect(Object.fromEntries(requests.map(({ url, reason }) => [new URL(url).pathname, reason]))).toEqual({
    "/inflating": "too_large",
    "/deep": "too_deep",
    "/flood": "too_large",
  });
});

test("a page that trickles for ever fails alone, at the time-out", async () => {
  const site = await startSite({ "/": page("Home", ["/trickle"]), "/trickle": endless("a") });
  const report = await project(titleTask(site.url(), { timeout: "2s", retry: { max_attempts: 1 } })).crawl();
  expect([report.items, report.failed]).toEqual([1, { timeout: 1 }]);
});

test("a redirect loop fails alone", async () => {
  const site = await startSite({ "/": page("Home", ["/a"]), "/a": redirect("/b"), "/b": redirect("/a") });
  const report = await project(titleTask(site.url())).crawl();
  expect(report).toMatchObject({ items: 1, pages_failed: 1 });
  expect(Object.keys(report.failed)).toEqual([expect.stringContaining("redirect")]);
});
