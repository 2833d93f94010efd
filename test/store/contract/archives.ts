import { hash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { changesOf } from "./recrawling.ts";
import { pathOf, paths, refused } from "./world.ts";

const entry = (offset, facts = {}) => ({
  segment: "archive/a.gz",
  offset,
  sizeBytes: 5000,
  fetcher: "http",
  served: true,
  maskedKey: null,
  ...facts,
});

/** Archives each of the run's pages, at 5000 times its place among them. */
async function archiveAll(run, links = []) {
  const worker = await run.worker();
  // Under `reload = false` the first claim only gets ready.
  if (run.task.definition.reload === false) await worker.claim({ max: 0 });
  const outcomes = (await worker.leases()).map((lease, index) => ({
    ...keyed(run, lease, links),
    archived: entry(5000 * index),
  }));
  // The repeat, as after a lost answer, must add nothing.
  for (let times = 0; times < 2; times += 1) await worker.settle(outcomes);
}

/** The outcome of a page whose item has a key of its own. */
function keyed(run, lease, links = []) {
  const outcome = run.page(lease, links);
  const key = hash("md5", pathOf(lease));
  outcome.result.items = [{ json: JSON.stringify({ text: pathOf(lease) }), key, contentHash: key }];
  return outcome;
}

async function reextraction(store, run, seeds, settings = {}) {
  await store.tasks.save(run.ref, { ...run.task.definition, ...settings });
  const { id } = (await store.runs.start(run.ref, { local: false, archiveRunId: run.id })).run;
  await store.runs.addSeeds(
    id,
    seeds.map((path) => run.link(path)),
  );
  for (const change of ["seeded", "assign"]) await store.runs.change(id, change);
  const frontier = store.frontier({ runId: id, processId: "w1", refusal: () => null, capMs: () => 60_000 });
  const { grants } = await frontier.claim({ max: 100, idle: true, lanes: new Map() });
  return { id, frontier, leases: grants.flatMap(({ leases }) => leases) };
}

export function archives(open) {
  describe("an archive", () => {
    test("is indexed once, counts as stored, and goes with its task", async () => {
      const { store, db, start } = await open();
      const storedBytes = async () => JSON.parse((await db.all("SELECT state FROM tenants"))[0].state).storedBytes;
      const run = await start({ archive: true }, paths(3));
      await archiveAll(run);
      expect(await store.archives.latest(run.ref)).toBe(run.id);
      expect(await store.archives.list(run.id, { after: 1, limit: 10 })).toMatchObject([
        { offset: 5000 },
        { offset: 10_000 },
      ]);
      expect(await store.archives.starts(run.id, { after: 0, limit: 10 })).toHaveLength(3);
      expect(await storedBytes()).toBeGreaterThan(15_000);
      await store.tasks.delete(run.ref);
      expect([await storedBytes(), await db.all("SELECT seq FROM responses")]).toEqual([0, []]);
    });

    test("is read without robots.txt, whatever the host's budget, and leaves that as it is", async () => {
      const { store, db, start } = await open();
      const run = await start({ archive: true }, paths(3));
      await archiveAll(run);
      const other = await (await start({ name: "other" })).worker("w2");
      await other.settle([refused((await other.leases())[0], 429, 60_000)]);
      const budgets = await db.all("SELECT * FROM budgets");

      const { id, frontier, leases } = await reextraction(store, run, paths(4), {
        rate_limit: "1/1m",
        respect_robots_txt: true,
      });
      expect(leases.map((lease) => [pathOf(lease), lease.delayMs, lease.archived.offset])).toEqual(
        paths(3).map((path, index) => [path, null, 5000 * index]),
      );
      const outcomes = [run.page(leases[0]), refused(leases[1], 429, 90_000), refused(leases[2], 503)];
      await frontier.settle({ outcomes, cookies: [], keep: new Map() });
      expect(await store.runs.get(id)).toMatchObject({
        status: "SUCCEEDED",
        counts: { failed: { http_429: 1, http_503: 1 }, skipped: { not_archived: 1 } },
      });
      expect(await db.all("SELECT * FROM budgets")).toEqual(budgets);
      expect(await store.archives.latest(run.ref)).toBe(run.id);
    });

    test.each([
      ["ran to its end", {}, null, 1],
      ["was a standing run", { standing: true }, "abandon", 0],
      ["reached max_runtime", {}, "fail", 0],
      ["is older than the base", {}, "older", 0],
    ])("of a crawl that %s lets a re-extraction remove what it lacks, or not", async (_, settings, end, count) => {
      const { store, start } = await open();
      const known = async () => {
        const run = await start({}, ["/", "/other"]);
        const worker = await run.worker();
        await worker.settle((await worker.leases()).map((lease) => keyed(run, lease)));
      };
      if (end !== "older") await known();
      const run = await start({ archive: true, ...settings }, end ? ["/"] : ["/", "/other"]);
      await archiveAll(run, end === "fail" ? ["/unread"] : []);
      await (end === "older" ? known() : end && store.runs.change(run.id, end));
      // The second is compared with the first, and so with what that holds.
      for (const expected of [count, 0]) {
        const { id, frontier, leases } = await reextraction(store, run, ["/"]);
        await frontier.settle({ outcomes: [keyed(run, leases[0])], cookies: [], keep: new Map() });
        expect((await store.runs.get(id)).status).toBe("SUCCEEDED");
        expect((await changesOf(store, id, 10)).filter((change) => change === "-/other")).toHaveLength(expected);
      }
    });

    test("of a crawl that was cut short is the latest only where no other is", async () => {
      const { store, start } = await open();
      const cut = async () => {
        const run = await start({ archive: true });
        await archiveAll(run, ["/unread"]);
        await store.runs.change(run.id, "fail", "it reached its max_runtime of 1s");
        return run;
      };
      await cut();
      const second = await cut();
      expect(await store.archives.latest(second.ref)).toBe(second.id);
      const whole = await start({ archive: true });
      await archiveAll(whole);
      await cut();
      expect(await store.archives.latest(whole.ref)).toBe(whole.id);
    });

    test("that skipped stored pages finds them in the earlier ones, which stay while it is read", async () => {
      const { store, start } = await open();
      const settings = { archive: true, reload: false };
      const runs = [];
      for (const count of [1, 2, 3, 4]) {
        runs.push(await start(settings, paths(count)));
        await archiveAll(runs.at(-1));
      }
      const last = runs[3];
      expect(await store.archives.starts(last.id, { after: 0, limit: 10 })).toHaveLength(4);
      const prune = () => store.duties.prune(last.ref, new AbortController().signal);
      const { frontier, leases } = await reextraction(store, last, paths(4), { keep_runs: 1 });
      expect(leases.map(({ archived }) => archived.runId)).toEqual(runs.map(({ id }) => id));
      expect(await prune()).toEqual([]);
      await frontier.settle({ outcomes: leases.map((lease) => last.page(lease)), cookies: [], keep: new Map() });
      expect(await prune()).toContain(runs[0].id);
      expect(await store.archives.find(last.id, last.task, { link: last.link("/p0"), hop: null })).toBeNull();
    });

    test("outlasts retention until there is a newer one", async () => {
      const { store, start } = await open();
      const settings = { archive: true, keep_runs: 1 };
      const run = await start(settings);
      await archiveAll(run);
      for (let times = 0; times < 3; times += 1) {
        const { frontier, leases } = await reextraction(store, run, ["/"]);
        await frontier.settle({ outcomes: [run.page(leases[0])], cookies: [], keep: new Map() });
      }
      const prune = () => store.duties.prune(run.ref, new AbortController().signal);
      expect(await prune()).toContain(run.id + 1);
      expect(await store.archives.latest(run.ref)).toBe(run.id);
      await archiveAll(await start(settings));
      expect(await prune()).toContain(run.id);
    });
  });
}
