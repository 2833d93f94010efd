// `TRAPS=all` crawls every sample, which takes about a minute.
import { expect, test } from "vitest";
import { openSqlite } from "../../storage/sql/sqlite.ts";
import { openWorld, SITE } from "../store/contract/world.ts";
import { crawl } from "./crawl.ts";
import { LOOKALIKES, TRAPS, withIds } from "./sites.ts";

const SLOW =
  /^(months|filters (?!in any order)|days in the query|timestamps|compact|years|unnamed|ids that count|absolute|a chain of bare pages by|stories|long|a diary|a record with|a grid|a bare tree with|a tree of|a manual|an id for each)/;
const chosen = (samples) => Object.entries(samples).filter(([name]) => process.env.TRAPS === "all" || !SLOW.test(name));
const newStore = async () => (await openWorld(() => openSqlite(":memory:"))).store;

test.each(chosen(TRAPS))(
  "a site with %s ends within 2,000 requests, with every real page",
  async (_name, { serve, real }) => {
    const run = await crawl(await newStore(), serve);
    expect(run.fetched.length).toBeLessThan(2000);
    expect(run.real.size).toBe(real);
  },
);

test.each(chosen(LOOKALIKES))("%s loses nothing", async (_name, { serve, real }) => {
  const run = await crawl(await newStore(), serve);
  expect(await run.counts()).toMatchObject({ pagesDone: real, pagesSkipped: 0 });
});

const GROWING = TRAPS["two links that grow"].serve;

test("a skipped URL says which trap it was, and is fetched after all as a seed or with allow_traps", async () => {
  const store = await newStore();
  const run = await crawl(store, GROWING);
  const [{ request }] = await store.ledger.requests(run.id, { state: "skipped" }, { after: "", limit: 1 });
  expect(request).toMatchObject({ reason: "trap", detail: expect.stringContaining("a path that grows") });
  expect((await crawl(store, GROWING, { name: "seeded" }, { seeds: ["/", request.url] })).fetched).toContain(
    request.url,
  );
  for (const [name, allow_traps] of Object.entries({ all: true, some: "/archive/" })) {
    const allowed = await crawl(store, GROWING, { name, allow_traps, max_depth: 8 });
    expect(allowed.fetched).toContain(request.url);
    expect((await allowed.counts()).skipped).not.toHaveProperty("trap");
  }
});

test("a URL that was skipped as a trap is fetched once an ordinary page links to it", async () => {
  const deep = `/archive/${"help/".repeat(7)}`;
  const serve = (url) => (url.pathname === "/page/23.html" ? `<a href="${deep}">on</a>` : GROWING(url));
  expect((await crawl(await newStore(), GROWING)).fetched).not.toContain(SITE + deep);
  expect((await crawl(await newStore(), serve)).fetched).toContain(SITE + deep);
});

test("reload = false does not take a trap further each run", async () => {
  const store = await newStore();
  await crawl(store, GROWING, { reload: false });
  const again = await crawl(store, GROWING, { reload: false });
  expect(again.fetched).toEqual([]);
});

test.each(["PATH?PHPSESSID=ID", "PATH;jsessionid=ID", "PATH?visit=ID", "/session/IDPATH"])(
  "the id in %s changes no item's key or hash from night to night",
  async (form) => {
    const { store, db } = await openWorld(() => openSqlite(":memory:"));
    const fields = { text: { type: "content" }, raw: { selector: "p a", attribute: "href" } };
    const nights = [];
    for (const id of ["9f86d081884c7d65", "2c26b46b68ffc68f"]) {
      const { serve } = withIds((path) => form.replace(/(?<=[=/])ID/, id).replace("PATH", path));
      const run = await crawl(store, serve, { rules: { page: { fields, follow: ["a"] } } });
      nights.push(
        await db.all("SELECT item_key, content_hash FROM items WHERE run_id = ? ORDER BY item_key, content_hash", [
          run.id,
        ]),
      );
    }
    expect(nights[0].length).toBeGreaterThanOrEqual(25);
    expect(nights[1]).toEqual(nights[0]);
  },
);
