import { expect, test } from "vitest";

export function surveys(open) {
  test("a survey has a tenant's unfinished runs, those that ended lately, and the last to end", async () => {
    const { store, clock, start } = await open();
    await start({ name: "open" });
    await start({ name: "foreign" }, ["/"], "other");
    for (const name of ["a", "b", "c"]) {
      await store.runs.change((await start({ name })).id, "abandon");
      clock.now += 1000;
    }
    const names = async (options) => (await store.runs.survey("default", options)).runs.map(({ task }) => task).sort();
    expect(await names({ endedWithinMs: 0, lastEnded: 0 })).toEqual(["open"]);
    expect(await names({ endedWithinMs: 0, lastEnded: 2 })).toEqual(["b", "c", "open"]);
    expect(await names({ endedWithinMs: 1500, lastEnded: 0 })).toEqual(["c", "open"]);
    expect(await names({ since: clock.now - 2000, endedWithinMs: 1500, lastEnded: 1 })).toEqual([
      "a",
      "b",
      "c",
      "open",
    ]);
  });
}
