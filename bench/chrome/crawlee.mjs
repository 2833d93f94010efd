// Crawlee's side. `from` is the folder where it is installed.
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const { from, seed, tabs, chromium, out } = JSON.parse(process.argv[2]);
const { PlaywrightCrawler, Configuration, LogLevel, log } = createRequire(join(from, "package.json"))(
  "@crawlee/playwright",
);

const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

log.setLevel(LogLevel.WARNING);
const crawler = new PlaywrightCrawler(
  {
    launchContext: { launchOptions: { executablePath: chromium, headless: true, args: FLAGS } },
    minConcurrency: tabs,
    maxConcurrency: tabs,
    // All in its favour: no disguise, no sessions, no new browser every 100 pages, and no wait for the load event.
    useSessionPool: false,
    browserPoolOptions: { useFingerprints: false, retireBrowserAfterPageCount: 1_000_000 },
    preNavigationHooks: [(_context, gotoOptions) => void (gotoOptions.waitUntil = "domcontentloaded")],
    async requestHandler({ page, pushData, enqueueLinks }) {
      await page.waitForSelector(".product", { state: "attached" });
      const item = await page.evaluate(() => ({
        title: document.querySelector("h1").textContent,
        price: document.querySelector(".price").textContent,
      }));
      await pushData(item);
      await enqueueLinks({ selector: "a.related" });
    },
  },
  new Configuration({ persistStorage: false }),
);
await crawler.run([seed]);
const { items } = await crawler.getData();
writeFileSync(out, items.map((item) => `${JSON.stringify(item)}\n`).join(""));
