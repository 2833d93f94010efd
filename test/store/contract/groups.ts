import { describe, expect, test, vi } from "vitest";
import { StoreError } from "../../../engine/ports/errors.ts";
import { NO_QUOTA } from "../../../engine/ports/tenancy.ts";
import { HOST, paths, pathOf, returned } from "./world.ts";

/** A small run on each of these hosts, with one worker's frontier on each. */
async function smallRuns({ start }, hosts, settings = {}, tenant = "default") {
  const runs = [];
  for (const [n, host] of hosts.entries()) {
    const run = await start({ name: `t${n}`, ...settings }, [`http://${host}/seed${n}`], tenant);
    runs.push({ ...run, ...(await run.worker("w1", { run: await run.state() })) });
  }
  return runs;
}

const forAll = (runs, work) => Promise.all(runs.map(work));
const OWN_HOSTS = ["a.test", "b.test", "c.test"];

export function groups(open) {
  describe("small runs", () => {
    test("share their claims and settles, and each gets what is its own", async () => {
      const world = await open();
      const runs = await smallRuns(world, OWN_HOSTS);
      const transactions = vi.spyOn(world.unwrapped, "transaction");
      const leases = await forAll(runs, (run) => run.leases());
      expect(leases.map((own) => own.map(pathOf))).toEqual([["/seed0"], ["/seed1"], ["/seed2"]]);
      const linksOf = (n) => paths(n + 1).map((path) => `http://${OWN_HOSTS[n]}${path}`);
      await forAll(runs, (run, n) => run.settle([run.page(leases[n][0], linksOf(n))]));
      expect(transactions).toHaveBeenCalledTimes(2);
      expect(await forAll(runs, (run) => run.items())).toEqual([["/seed0"], ["/seed1"], ["/seed2"]]);
      expect((await forAll(runs, (run) => run.counts())).map((counts) => counts.pagesQueued)).toEqual([1, 2, 3]);
    });

    test("on one host keep to its one budget", async () => {
      const runs = await smallRuns(await open(), ["a.test", "a.test", "a.test", "b.test"], { rate_limit: "1/1h" });
      const counts = (await forAll(runs, (run) => run.leases())).map((leases) => leases.length);
      expect([counts[0] + counts[1] + counts[2], counts[3]]).toEqual([1, 1]);
    });

    test("that end together each add their page to the tenant's", async () => {
      const world = await open();
      await world.store.tenants.add("acme", NO_QUOTA);
      const runs = await smallRuns(world, OWN_HOSTS, {}, "acme");
      const leases = await forAll(runs, (run) => run.leases());
      const transactions = vi.spyOn(world.unwrapped, "transaction");
      await forAll(runs, (run, n) => run.settle([run.page(leases[n][0])]));
      const [{ state }] = await world.db.all("SELECT state FROM tenants WHERE name = 'acme'");
      expect([JSON.parse(state).pages, transactions.mock.calls.length]).toEqual([3, 1]);
      expect(await world.store.runs.unfinished()).toEqual([]);
    });

    test("lose no request when the answer to their claims is lost", async () => {
      const world = await open();
      const runs = await smallRuns(world, OWN_HOSTS);
      const { transaction } = world.unwrapped;
      world.unwrapped.transaction = async (work) => {
        world.unwrapped.transaction = transaction;
        await transaction(work);
        throw new StoreError("the answer was lost", { transient: true });
      };
      await forAll(runs, (run) => expect(run.leases()).rejects.toThrow("lost"));
      expect((await forAll(runs, (run) => run.leases())).map((leases) => leases.length)).toEqual([1, 1, 1]);
    });

    test("have transactions of their own once they have grown", async () => {
      const world = await open();
      const runs = await smallRuns(world, OWN_HOSTS, { host_concurrency: 20 });
      for (const [n, { id, link }] of runs.entries())
        await world.store.runs.addSeeds(
          id,
          paths(15).map((path) => link(`http://${OWN_HOSTS[n]}${path}`)),
        );
      await forAll(runs, (run) => run.leases());
      const transactions = vi.spyOn(world.unwrapped, "transaction");
      await forAll(runs, (run) => run.leases());
      expect(transactions).toHaveBeenCalledTimes(3);
    });

    test("are RUNNING from a worker's first claim", async () => {
      const world = await open();
      const [run] = await smallRuns(world, ["a.test"]);
      expect((await world.store.runs.change(run.id, "unassign")).status).toBe("SCHEDULING");
      expect((await run.claim()).status).toBe("RUNNING");
    });

    test("free the slot of a request that was given a new one, and then not sent", async () => {
      const { start, clock } = await open();
      const worker = await (await start({ rate_limit: "1/1h" })).worker();
      const [lease] = await worker.leases();
      clock.now += 1000;
      const late = [{ id: lease.id, host: HOST, booking: lease.booking }];
      const lanes = new Map([[HOST, { permits: 1, connections: 1, load: 1, spare: 0, late }]]);
      expect((await worker.claim({ lanes })).rebooked).toMatchObject([{ id: lease.id, delayMs: 0 }]);
      await worker.settle([returned(lease)]);
      expect(await worker.leases()).toHaveLength(1);
    });
  });
}
