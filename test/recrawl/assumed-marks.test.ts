import { expect, test } from "vitest";
import { project } from "../crawl/project.ts";
import { shareReadingThreads } from "../support/shared-threads.ts";
import { recrawler, startCachingSite } from "./support.ts";

shareReadingThreads();

const PAGES = { "/": "<b>2.750</b><i>$1,299.50, 3,10 €</i>" };
const fieldsWith = (step) => ({
  size: { selector: "b", post_process: [step] },
  price: { selector: "i", post_process: ["number"] },
});
const WARNING = expect.stringMatching(/^rules\.page\.fields\.size: .* 2\.750,.*\{ number = "," \}/);

test("a run warns of an assumed decimal mark, also after a 304, until the mark is named", async () => {
  const site = await startCachingSite(PAGES);
  const crawl = recrawler({ seeds: site.url(), rules: { page: { fields: fieldsWith("number") } } });
  expect(await crawl()).toMatchObject({ stored: [{ size: 2.75, price: 1299.5 }], warnings: [WARNING] });
  expect(await crawl()).toMatchObject({ pages_unchanged: 1, warnings: [WARNING] });
  expect(await crawl()).toMatchObject({ pages_unchanged: 1, warnings: [WARNING] });
  const named = await crawl({ rules: { page: { fields: fieldsWith({ number: "," }) } } });
  expect(named).toMatchObject({ stored: [{ size: 2750 }], warnings: [] });
});

test("try warns of it too", async () => {
  const site = await startCachingSite(PAGES);
  const folder = project({ name: "site", seeds: [site.url()], rules: { page: { fields: fieldsWith("number") } } });
  const { stdout } = await folder.command("try", "task.json", site.url());
  expect(stdout.split("Warnings\n")[1].trim()).toEqual(WARNING);
});
