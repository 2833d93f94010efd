import { describe, expect, test } from "vitest";
import { robotsOf } from "./politeness.ts";
import { copies, HOST, paths, refused } from "./world.ts";

const list = (store, run, query = {}) => store.runs.hosts(run.id, { after: "", limit: 100, capMs: () => 0, ...query });
const paceOf = async (store, run, query = {}) => (await list(store, run, query)).hosts[0].pace;

export function hosts(open) {
  describe("the list of hosts", () => {
    test("has those at work, then those with open requests, then the rest, in pages", async () => {
      const { store, clock, start } = await open();
      const run = await start({}, ["http://done.test/", "http://left.test/", "http://busy.test/"]);
      const worker = await run.worker();
      await worker.settle(
        (await worker.leases()).filter(({ host }) => host !== "busy.test:80").map((l) => run.page(l)),
      );
      await store.runs.addSeeds(run.id, [run.link("http://left.test/2"), run.link("http://new.test/")]);
      const names = async () => {
        const pages = [];
        for (let after = ""; !pages.length || after; ) {
          const page = await list(store, run, { after, limit: 2 });
          pages.push(page.hosts.map(({ host }) => host.split(".")[0]));
          after = page.next;
        }
        return pages.join(" | ");
      };
      expect(await names()).toBe("left,busy | new,done");
      clock.now += 31_000;
      expect(await names()).toBe("busy,left | new,done");
      const { hosts: all, total } = await list(store, run);
      expect(total).toBe(4);
      expect(all[0]).toMatchObject({ leased: 1, queued: 0, served: 0, pace: { intervalMs: 0, by: null } });
      expect(all[3]).toEqual({ host: "done.test:80", queued: 0, waiting: 0, leased: 0, served: 1, pace: null });
      await expect(list(store, run, { after: "9" })).rejects.toThrow("cursor");
    });

    test("looks at a bounded stretch of a very long list, and goes on from there", async () => {
      const { store, db, start } = await open();
      const run = await start();
      await copies(db, "run_hosts", 1, () => ({ id: 70_000, host: "far.test:80" }));
      const [{ progress }] = await db.all("SELECT progress FROM runs");
      await db.run("UPDATE runs SET progress = ?", [progress.replace('"host":1,', '"host":70000,')]);
      const pages = [await list(store, run)];
      while (pages.at(-1).next) pages.push(await list(store, run, { after: pages.at(-1).next }));
      expect(pages.map((page) => page.hosts.map(({ host }) => host))).toEqual([[], [HOST], ["far.test:80"], []]);
    });

    test("names what sets the pace", async () => {
      const { store, clock, start } = await open();
      const run = await start({ rate_limit: "10/1s", respect_robots_txt: true }, paths(5));
      expect(await paceOf(store, run)).toEqual({ intervalMs: 100, by: "rate_limit", stoppedUntil: null });
      expect(await paceOf(store, run, { capMs: () => 250 })).toMatchObject({ intervalMs: 250, by: "operator_cap" });
      const worker = await run.worker();
      await worker.settle([robotsOf((await worker.leases())[0], { rules: [], crawlDelayMs: 400 })]);
      expect(await paceOf(store, run)).toMatchObject({ intervalMs: 400, by: "crawl_delay" });
      clock.now += 1000;
      await worker.settle([refused((await worker.leases())[0], 429, 5000)]);
      expect(await paceOf(store, run)).toEqual({ intervalMs: 800, by: "retry_after", stoppedUntil: clock.now + 5000 });
      clock.now += 5000;
      expect(await paceOf(store, run)).toEqual({ intervalMs: 800, by: "slowed", stoppedUntil: null });
    });

    test("tells of a rested host", async () => {
      const { store, clock, start } = await open();
      const run = await start({ host_concurrency: 20, retry: { backoff: "2s" } }, paths(10));
      const worker = await run.worker();
      await worker.settle((await worker.leases()).map((lease) => refused(lease, 500)));
      expect(await paceOf(store, run)).toEqual({ intervalMs: 0, by: "host_resting", stoppedUntil: clock.now + 2000 });
    });

    test("shows nothing of another tenant's crawl to a run that does not feel it", async () => {
      const { store, start } = await open();
      const ours = await start({ name: "ours" });
      const theirs = await start({ name: "theirs", rate_limit: "1/1s" }, paths(5), "acme");
      const [us, them] = [await ours.worker("a"), await theirs.worker("b")];
      const leases = await us.leases();
      await them.settle([refused((await them.leases())[0], 429, 5000)]);
      const later = await start({ name: "later" });
      expect(await paceOf(store, later)).toEqual({ intervalMs: 0, by: null, stoppedUntil: null });
      await us.settle(leases.map((lease) => ours.page(lease)));
      expect(await paceOf(store, ours)).toBeNull();
      await store.runs.change(theirs.id, "pause");
      expect(await paceOf(store, theirs)).toBeNull();
    });
  });
}
