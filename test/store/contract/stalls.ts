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
  });
}
