import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { pathOf, paths, refused, returned, SITE } from "./world.ts";

export function settling(open) {
  describe("claim and settle", () => {
    test("a page's items, links and counters commit together, and the last settle ends the run", async () => {
      const run = await (await open()).start();
      const worker = await run.worker();
      const [home] = await worker.leases();
      await worker.settle([run.page(home, ["/a", "/A", "/", "http://else.test/"])]);
      expect(await run.counts()).toMatchObject({
        pagesDone: 1,
        pagesQueued: 2,
        items: 1,
        skipped: { out_of_scope: 1 },
      });

      await worker.settle((await worker.leases()).map((lease) => run.page(lease, ["/"])));
      expect(await run.items()).toEqual(["/", "/a", "/A"]);
      expect(await run.state()).toMatchObject({ status: "SUCCEEDED", counts: { pagesDone: 3, pagesQueued: 0 } });
    });

    test("a lease carries the whole request", async () => {
      const world = await open();
      const run = await world.start();
      const payload = { method: "POST", body: "a\0b'\\😀", contentType: "text/plain" };
      const seed = run.link("/q", { rule: "page", payload, carry: { z: 1, a: ["😀"] }, priority: 3, fetcher: "http" });
      await world.store.runs.addSeeds(run.id, [seed]);
      const [first] = await (await run.worker()).leases();
      expect(JSON.stringify(first.link.carry)).toBe('{"z":1,"a":["😀"]}');
      expect(first.link).toEqual(seed);
    });

    test("a settle whose answer was lost is safe to repeat", async () => {
      const world = await open();
      const run = await world.start();
      const worker = await run.worker();
      const outcomes = (await worker.leases()).map((lease) => run.page(lease, ["/a"]));
      world.faults.loseNextAnswer = true;
      await expect(worker.settle(outcomes)).rejects.toThrow("lost");
      await worker.settle(outcomes);
      expect(await run.counts()).toMatchObject({ pagesDone: 1, pagesQueued: 1, items: 1 });
    });

    test("a claim whose answer was lost is undone by the next, which keeps the leases that did arrive", async () => {
      const world = await open();
      const run = await world.start({}, ["/a", "/b"]);
      const worker = await run.worker();
      const [held] = await worker.leases({ max: 1 });
      world.faults.loseNextAnswer = true;
      await expect(worker.leases()).rejects.toThrow("lost");
      expect((await worker.leases()).map(pathOf)).toEqual(["/b"]);
      await worker.settle([run.page(held)]);
      expect(await run.items()).toEqual(["/a"]);
    });

    test("a dead process's leases are freed without spending a retry, and its late settle changes nothing", async () => {
      const { store, clock, start } = await open();
      const run = await start();
      const [stalled, other] = [await run.worker("stalled"), await run.worker("other")];
      const [old] = await stalled.leases();
      clock.now += 4000;
      await store.processes.reap();
      expect(await other.leases()).toEqual([]);

      clock.now += 1500;
      await store.processes.beat({ id: "other", name: "other" });
      await store.processes.reap();
      const [fresh] = await other.leases();
      await stalled.settle([run.page(old, ["/ghost"])]);
      expect(await run.counts()).toMatchObject({ pagesDone: 0, pagesQueued: 1, items: 0 });
      await other.settle([run.page(fresh)]);
      expect(await run.request("/")).toMatchObject({ state: "done", attempts: 1 });
    });

    test("a request that is in hand at every crash goes last, then alone, then to the dead letters", async () => {
      const { store, start } = await open();
      const run = await start({}, ["/poison", "/bystander"]);
      const hands = [];
      for (let life = 0; life < 10; life += 1) {
        const worker = await run.worker(`life${life}`);
        const leases = await worker.leases();
        hands.push(leases.map(pathOf).join());
        if (!leases.some((lease) => pathOf(lease) === "/poison"))
          await worker.settle(leases.map((lease) => run.page(lease)));
        await store.processes.forget({ name: `life${life}` });
      }
      const alone = ["/poison", "/bystander", ...Array(4).fill("/poison")];
      expect(hands).toEqual([...Array(3).fill("/poison,/bystander"), ...alone, ""]);
      expect(await run.counts()).toMatchObject({ failed: { crashed: 1 }, items: 1 });
    });

    test.each([
      ["the link first", ["/new", "/old"]],
      ["the redirect first", ["/old", "/new"]],
    ])("a page that is both linked and redirected to is stored once: %s", async (_, order) => {
      const run = await (await open()).start({}, ["/old", "/new"]);
      const worker = await run.worker();
      const [old, direct] = await worker.leases();
      await worker.settle([run.hop(old, "/new")]);
      const [hopped] = await worker.leases();
      for (const path of order) await worker.settle([run.page(path === "/new" ? direct : hopped)]);
      expect(await run.items()).toEqual(["/new"]);
      expect(await run.request("/old")).toMatchObject({ state: "redirected", finalUrl: `${SITE}/new` });
      expect(await run.state()).toMatchObject({ status: "SUCCEEDED", counts: { pagesDone: 1, pagesRedirected: 1 } });
    });

    test("a redirect to a known page takes along what that page was to carry", async () => {
      const { store, start } = await open();
      const run = await start({}, ["/old"]);
      await store.runs.addSeeds(run.id, [run.link("/new", { carry: { stock: 3 } })]);
      const worker = await run.worker();
      await worker.settle([run.hop((await worker.leases())[0], "/new")]);
      expect((await worker.leases())[0].hop.link.carry).toEqual({ stock: 3 });
    });

    test("retries back off, then the request is a dead letter, and retry reopens the run", async () => {
      const { store, clock, start } = await open();
      const run = await start({ retry: { max_attempts: 3, backoff: "1s" } }, ["/flaky", "/gone"]);
      const worker = await run.worker();
      let [flaky, gone] = await worker.leases();
      await worker.settle([refused(gone, 404)]);
      for (const backoffMs of [1000, 2000]) {
        await worker.settle([refused(flaky, 500)]);
        clock.now += backoffMs - 1;
        expect(await worker.leases()).toEqual([]);
        expect(await run.waitingFor()).toMatchObject({ reason: "retry_backoff" });
        clock.now += backoffMs / 2 + 1;
        [flaky] = await worker.leases();
      }
      await worker.settle([refused(flaky, 500)]);
      expect(await run.state()).toMatchObject({ status: "FAILED", counts: { failed: { http_500: 1, http_404: 1 } } });

      expect(await store.runs.retry(run.id, "http_500")).toBe(1);
      await worker.settle((await worker.leases()).map((lease) => run.page(lease)));
      expect(await run.state()).toMatchObject({ status: "SUCCEEDED", counts: { pagesDone: 1, pagesFailed: 1 } });
    });

    test("max_pages is reserved at the claim, over all workers, and a returned page keeps its place", async () => {
      const run = await (await open()).start({ max_pages: 5 }, paths(20));
      const [one, two] = [await run.worker("one"), await run.worker("two")];
      const first = await one.leases({ max: 3 });
      await one.settle([], { keep: new Map([[first[0].host, 0]]) });
      const second = await two.leases();
      expect(second).toHaveLength(2);
      await one.settle(first.map(returned));
      await two.settle(second.map((lease) => run.page(lease, ["/more"])));
      await two.settle((await two.leases()).map((lease) => run.page(lease)));
      expect(await run.state()).toMatchObject({
        status: "SUCCEEDED",
        counts: { pagesDone: 5, skipped: { max_pages: 16 } },
      });
    });

    test.each([
      ["breadth_first", ["/", "/first", "/a", "/b", "/a/deep"]],
      ["depth_first", ["/", "/first", "/a", "/a/deep", "/b"]],
    ])("priority goes before %s order", async (order, expected) => {
      const run = await (await open()).start({ order, url_priorities: [{ pattern: "first", priority: 5 }] });
      const worker = await run.worker();
      const links = { "/": ["/a", "/b", "/first"], "/a": ["/a/deep"] };
      for (const _ of expected)
        await worker.settle((await worker.leases({ max: 1 })).map((lease) => run.page(lease, links[pathOf(lease)])));
      expect(await run.items()).toEqual(expected);
    });

    test("cookies commit with the links and reach other workers, but not their writer", async () => {
      const run = await (await open()).start();
      const [one, two] = [await run.worker("one"), await run.worker("two")];
      const cookies = [{ id: "a".repeat(32), cookie: "s=1" }];
      await one.settle([run.page((await one.leases())[0], ["/a"])], { cookies });
      expect((await two.claim()).cookies).toEqual(cookies);
      expect((await two.claim()).cookies).toEqual([]);
      expect((await one.claim()).cookies).toEqual([]);
    });

    test("under max_depth the pages are those within reach, in whatever order leases are settled", async () => {
      const world = await open();
      const node = fc.nat(11);
      const graphs = fc.array(fc.oneof({ weight: 5, arbitrary: fc.array(node, { maxLength: 3 }) }, node), {
        minLength: 12,
        maxLength: 12,
      });
      let round = 0;
      const property = fc.asyncProperty(graphs, fc.infiniteStream(fc.nat()), async (graph, choices) => {
        // A number is a redirect. It leads to a page, so there are no loops.
        const pageOf = (id) => (Array.isArray(graph[id]) || !Array.isArray(graph[graph[id]]) ? id : graph[id]);
        const linksOf = (id) => (Array.isArray(graph[id]) ? graph[id] : []);
        const expected = new Set([pageOf(0), pageOf(1)]);
        for (let depth = 0; depth < 3; depth += 1)
          for (const id of Array.from(expected)) for (const next of linksOf(id)) expected.add(pageOf(next));

        const run = await world.start({ name: `graph${round++}`, max_depth: 3 }, ["/0", "/1"]);
        const worker = await run.worker();
        for (const hand = await worker.leases(); hand.length; hand.push(...(await worker.leases()))) {
          const [lease] = hand.splice(choices.next().value % hand.length, 1);
          const id = Number(pathOf(lease).slice(1));
          await worker.settle([
            pageOf(id) === id
              ? run.page(
                  lease,
                  linksOf(id).map((next) => `/${next}`),
                )
              : run.hop(lease, `/${pageOf(id)}`),
          ]);
        }
        expect((await run.items()).sort()).toEqual([...expected].map((id) => `/${id}`).sort());
        expect(await run.state()).toMatchObject({ status: "SUCCEEDED", counts: { pagesDone: expected.size } });
      });
      await fc.assert(property, { seed: 11, numRuns: 40 });
    });

    test("workers that claim and settle at once store every page once, in a log without gaps", async () => {
      const world = await open();
      const run = await world.start({}, ["/1"]);
      const childrenOf = (id) => [2 * id, 2 * id + 1, id + 1].filter((next) => next <= 200).map((next) => `/${next}`);
      const work = async (name) => {
        const worker = await run.worker(name);
        while ((await run.state()).status === "RUNNING") {
          const leases = await worker.leases({ max: 3 });
          await worker.settle(leases.map((lease) => run.page(lease, childrenOf(Number(pathOf(lease).slice(1))))));
        }
      };
      await Promise.all(["a", "b", "c", "d"].map(work));
      const log = await world.store.ledger.items(run.id, { after: 0, limit: 1000 });
      expect(log.map(({ seq }) => seq)).toEqual(Array.from({ length: 200 }, (_, index) => index + 1));
      expect(new Set(await run.items()).size).toBe(200);
    });
  });
}
