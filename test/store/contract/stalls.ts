import { describe, expect, test, vi } from "vitest";
import { paths } from "./world.ts";

export function stalls(open) {
  describe("a process that stalls", () => {
    test.each([
      ["before", 0],
      ["after", -2000],
    ])("%s the store reads its clock keeps to its booked time", async (when, lateMs) => {
      const { clock, faults, start } = await open();
      const run = await start({ rate_limit: "1/1s" }, paths(3));
      const worker = await run.worker();
      await worker.claim({ max: 0 });
      faults.readClock = () => {
        const before = clock.now;
        clock.now += 2000;
        vi.spyOn(performance, "now").mockReturnValue(2000);
        return when === "before" ? clock.now : before;
      };
      expect(await worker.leases()).toMatchObject([{ delayMs: lateMs }]);
    });

    test("and was given up gets no work until it has beaten again, since nobody would count its permits", async () => {
      const { store, start } = await open();
      const run = await start({ host_concurrency: 2 }, paths(9));
      const worker = await run.worker("back");
      await store.processes.forget({ id: "back" });
      expect((await worker.claim()).grants).toEqual([]);
      await store.processes.beat({ id: "back", name: "back" });
      expect(await worker.leases()).toHaveLength(2);
    });

    test("and misses a claim's answer leaves that claim's permits to the host's other runs", async () => {
      const { faults, start } = await open();
      const [run, rival] = [await start({}, paths(8)), await start({ name: "rival" }, paths(8))];
      const worker = await run.worker("unlucky");
      faults.loseNextAnswer = true;
      await expect(worker.claim()).rejects.toThrow("lost");
      await worker.claim({ max: 0 });
      expect(await (await rival.worker("other")).leases()).toHaveLength(8);
    });

    test("does not replace the session of the process that took over, and is told of it", async () => {
      const { store, start } = await open();
      const run = await start();
      const session = (value) => [{ id: "a".repeat(32), cookie: `s=${value}` }];
      const [stalled, other] = [await run.worker("stalled"), await run.worker("other")];
      const [old] = await stalled.leases();
      await store.processes.forget({ id: "stalled" });
      await other.settle([run.page((await other.leases())[0], ["/next"])], { cookies: session("new") });
      await stalled.claim();
      await stalled.settle([run.page(old)], { cookies: session("old") });
      expect((await other.claim()).cookies).toEqual([]);
      expect((await stalled.claim()).cookies).toEqual(session("new"));
    });

    test("leaves a run that says it waits for a worker, though no leader has noticed", async () => {
      const { store, clock, start } = await open();
      const run = await start();
      const beat = (name) => store.processes.beat({ id: name, name });
      await (await run.worker("worker/w1")).claim();
      clock.now += 6000;
      await beat("master/m1");
      expect(await run.waitingFor()).toEqual({ reason: "worker" });
      await beat("worker/w1");
      expect(await run.waitingFor()).toEqual({ reason: "responses" });
    });

    test("leaves a run that says so too where the workers that live do not have the run", async () => {
      const { store, clock, start } = await open();
      const run = await start({}, paths(20));
      const beat = (name) => store.processes.beat({ id: name, name });
      await (await run.worker("worker/w1")).claim();
      clock.now += 3000;
      await beat("worker/idle");
      expect(await run.waitingFor()).toEqual({ reason: "worker" });
      await beat("worker/w1");
      expect(await run.waitingFor()).toEqual({ reason: "responses" });
    });
  });
}
