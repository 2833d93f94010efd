import { expect, test } from "vitest";
import { project } from "../crawl/project.ts";
import { shareReadingThreads } from "../support/shared-threads.ts";
import { recrawler, startCachingSite } from "./support.ts";

shareReadingThreads();

const PAGE = { headers: { "content-type": "text/html; charset=utf-8" }, body: Buffer.from("<p>\xE4\xE0", "latin1") };

test.each(["http", "chrome"])(
  "by %s, a run warns of a page that does not decode, until its charset is named",
  async (fetcher) => {
    const site = await startCachingSite({ "/": PAGE });
    const crawl = recrawler({ seeds: site.url(), fetcher, rules: { page: { fields: { text: "p" } } } });
    const warnings = [expect.stringMatching(/^rules\.page: some text does not decode.* charset = /)];
    expect(await crawl()).toMatchObject({
      stored: [{ text: "\uFFFD\uFFFD" }],
      warnings,
      fills: [{ path: "fields.text" }],
    });
    expect(await crawl()).toMatchObject({ pages_unchanged: fetcher === "http" ? 1 : 0, warnings });
    expect(await crawl({ charset: "windows-1251" })).toMatchObject({ stored: [{ text: "да" }], warnings: [] });
  },
);

test("try warns of it too", async () => {
  const site = await startCachingSite({ "/": PAGE });
  const folder = project({ name: "site", seeds: [site.url()], rules: { page: { fields: { text: "p" } } } });
  const { stdout } = await folder.command("try", "task.json", site.url());
  expect(stdout.split("Warnings\n")[1]).toMatch(/some text does not decode.* charset = /);
});
