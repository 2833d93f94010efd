import { describe, expect, test } from "vitest";
import { OK, pathOf, paths, refused, SITE } from "./world.ts";

const MINUTE = 60_000;
const accounts = ["ada", "bob", "cy"].map((user) => ({ user }));
const loginOf = (more = {}) => ({ login: { url: `${SITE}/login`, json: { password: "pw" }, accounts, ...more } });
const userOf = (lease) => JSON.parse(lease.link.body).user;

function failing(lease, reason) {
  const failure = { reason, detail: reason, transient: reason === "blocked" };
  const answer = { ...OK, blocked: reason === "blocked" || undefined };
  return { lease, answer, result: { kind: "failed", failure, links: [], probes: [] } };
}

/** Each step is a new process, as after a restart, and comes late enough for a slowed host. */
async function stepping(open, settings, seeds) {
  const world = await open();
  const run = await world.start(settings, seeds);
  let processes = 0;
  const step = async (outcomeOf = (lease) => run.page(lease), rest = {}) => {
    world.clock.now += 3000;
    const worker = await run.worker(`w${processes++}`);
    const leases = await worker.leases();
    if (leases.length) await worker.settle(leases.map(outcomeOf), rest);
    return leases.map((lease) => (lease.link.kind === "login" ? userOf(lease) : pathOf(lease))).join();
  };
  return { ...world, run, step };
}

export function severalAccounts(open) {
  describe("a login's accounts", () => {
    test("take turns of so many pages, and none gets the cookies of the last", async () => {
      const { run, step } = await stepping(open, loginOf({ pages_per_account: 2 }), paths(7));
      const id = "0".repeat(32);
      expect(await step(undefined, { cookies: [{ id, cookie: "{}" }] })).toBe("ada");
      const [first, second] = [await run.worker("first"), await run.worker("second")];
      const { grants, cookies } = await first.claim();
      expect([grants[0].leases.length, cookies]).toEqual([2, [{ id, cookie: "{}" }]]);
      expect(await second.leases(), "while the last pages of the turn are in hand").toEqual([]);
      await first.settle(grants[0].leases.map((lease) => run.page(lease)));
      expect(await step()).toBe("bob");
      expect((await first.claim({ max: 0 })).cookies).toEqual([{ id, cookie: null }]);
      const steps = [await step(), await step(), await step(), await step(), await step()];
      expect(steps).toEqual(["/p2,/p3", "cy", "/p4,/p5", "ada", "/p6"]);
    });

    test("rest when blocked, at no cost to the page, and the run says when it waits for one", async () => {
      const settings = { ...loginOf({ accounts: accounts.slice(0, 2) }), retry: { max_attempts: 1 } };
      const { run, step, clock } = await stepping(open, settings, ["/a"]);
      const blocked = (lease) => failing(lease, "blocked");
      const steps = [await step(), await step(blocked), await step(), await step((lease) => refused(lease, 429))];
      expect([...steps, await step()]).toEqual(["ada", "/a", "bob", "/a", ""]);
      expect(await run.waitingFor()).toEqual({ reason: "accounts", forMs: 10 * MINUTE - 9000 });
      clock.now += 10 * MINUTE - 10_000;
      expect([await step(), await step()]).toEqual(["ada", "/a"]);
      expect(await run.counts()).toMatchObject({ pagesDone: 1, pagesFailed: 0 });
    });

    test("keep their turn and their rests in the task's next run", async () => {
      const { run, step, start, clock } = await stepping(open, loginOf({ pages_per_account: 1 }), ["/a", "/b"]);
      await step();
      await step((lease) => failing(lease, "blocked"));
      expect([await step(), await step(), await step(), await step()]).toEqual(["bob", "/a", "cy", "/b"]);
      await step();
      clock.now += 3000;
      const next = await start(loginOf());
      expect(next.id).not.toBe(run.id);
      expect((await (await next.worker()).leases()).map(userOf)).toEqual(["bob"]);
    });

    test("are not all rested by a page that is blocked for everyone", async () => {
      const many = Array.from({ length: 9 }, (_, n) => ({ user: `u${n}` }));
      const settings = { ...loginOf({ accounts: many }), retry: { max_attempts: 1 } };
      const { run, step } = await stepping(open, settings, ["/wall", ...paths(6)]);
      const steps = [];
      for (let n = 0; n < 14; n++)
        steps.push(await step((lease) => (pathOf(lease) === "/wall" ? failing(lease, "blocked") : run.page(lease))));
      expect(steps.filter((taken) => taken.startsWith("u")).length).toBeLessThanOrEqual(4);
      expect(await run.counts()).toMatchObject({ pagesDone: 6, failed: { blocked: 1 } });
    });

    test("that are refused are tried once, and only all of them fail the run", async () => {
      const { run, step } = await stepping(open, loginOf({ pages_per_account: 1 }), paths(3));
      const refuse = (lease) => failing(lease, "login_failed");
      const steps = [await step(refuse), await step(), await step(), await step(refuse), await step(), await step()];
      expect(steps).toEqual(["ada", "bob", "/p0", "cy", "bob", "/p1"]);
      expect(await step((lease) => ({ lease, answer: OK, result: { kind: "logged_out", detail: "401" } }))).toBe("/p2");
      expect(await step(refuse)).toBe("bob");
      expect(await run.counts()).toMatchObject({ pagesDone: 2, failed: { login_failed: 1 } });
    });
  });
}
