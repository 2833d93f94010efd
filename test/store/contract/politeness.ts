import { describe, expect, test } from "vitest";
import { HORIZON_MS } from "../../../engine/politeness/budget.ts";
import { HOST, OK, pathOf, paths, refused, returned, startOf } from "./world.ts";

const JOIN_MS = 250;

/** Claims in turn every 50 ms of the store's clock, answers every request well, and gives each run's start times. */
export async function drive(clock, crawls, forMs) {
  const starts = crawls.map(() => []);
  const until = clock.now + forMs;
  for (let step = 0; clock.now < until; clock.now += 50, step += 1) {
    for (let turn = 0; turn < crawls.length; turn += 1) {
      const index = (step + turn) % crawls.length;
      const [run, worker] = crawls[index];
      const leases = await worker.leases();
      starts[index].push(...leases.map(startOf).filter((at) => at < until));
      if (leases.length) await worker.settle(leases.map((lease) => run.page(lease)));
    }
  }
  return starts;
}

/** As `drive`, once all have joined the host. The second to join leaves a gap. */
export async function driveTogether(clock, crawls, forMs) {
  const before = (await drive(clock, crawls, JOIN_MS)).flat();
  const from = clock.now + HORIZON_MS;
  const starts = await drive(clock, crawls, HORIZON_MS + forMs);
  expect(leastGap([...before, ...starts.flat()])).toBeGreaterThanOrEqual(leastGap(starts.flat()));
  return starts.map((times) => times.filter((at) => at >= from));
}

export function leastGap(times) {
  const sorted = times.toSorted((a, b) => a - b);
  return Math.min(...sorted.slice(1).map((at, index) => at - sorted[index]));
}

export const robotsOf = (lease, robots) => ({ lease, answer: OK, result: { kind: "robots", robots } });

