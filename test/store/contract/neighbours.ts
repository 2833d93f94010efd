import { describe, expect, test } from "vitest";
import { reportRun } from "../../../service/reports/runs.ts";
import { drive, driveTogether, leastGap, robotsOf } from "./politeness.ts";
import { HOST, paths, refused } from "./world.ts";

const crawlOf = async (run) => [run, await run.worker(`w${run.id}`)];

export function neighbours(open) {
  describe("two tenants", () => {
    test("with one task name share no run, item, cookie, mark or view", async () => {
      const { store, db, start } = await open();
      const runs = [
        await start({}, ["/acme"], "acme"),
        await start({}, ["/other"], "other"),
        await start({ name: "acme_shop" }, ["/default"]),
      ];
      for (const run of runs) {
        const { tenant } = run.ref;
        await store.runs.publishViews([{ run: await run.state(), task: run.task }]);
        const worker = await run.worker();
        const { grants, cookies } = await worker.claim();
        expect([cookies, await store.marks.get(tenant, "once")]).toEqual([[], null]);
        const outcome = run.page(grants[0].leases[0]);
        outcome.result.items[0].json = JSON.stringify({ title: tenant, path: `/${tenant}` });
        await worker.settle([outcome], { cookies: [{ id: "c", cookie: tenant }] });
        await store.marks.set(tenant, { name: "once", keepMs: null }, tenant);
      }
      const deleted = await runs[1].state();
      await store.tasks.delete(runs[1].ref);
      // Views that waited in the leader's queue meanwhile.
      await store.runs.publishViews([{ run: deleted, task: runs[1].task }]);
      const left = await db.all("SELECT name FROM views WHERE tenant = 'other'");
      expect([left, await store.runs.aheadOfViews()]).toEqual([[], []]);
      for (const run of [runs[0], runs[2]]) {
        const { tenant } = run.ref;
        expect([(await store.runs.latest(run.ref)).id, await run.items()]).toEqual([run.id, [`/${tenant}`]]);
        expect((await (await run.worker("new")).claim()).cookies).toEqual([{ id: "c", cookie: tenant }]);
        const [{ name }] = await db.all("SELECT name FROM views WHERE tenant = ?", [tenant]);
        expect(await db.all(`SELECT title FROM ${name}`)).toEqual([{ title: tenant }]);
      }
    });

    test("get equal parts of a host's rate, however many runs one has", async () => {
      const { store, clock, start } = await open();
      const crawls = [await crawlOf(await start({ rate_limit: "20/1s" }, paths(60), "modest"))];
      for (const name of ["a", "b", "c", "d"])
        crawls.push(await crawlOf(await start({ name, rate_limit: "20/1s" }, paths(60), "greedy")));
      const starts = await driveTogether(clock, crawls, 3000);
      expect([leastGap(starts.flat()), starts.flat().length]).toEqual([50, 60]);
      expect(starts[0].length).toBeGreaterThanOrEqual(25);
      expect(JSON.stringify(await reportRun(store, await crawls[0][0].state()))).not.toMatch(/greedy|tenant/);
    });

    test("get equal parts of a host's connections, however many runs one has", async () => {
      const { start } = await open();
      const workers = [];
      for (const name of ["a", "b", "c"]) {
        const [, worker] = await crawlOf(await start({ name }, paths(40), "greedy"));
        workers.push(worker);
      }
      workers.push((await crawlOf(await start({}, paths(40), "modest")))[1]);
      const permits = workers.map(() => 0);
      // A holder hears of a cut with one claim, and confirms it with the next.
      for (let round = 0; round < 4; round += 1) {
        for (const [index, worker] of workers.entries()) {
          const lane = { permits: permits[index], connections: permits[index], load: 8, spare: 0 };
          permits[index] = (await worker.claim({ lanes: new Map([[HOST, lane]]) })).grants[0]?.permits ?? 0;
        }
      }
      expect([permits.slice(0, 3).sort((a, b) => a - b), permits[3]]).toEqual([[1, 1, 2], 4]);
    });

    test("are not slowed by a Crawl-delay that only one was given", async () => {
      const { clock, start } = await open();
      const [slow, worker] = await crawlOf(await start({ respect_robots_txt: true }, paths(9), "slow"));
      await worker.settle([robotsOf((await worker.leases())[0], { rules: [], crawlDelayMs: 600 })]);
      const other = await crawlOf(await start({ rate_limit: "20/1s" }, paths(60), "other"));
      const [ofSlow, ofOther] = await drive(clock, [[slow, worker], other], 1500);
      expect(leastGap(ofSlow)).toBeGreaterThanOrEqual(600);
      expect(ofSlow).toHaveLength(2);
      expect(ofOther.length).toBeGreaterThanOrEqual(26);
    });

    test.each([
      ["the host itself stops both", {}, 0],
      ["one's own proxy stops that one alone", { proxy: "http://proxy.test:3128" }, 8],
    ])("a Retry-After from %s", async (_, settings, expected) => {
      const { start } = await open();
      const [first, worker] = await crawlOf(await start(settings, paths(9), "first"));
      await worker.settle([refused((await worker.leases({ max: 1 }))[0], 429, 3_600_000)]);
      expect([await worker.leases(), (await first.waitingFor()).reason]).toEqual([[], "retry_after"]);
      const [, other] = await crawlOf(await start({}, paths(9), "other"));
      expect(await other.leases()).toHaveLength(expected);
    });
  });
}
