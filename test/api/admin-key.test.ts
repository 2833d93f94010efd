import { expect, onTestFinished, test, vi } from "vitest";
import { AdminKey } from "../../master/api/access/admin-key.ts";
import { bearer, keyFor } from "./callers.ts";
import { startMaster } from "./master.ts";

async function start(adminKey: string) {
  const master = await startMaster({ adminKey, auth: { trusted_proxies: "127.0.0.1" } });
  const clock = vi.spyOn(performance, "now").mockReturnValue(1);
  onTestFinished(() => clock.mockRestore());
  const statusOf = async (headers, address = "198.51.100.1") =>
    (await master.http("GET /api/tasks", "", { ...headers, "x-forwarded-for": address })).status;
  return { statusOf, clock, stored: (await keyFor(master.store, "default", "viewer")).headers };
}

test.each(["root", "spk_root"])(
  "past 100 guesses at the admin key %s, the right one fares as a wrong one",
  async (key) => {
    const { statusOf, clock, stored } = await start(key);
    for (let n = 0; n < 110; n += 1) expect(await statusOf(stored)).toBe(200);
    expect(await statusOf(bearer(key))).toBe(200);
    for (let n = 0; n < 100; n += 1) expect(await statusOf(bearer(key + n))).toBe(401);
    expect([await statusOf(bearer(`${key}x`)), await statusOf(bearer(key))]).toEqual([429, 429]);
    expect([await statusOf(stored), await statusOf(bearer(key), "198.51.100.2")]).toEqual([200, 200]);
    clock.mockReturnValue(101);
    expect(await statusOf(bearer(key))).toBe(200);
  },
);

test("guesses from many addresses are limited too, and lock out none that has shown the key", () => {
  const clock = vi.spyOn(performance, "now").mockReturnValue(1);
  onTestFinished(() => clock.mockRestore());
  const key = new AdminKey("root");
  key.judge("root", "home");
  const verdicts = Array.from({ length: 2000 }, (_, n) => key.judge(`guess${n}`, `a${n}`).kind);
  expect(verdicts.filter((kind) => kind === "wrong")).toHaveLength(1000);
  expect([key.judge("root", "new").kind, key.judge("root", "home").kind]).toEqual(["untried", "right"]);
});