export function politeness(open) {
  describe("budgets", () => {
    test("workers share one rate, and use all of it", async () => {
      const { clock, start } = await open();
      const run = await start({ rate_limit: "20/1s" }, paths(100));
      const starts = await driveTogether(
        clock,
        [
          [run, await run.worker("a")],
          [run, await run.worker("b")],
        ],
        3000,
      );
      expect(leastGap(starts.flat())).toBe(50);
      expect(starts.flat()).toHaveLength(60);
    });

    test("a worker that joins a host leaves room for a late start by the one that was alone there", async () => {
      const { clock, start } = await open();
      const run = await start({ rate_limit: "2/1s" }, paths(3));
      const [first] = await (await run.worker("a")).leases();
      const [joining] = await drive(clock, [[run, await run.worker("b")]], 1000);
      expect(joining).toEqual([startOf(first) + 660]);
    });

    test("tasks on one host keep to the highest rate together and their own alone, and the slow one costs only its slots", async () => {
      const { clock, start } = await open();
      const fast = await start({ name: "fast", rate_limit: "20/1s" }, paths(200));
      const slow = await start({ name: "slow", rate_limit: "2/1s" }, paths(200));
      const [ofFast, ofSlow] = await driveTogether(
        clock,
        [
          [fast, await fast.worker("a")],
          [slow, await slow.worker("b")],
        ],
        5000,
      );
      expect(leastGap([...ofFast, ...ofSlow])).toBeGreaterThanOrEqual(50);
      expect(leastGap(ofSlow)).toBeGreaterThanOrEqual(500);
      expect(ofSlow.length).toBeGreaterThanOrEqual(9);
      expect(ofFast.length + ofSlow.length).toBeGreaterThanOrEqual(98);
    });

    test("the operator's cap outranks the task", async () => {
      const { clock, start } = await open();
      const run = await start({}, paths(20));
      const [starts] = await drive(clock, [[run, await run.worker("a", { capMs: () => 400 })]], 2000);
      expect([leastGap(starts), starts.length]).toEqual([400, 5]);
      expect(await run.waitingFor()).toMatchObject({ reason: "operator_cap", host: HOST });
    });

    test("the task's limits hold over all its hosts, after their burst", async () => {
      const { clock, start } = await open();
      const seeds = ["a", "b", "c"].flatMap((name) => paths(10, `http://${name}.test/`));
      const run = await start({ limits: [{ event_count: 2, event_dur: 1, bucket: 4 }] }, seeds);
      const [starts] = await drive(clock, [[run, await run.worker()]], 3000);
      expect(starts.map((at) => at - starts[0]).sort((a, b) => a - b)).toEqual([
        0, 0, 0, 0, 500, 1000, 1500, 2000, 2500,
      ]);
    });

    test("a host that is not due does not hold back another", async () => {
      const { clock, start } = await open();
      const run = await start({}, [...paths(50, "http://slow.test/"), ...paths(30)]);
      await drive(clock, [[run, await run.worker("a", { capMs: (host) => (host === HOST ? 0 : 60_000) })]], 300);
      expect(await run.counts()).toMatchObject({ pagesDone: 31, pagesQueued: 49 });
    });

    test("new politeness settings apply at once", async () => {
      const { store, clock, start } = await open();
      const run = await start({ rate_limit: "1/1h" }, paths(50));
      const crawl = [[run, await run.worker()]];
      expect((await drive(clock, crawl, 500))[0]).toHaveLength(1);
      await store.runs.revise(run.id, { ...run.task.definition, rate_limit: "10/1s" });
      expect((await drive(clock, crawl, 1000))[0]).toHaveLength(10);
    });

    test("permits pass to a newcomer only once their holder has confirmed the cut", async () => {
      const run = await (await open()).start({ host_concurrency: 4 }, paths(50));
      const [old, newcomer] = [await run.worker("old"), await run.worker("new")];
      const permits = async (worker, lane) =>
        (await worker.claim({ lanes: new Map(lane && [[HOST, { load: lane.connections, ...lane }]]) })).grants[0]
          ?.permits ?? 0;
      expect(await permits(old)).toBe(4);
      expect(await permits(newcomer)).toBe(0);
      expect(await permits(old, { permits: 4, connections: 4, spare: 0 })).toBe(2);
      expect(await permits(newcomer)).toBe(0);
      expect(await permits(old, { permits: 2, connections: 3, spare: 0 })).toBe(2);
      expect(await permits(newcomer)).toBe(1);
      await old.settle([], { keep: new Map([[HOST, 0]]) });
      expect(await permits(newcomer, { permits: 1, connections: 1, spare: 0 })).toBe(4);
    });

    test("a run keeps only the permits that it has work for", async () => {
      const { start } = await open();
      const [slow, fast] = [await start({ name: "slow" }, paths(8)), await start({ name: "fast" }, paths(50))];
      const [one, two] = [await slow.worker("one"), await fast.worker("two")];
      const [, ...quick] = await one.leases();
      expect(await two.leases()).toEqual([]);
      expect(await fast.waitingFor()).toMatchObject({ reason: "host_concurrency" });
      await one.settle(
        quick.map((lease) => slow.page(lease)),
        { keep: new Map([[HOST, 1]]) },
      );
      expect(await two.leases()).toHaveLength(7);
    });

    test("a request that was never sent gives its token back", async () => {
      const run = await (await open()).start({ limits: [{ event_count: 1, event_dur: 60, bucket: 3 }] }, paths(9));
      const worker = await run.worker();
      await worker.settle((await worker.leases()).map((lease, index) => (index ? returned(lease) : run.page(lease))));
      expect(await worker.leases()).toHaveLength(2);
    });

    test("Retry-After stops every run on the host, and a 429 slows it until it recovers", async () => {
      const { clock, start } = await open();
      const [first, second] = [
        await start({ name: "a", rate_limit: "20/1s" }, paths(9)),
        await start({ name: "b", rate_limit: "20/1s" }, paths(900)),
      ];
      const [one, two] = [await first.worker("one"), await second.worker("two")];
      const leases = await one.leases({ max: 1 });
      await two.claim({ max: 0 });
      clock.now += 10;
      await one.settle([refused(leases[0], 429, 5000)]);
      const askedAt = clock.now;
      expect((await two.claim({ idle: false })).calmed).toEqual([{ host: HOST, at: askedAt }]);
      expect(await second.waitingFor()).toMatchObject({ reason: "retry_after" });

      const [starts] = await drive(clock, [[second, two]], 18_000);
      expect(starts[0]).toBe(askedAt + 5000);
      expect(starts[1] - starts[0]).toBeCloseTo(100, -1);
      expect(starts.at(-1) - starts.at(-2)).toBe(50);
    });

    test("a 429 spends no attempt while the host serves others, and does when it serves none", async () => {
      const { clock, start } = await open();
      const run = await start({ retry: { max_attempts: 2 } }, ["/busy", ...paths(5)]);
      const worker = await run.worker();
      for (let round = 0; round < 60 && (await run.state()).status === "RUNNING"; round += 1, clock.now += 15_000) {
        const leases = await worker.leases({ max: 2 });
        await worker.settle(
          leases
            .slice(0, 2)
            .reverse()
            .map((lease) => (pathOf(lease) === "/busy" ? refused(lease, 429) : run.page(lease))),
        );
      }
      expect(await run.request("/busy")).toMatchObject({ state: "dead", reason: "http_429", attempts: 7 });
    });

    test("a failing host is rested and probed one request at a time, and works on when a probe succeeds", async () => {
      const { clock, start } = await open();
      const run = await start({ host_concurrency: 10 }, paths(40));
      const worker = await run.worker();
      await worker.settle((await worker.leases()).map((lease) => refused(lease, 502)));
      expect(await worker.leases()).toEqual([]);
      expect(await run.waitingFor()).toMatchObject({ reason: "host_resting" });
      clock.now += 1000;
      const probes = await worker.leases();
      expect(probes.map(pathOf)).toEqual(["/p39"]);
      expect(await (await run.worker("other")).leases()).toEqual([]);
      await worker.settle([run.page(probes[0])]);
      expect(await worker.leases()).toHaveLength(10);
    });

    test("when the probes run out, the host's requests are dead letters and the run ends", async () => {
      const { clock, start } = await open();
      const run = await start({ host_concurrency: 10, retry: { max_attempts: 9 } }, paths(500));
      const worker = await run.worker();
      let sent = 0;
      for (let round = 0; round < 30; round += 1, clock.now += 300_000) {
        const leases = await worker.leases();
        sent += leases.length;
        await worker.settle(leases.map((lease) => refused(lease, 502)));
      }
      expect(sent).toBe(10 + 2 * 9);
      expect(await run.state()).toMatchObject({
        status: "FAILED",
        counts: { failed: { host_down: 500 }, pagesQueued: 0 },
      });
    });
  });

  describe("a login", () => {
    test("goes first and alone, and is made once more however many workers find the session ended", async () => {
      const run = await (await open()).start(
        { login: { url: "http://site.test/login", form: { user: "ada" } } },
        paths(4),
      );
      const [one, two] = [await run.worker("one"), await run.worker("two")];
      const logIn = async () => {
        const leases = await one.leases();
        expect([leases.map(pathOf), await two.leases()]).toEqual([["/login"], []]);
        await one.settle([run.page(leases[0])]);
      };
      const ended = (lease) => ({ lease, answer: OK, result: { kind: "logged_out", detail: "401" } });
      await logIn();
      const [first, late] = [await one.leases({ max: 2 }), await two.leases({ max: 2 })];
      await one.settle(first.map(ended));
      await logIn();
      await two.settle(late.map(ended));
      await two.settle((await two.leases()).map((lease) => run.page(lease)));
      expect(await run.state()).toMatchObject({ status: "SUCCEEDED", counts: { pagesDone: 4, items: 4 } });
    });
  });

  describe("robots.txt", () => {
    test("comes first and alone, is booked, and what it refuses takes no slot", async () => {
      const { clock, start } = await open();
      const run = await start({ respect_robots_txt: true, rate_limit: "10/1s" }, [
        ...paths(600, "/private/"),
        "/a",
        "/b",
      ]);
      const worker = await run.worker();
      const [errand, ...rest] = await worker.leases();
      expect([pathOf(errand), rest, await (await run.worker("other")).leases()]).toEqual(["/robots.txt", [], []]);
      await worker.settle([robotsOf(errand, { rules: [{ allow: false, pattern: "/private" }], crawlDelayMs: 1000 })]);
      const [starts] = await drive(clock, [[run, worker]], 3000);
      expect(starts.map((at) => at - startOf(errand))).toEqual([1000, 2000]);
      expect(await run.counts()).toMatchObject({ pagesDone: 2, skipped: { robots: 600 } });
    });

    test("that refuses a redirect for a dropped parameter does not refuse the page itself", async () => {
      const run = await (await open()).start({ respect_robots_txt: true }, ["/go", "/list"]);
      const worker = await run.worker();
      await worker.settle([
        robotsOf((await worker.leases())[0], { rules: [{ allow: false, pattern: "/*?sid=" }], crawlDelayMs: 0 }),
      ]);
      const [go, list] = await worker.leases();
      const hop = run.hop(go, "/p");
      hop.result.hop.url += "?sid=1";
      await worker.settle([hop]);
      expect(await worker.leases()).toEqual([]);
      await worker.settle([run.page(list, ["/p"])]);
      expect((await worker.leases()).map(pathOf)).toEqual(["/p"]);
    });

    test("is fetched again after a day, and the old rules hold if that fails", async () => {
      const { clock, start } = await open();
      const run = await start({ respect_robots_txt: true, retry: { max_attempts: 1 } }, ["/a", "/no"]);
      const worker = await run.worker();
      await worker.settle([
        robotsOf((await worker.leases())[0], { rules: [{ allow: false, pattern: "/no" }], crawlDelayMs: 0 }),
      ]);
      clock.now += 25 * 3_600_000;
      const [errand] = await worker.leases({ max: 1 });
      expect(pathOf(errand)).toBe("/robots.txt");
      await worker.settle([refused(errand, 500)]);
      expect((await worker.leases()).map(pathOf)).toEqual(["/a"]);
    });

    test("that stays unavailable fails its host's requests, and retry asks for it again", async () => {
      const { store, start } = await open();
      const run = await start({ respect_robots_txt: true, retry: { max_attempts: 1 } }, paths(3));
      const worker = await run.worker();
      await worker.settle([refused((await worker.leases())[0], 500)]);
      expect(await run.state()).toMatchObject({ status: "FAILED", counts: { failed: { robots_unavailable: 3 } } });
      await store.runs.retry(run.id, null);
      expect((await worker.leases()).map(pathOf)).toEqual(["/robots.txt"]);
    });
  });
}
