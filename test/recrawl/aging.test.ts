import { expect, onTestFinished, test, vi } from "vitest";
import { shareReadingThreads } from "../support/shared-threads.ts";
import { recrawler, startCachingSite, told } from "./support.ts";

shareReadingThreads();

const posted = { selector: "i", post_process: ["date"] };
const rows = (entries: Record<string, string>) =>
  Object.entries(entries)
    .map(([title, date]) => `<li><a href="/${title}">${title}</a><i>${date}</i></li>`)
    .join("");

/** Each call of `night` is a day later. The lists never answer 304, and the other pages do. */
async function watch(rules) {
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true, now: Date.parse("2031-03-17T10:20:00Z") });
  onTestFinished(() => void vi.useRealTimers());
  const pages = { "/a": "<h1>a</h1>", "/b": "<h1>b</h1>" };
  const site = await startCachingSite(pages);
  const crawl = recrawler({ seeds: [site.url("/1"), site.url("/2")], rules, checks: false });
  function night(first, second = {}) {
    vi.setSystemTime(Date.now() + 86_400_000);
    pages["/1"] = { status: 200, body: rows(first) };
    pages["/2"] = { status: 200, body: rows(second) };
    return crawl();
  }
  return { night, site };
}

test.each([{}, { key: "title" }])("a date that only ages is no change, under %j", async (key) => {
  const { night } = await watch({ list: { each: "li", fields: { title: "a", posted }, ...key } });
  const first = await night({ a: "3 hours ago", b: "3 hours ago", c: "2 weeks ago", d: "1 March 2031" });
  expect(first.stored[0].posted).toBe("2031-03-18T07:00:00Z");
  const second = await night({ a: "1 day ago", b: "3 hours ago", d: "1 March 2031" }, { c: "2 weeks ago" });
  expect(told(second.changes)).toEqual([]);
  const third = await night({ d: "1 March 2031" }, { a: "18 March", b: "yesterday 07:10", c: "3 weeks ago" });
  expect(told(third.changes)).toEqual([]);
  const fourth = await night({ d: "2 March 2031" }, { a: "18 March", b: "2 days ago", c: "5 minutes ago" });
  expect(told(fourth.changes)).toEqual(
    "key" in key ? ["changed c", "changed d"] : ["added d", "changed c", "removed d"],
  );
});

test("a carried date that only ages is no change, and its page stays conditional", async () => {
  const list = { follow: [{ each: "li", selector: "a", rule: "post", carry: { posted } }] };
  const { night, site } = await watch({ list, post: { fields: { title: "h1" } } });
  const first = await night({ a: "3 hours ago", b: "3 days ago" });
  expect(Object.keys(first.stored[0])).toEqual(["title", "posted", "_url", "_rule", "_fetched_at"]);
  site.take();
  expect(told((await night({ a: "3 hours ago", b: "4 days ago" })).changes)).toEqual([]);
  expect(site.take()).toEqual(["200 /1", "200 /2", "200 /b", "304 /a"]);
  expect(told((await night({ a: "2 days ago", b: "1 hour ago" })).changes)).toEqual(["changed b"]);
});

test("rows whose key is the same relative date are all stored", async () => {
  const { night } = await watch({ list: { each: "li", fields: { posted }, key: "posted" } });
  expect((await night({ a: "1 year ago", b: "1 year ago", c: "2 years ago" })).items).toBe(3);
});
