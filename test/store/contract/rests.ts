import { describe, expect, test } from "vitest";
import { NO_QUOTA } from "../../../engine/ports/tenancy.ts";
import { HOST, paths, refused, returned, startOf } from "./world.ts";

const MINUTE = 60_000;
const restOf = async (worker) => (await worker.claim({ mayRest: true })).rest;
const hasEnded = async ({ runs }, { id }, rest) => (await runs.endedRests(new Map([[id, rest]]), "w")).length > 0;

/** A run that has read its first page, and has more. */
async function afterOnePage({ start }, settings, tenant) {
  const run = await start(settings, paths(3), tenant);
  const worker = await run.worker();
  await worker.settle((await worker.leases({ max: 1 })).map((lease) => run.page(lease)));
  return { run, worker };
}

export function rests(open) {
  describe("rests", () => {
    test.each([
      ["its rate", { rate_limit: "1/5m" }],
      ["its limits", { limits: [{ event_count: 1, event_dur: 300 }] }],
    ])("a run that waits for %s rests until its next slot, whoever else asks", async (_, settings) => {
      const world = await open();
      const { run, worker } = await afterOnePage(world, settings);
      const rest = await restOf(worker);
      expect(rest.forMs).toBe(5 * MINUTE - 250);
      world.clock.now += 2000;
      expect(await restOf(await run.worker("w2"))).toMatchObject({ tag: rest.tag, forMs: rest.forMs - 2000 });
      expect(await hasEnded(world.store, run, rest)).toBe(false);
      world.clock.now += rest.forMs - 2000;
      expect(await worker.leases()).toHaveLength(1);
    });

    test("a rest names the host that it waits for, unless it ends before that host's next slot", async () => {
      const world = await open();
      const { worker } = await afterOnePage(world, { rate_limit: "1/5m" });
      const limited = await world.start({ name: "limited", rate_limit: "1/5m", max_runtime: "30s" });
      expect(await restOf(worker)).toMatchObject({ line: `default ${HOST}` });
      expect(await restOf(await limited.worker())).toMatchObject({ forMs: 30_000, line: null });
    });

    test("a run rests through a Retry-After", async () => {
      const run = await (await open()).start({}, paths(3));
      const worker = await run.worker();
      await worker.settle((await worker.leases({ max: 1 })).map((lease) => refused(lease, 429, 5 * MINUTE)));
      expect((await restOf(worker)).forMs).toBe(5 * MINUTE - 250);
    });

    test("a run does not rest while another process holds a request, even one that is not counted", async () => {
      const { store, start } = await open();
      const run = await start({ respect_robots_txt: true });
      const [doomed, other] = [await run.worker("doomed"), await run.worker("other")];
      expect((await doomed.leases()).map(({ link }) => link.kind)).toEqual(["robots"]);
      expect(await restOf(other)).toBeUndefined();
      await store.processes.forget({ id: "doomed" });
      expect(await (await run.worker("other")).leases()).toHaveLength(1);
    });

    test("whatever gives a run work ends its rest", async () => {
      const world = await open();
      const { store, clock } = world;
      await store.tenants.add("acme", NO_QUOTA);
      const { run, worker } = await afterOnePage(world, { rate_limit: "1/5m" }, "acme");
      const changes = {
        pause: () => store.runs.change(run.id, "pause"),
        resume: () => store.runs.change(run.id, "resume"),
        add: () => store.runs.addInScope(run.id, [run.link("/new")]),
        quota: () => store.tenants.setQuota("acme", { pagesPerDay: 1000 }),
        revise: () => store.runs.revise(run.id, { ...run.task.definition, rate_limit: "1/4m" }),
        pauseAll: () => store.halts.setPaused(true),
        resumeAll: () => store.halts.setPaused(false),
        async otherWorker() {
          clock.now += 5 * MINUTE;
          const other = await run.worker("w2");
          await other.settle((await other.leases()).map((lease) => run.page(lease)));
        },
        cancel: () => store.runs.change(run.id, "cancel"),
      };
      for (const [name, change] of Object.entries(changes)) {
        const rest = await restOf(worker);
        expect(await hasEnded(store, run, rest), `before ${name}`).toBe(false);
        await change();
        expect(await hasEnded(store, run, rest), name).toBe(true);
      }
    });

    test("a full tenant's run rests until there is room", async () => {
      const world = await open();
      const { store, db } = world;
      await store.tenants.add("acme", NO_QUOTA);
      const { run, worker } = await afterOnePage(world, {}, "acme");
      await store.tenants.setQuota("acme", { storedBytes: 1 });
      const rest = await restOf(worker);
      expect([rest.forMs >= 10 * MINUTE, await hasEnded(store, run, rest)]).toEqual([true, false]);
      await db.run("UPDATE tenants SET state = '{}' WHERE name = 'acme'");
      expect(await hasEnded(store, run, rest)).toBe(true);
    });

    describe("towards max_runtime", () => {
      async function limited() {
        const world = await open();
        const { store, clock } = world;
        const { run } = await afterOnePage(world, { rate_limit: "1/24h", max_runtime: "200s" });
        return {
          ...world,
          run,
          /** A process takes the run up. It rests for all the time that is left. */
          leftMs: async (processId) => (await restOf(await run.worker(processId)))?.forMs,
          async pass(ms, ...living) {
            clock.now += ms;
            for (const id of living) await store.processes.beat({ id, name: id });
          },
        };
      }

      test("a rest counts and a pause does not", async () => {
        const { store, run, leftMs, pass } = await limited();
        expect(await leftMs("w1")).toBe(200_000);
        await pass(50_000, "w1");
        await store.runs.change(run.id, "pause");
        await pass(60 * MINUTE, "w1");
        await store.runs.change(run.id, "resume");
        expect(await leftMs("w1")).toBe(150_000);
        await pass(150_000);
        expect([await leftMs("w1"), (await run.state()).status]).toEqual([undefined, "FAILED"]);
      });

      test.each([
        ["signs off", ({ processes }) => processes.forget({ id: "a" }), 150_000],
        ["is found dead", ({ processes }) => processes.reap(), 150_000],
        ["dies unnoticed", () => {}, 148_000],
        ["loses the run", ({ runs }, id) => runs.change(id, "unassign"), 148_000],
      ])("a rest counts until its worker %s", async (_, stop, expectedMs) => {
        const { store, run, leftMs, pass } = await limited();
        await leftMs("a");
        await pass(50_000, "a");
        await pass(MINUTE);
        await stop(store, run.id);
        expect(await leftMs("b")).toBe(expectedMs);
      });

      test("the rests of two workers count once, until the last has stopped", async () => {
        const { store, leftMs, pass } = await limited();
        await leftMs("a");
        await pass(10_000, "a");
        expect(await leftMs("b")).toBe(190_000);
        await pass(10_000, "a", "b");
        await pass(30_000, "a");
        await pass(MINUTE);
        await store.processes.reap();
        expect(await leftMs("c")).toBe(150_000);
      });
    });

    test.each([
      ["its rate", { rate_limit: "1/10m" }, 2 * MINUTE],
      ["its rate", { rate_limit: "1/10m" }, 60 * MINUTE],
      ["its limits", { limits: [{ event_count: 1, event_dur: 600 }] }, 2 * MINUTE],
      ["a Retry-After", {}, 2 * MINUTE],
      ["a Retry-After", {}, 60 * MINUTE],
    ])("a rest for %s keeps its length when the clock is set back: %j, %d ms", async (what, settings, stepMs) => {
      const { store, clock, start } = await open();
      const run = await start({ ...settings, max_runtime: "12m" }, paths(3));
      const worker = await run.worker();
      const [lease] = await worker.leases({ max: 1 });
      await worker.settle([what === "a Retry-After" ? refused(lease, 429, 10 * MINUTE) : run.page(lease)]);
      const rest = await restOf(worker);
      for (const ms of [4 * MINUTE, -stepMs, MINUTE]) {
        clock.now += ms;
        expect(await hasEnded(store, run, rest)).toBe(false);
      }
      expect((await restOf(worker)).forMs).toBe(5 * MINUTE - 250);
      clock.now += 5 * MINUTE - 250;
      const [next] = await worker.leases({ max: 1 });
      expect(startOf(next)).toBe(clock.now + 250);
    });

    test("a request that comes back unsent does not use up its slot, and a sent one does", async () => {
      const { clock, start } = await open();
      const run = await start({ rate_limit: "1/5m", domain_rate_limit: "none" }, paths(3));
      const worker = await run.worker();
      await worker.settle((await worker.leases()).map(returned));
      clock.now += 1000;
      const [again] = await worker.leases();
      expect(startOf(again)).toBe(clock.now);
      await worker.settle([run.page(again)]);
      clock.now += 5 * MINUTE - 250;
      await worker.settle((await worker.leases()).map(returned));
      expect((await worker.leases()).map(startOf)).toEqual([clock.now + 250]);
    });

    test("a late request's slot moves, or comes after those that others have booked since", async () => {
      const { clock, start } = await open();
      const run = await start({ rate_limit: "1/2s", domain_rate_limit: "none" }, paths(3));
      const [slow, other] = [await run.worker("w1"), await run.worker("w2")];
      const bookAgain = async ({ id, host, booking }) => {
        const lane = { permits: 1, connections: 1, load: 1, spare: 0, late: [{ id, host, booking }] };
        const [slot] = (await slow.claim({ max: 0, lanes: new Map([[host, lane]]) })).rebooked;
        return slot;
      };
      const [lease] = await slow.leases();
      clock.now += 500;
      const moved = await bookAgain(lease);
      expect(moved.delayMs).toBeLessThan(600);
      clock.now += 1400;
      expect(await other.leases()).toEqual([]);
      clock.now += 1400;
      expect(await other.leases()).toHaveLength(1);
      const after = await bookAgain(moved);
      expect(after.delayMs).toBeGreaterThan(1000);
      await slow.settle([refused(lease, 429, 60_000)]);
      expect((await bookAgain(after)).delayMs).toBeNull();
    });

    test("a late request does not wait for the random pause that was to follow it", async () => {
      const { clock, start } = await open();
      const worker = await (await start({ rate_limit: "10/1s", wait_time: "1h" })).worker();
      const [{ id, host, booking }] = await worker.leases();
      clock.now += 200;
      const lane = { permits: 1, connections: 1, load: 1, spare: 0, late: [{ id, host, booking }] };
      const [slot] = (await worker.claim({ max: 0, lanes: new Map([[host, lane]]) })).rebooked;
      expect(slot.delayMs).toBeLessThan(600);
    });

    test("the list of unfinished runs follows every change, and keeps the runs that had none", async () => {
      const { store, db, clock, start } = await open();
      const [still, changed, deleted, ofOldNode] = [
        await start({ name: "still" }),
        await start({ name: "changed" }),
        await start({ name: "deleted" }),
        await start({ name: "old" }),
      ];
      clock.now += MINUTE;
      const [before] = await store.runs.unfinished();
      await store.runs.addSeeds(changed.id, [changed.link("/more")]);
      await store.runs.change(deleted.id, "abandon");
      await store.tasks.delete(deleted.ref);
      await db.run("UPDATE runs SET status = 'PAUSED' WHERE id = ?", [ofOldNode.id]);
      const after = await store.runs.unfinished();
      expect(after).toEqual([await still.state(), await changed.state(), await ofOldNode.state()]);
      expect(after[0]).toBe(before);
    });
  });
}
