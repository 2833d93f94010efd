import fc from "fast-check";
import { expect, test } from "vitest";
import { demandsOf } from "../../master/leader/demands.ts";
import { place } from "../../master/leader/placement.ts";
import { parseTask } from "../../spider/task/parse.ts";
import { Ceilings } from "../../worker/ceilings.ts";
import { shareOf, Totals } from "../../worker/fairness.ts";

const singles = (count) =>
  Array.from({ length: count }, (_, index) => ({ id: index + 1, workers: 1, requires: {}, group: {} }));
const workers = (...capacities) => capacities.map((capacity, index) => ({ id: `w${index}`, capacity, labels: {} }));
const sizes = (placement) => [...placement.values()].map((runs) => runs.length);

test.each([
  ["least_payload", [1, 1, 1], [4, 4, 4]],
  ["least_payload", [1, 2, 3], [2, 4, 6]],
  ["round_robin", [1, 2, 3], [4, 4, 4]],
  ["weighted", [100, 200, 300], [2, 4, 6]],
])("%s shares twelve runs among capacities %j as %j", (strategy, capacities, expected) => {
  expect(sizes(place(singles(12), workers(...capacities), new Map(), strategy))).toEqual(expected);
});

test.each(["round_robin", "weighted"])("%s takes turns where ids rise in threes, as on Galera", (strategy) => {
  const runs = singles(12).map((run) => ({ ...run, id: 3 * run.id + 2 }));
  expect(sizes(place(runs, workers(1, 1, 1), new Map(), strategy, { idStep: 3 }))).toEqual([4, 4, 4]);
});

test.each(["least_payload", "round_robin"])(
  "under %s a run in a crowd has one worker until it has grown",
  (strategy) => {
    const task = parseTask({ name: "t", rules: { page: {} } });
    const workersOfEach = (count, { apartMs = 0, grownId = 0 } = {}) => {
      const runs = singles(count).map(({ id }) => ({
        id,
        seeded: true,
        isSmall: id !== grownId,
        createdAt: id * apartMs,
      }));
      const demands = demandsOf(runs, () => task, new Map());
      const placed = [...place(demands, workers(1, 1, 1), new Map(), strategy).values()].flat();
      return runs.map(({ id }) => placed.filter((each) => each === id).length);
    };
    expect(workersOfEach(50)).toEqual(Array(50).fill(3));
    expect(workersOfEach(52, { apartMs: 60_000 })).toEqual([...Array(50).fill(3), 1, 1]);
    expect(workersOfEach(100, { grownId: 100 })).toEqual([...Array(99).fill(1), 3]);
  },
);

test("a worker that joins takes its part, and nothing else moves", () => {
  const before = place(singles(6), workers(1, 1), new Map(), "least_payload");
  const after = place(singles(6), workers(1, 1, 1), before, "least_payload");
  expect(sizes(after)).toEqual([2, 2, 2]);
  for (const id of ["w0", "w1"]) expect(before.get(id)).toEqual(expect.arrayContaining(after.get(id)));
});

test("every run gets as many matching workers as it may, from any start, and the result is stable", () => {
  const labels = fc.dictionary(fc.constantFrom("zone", "gpu"), fc.constantFrom("a", "b"), { maxKeys: 2 });
  const runs = fc.array(fc.record({ workers: fc.option(fc.integer({ min: 1, max: 3 })), requires: labels }), {
    maxLength: 8,
  });
  const nodes = fc.array(fc.record({ capacity: fc.integer({ min: 1, max: 4 }), labels, has: fc.array(fc.nat(9)) }), {
    maxLength: 5,
  });
  const strategies = fc.constantFrom("least_payload", "round_robin", "weighted");
  const property = fc.property(runs, nodes, strategies, (asked, offered, strategy) => {
    const demands = asked.map((run, id) => ({ ...run, id, group: {} }));
    const candidates = offered.map((node, index) => ({ ...node, id: `w${index}` }));
    const placement = place(demands, candidates, new Map(candidates.map(({ id, has }) => [id, has])), strategy);
    for (const run of demands) {
      const matching = candidates.filter((node) =>
        Object.entries(run.requires).every(([name, value]) => node.labels[name] === value),
      );
      const holders = candidates.filter(({ id }) => placement.get(id).includes(run.id));
      expect(matching).toEqual(expect.arrayContaining(holders));
      expect(holders).toHaveLength(Math.min(matching.length, run.workers ?? 99));
    }
    expect(place(demands, candidates, placement, strategy)).toEqual(placement);
  });
  fc.assert(property, { seed: 5, numRuns: 400 });
});

test("a run needs its tenant's labels as well as its own, and a tenant's own worker takes no other's", () => {
  const labels = { eu: { zone: "eu" }, us: { zone: "us" }, own: { zone: "eu", tenant: "acme" } };
  const candidates = Object.entries(labels).map(([id, own]) => ({ id, capacity: 1, labels: own }));
  const runs = [
    { tenant: "acme", group: { zone: "eu" }, requires: {} },
    { tenant: "acme", group: { zone: "eu" }, requires: { zone: "us" } },
    { tenant: "other", group: {}, requires: { tenant: "acme" } },
    { tenant: "other", group: {}, requires: {} },
  ].map((run, id) => ({ ...run, id, workers: null }));
  for (const strategy of ["least_payload", "round_robin", "weighted"]) {
    const placement = place(runs, candidates, new Map([["own", [2, 3]]]), strategy);
    expect(Object.fromEntries(placement)).toEqual({ eu: [0, 3], us: [3], own: [0] });
  }
});

test("inside a worker, tenants share equally, runs by priority, and what is unused may be borrowed", () => {
  const run = (tenant, priority, inHand) => ({ tenant, priority, inHand });
  const busy = [run("a", 9, 90), run("a", 1, 10), run("b", 1, 100)];
  expect(busy.map((me) => shareOf(me, new Totals(busy), 200))).toEqual([90, 10, 100]);
  const quiet = [run("a", 9, 2), run("a", 1, 10), run("b", 1, 0)];
  expect(shareOf(quiet[1], new Totals(quiet), 200)).toBe(198);
});

test("on a busy thread the tenant that asks most of it is cut, and only while another has work", () => {
  const ceilings = new Ceilings(1024);
  const after = (use, wide) => {
    const flood = { tenant: "flood", inHand: 50, effort: 30 };
    for (let look = 0; look < 40; look += 1) ceilings.look([flood, flood, { tenant: "wide", ...wide }], use);
    return [ceilings.of("flood"), ceilings.of("wide")];
  };
  expect(after(1, { inHand: 500, effort: 40 })).toEqual([16, 1024]);
  expect(after(1, { inHand: 0, effort: 0 })).toEqual([1024, 1024]);
  expect(after(1, { inHand: 500, effort: 90 })).toEqual([1024, 16]);
  expect(after(0.5, { inHand: 500, effort: 90 })).toEqual([1024, 1024]);
});

const rendered = (count) => singles(count).map((run) => ({ ...run, requires: { chrome: "true" } }));
const withBrowsers = (...counts) =>
  counts.map(([maxBrowsers, freeBrowsers], index) => ({
    id: `w${index}`,
    capacity: 1,
    labels: { chrome: "true" },
    load: { maxBrowsers, freeBrowsers },
  }));
const placed = (runs, candidates, current = new Map()) => place(runs, candidates, current, "least_payload");

test("a run that needs Chrome goes where browsers are free, and others take no notice", () => {
  expect(sizes(placed(rendered(1), withBrowsers([2, 0], [2, 1])))).toEqual([0, 1]);
  expect(sizes(placed(rendered(8), withBrowsers([1, 1], [7, 7])))).toEqual([1, 7]);
  expect(sizes(placed(rendered(8), withBrowsers([1, 0], [3, 0])))).toEqual([2, 6]);
  expect(sizes(placed(singles(8), withBrowsers([1, 0], [7, 7])))).toEqual([4, 4]);
});

test("it leaves a worker whose Chrome does not start, but not one that it keeps busy", () => {
  const current = new Map([["w0", [1]]]);
  expect(sizes(placed(rendered(1), withBrowsers([0, 0], [2, 0]), current))).toEqual([0, 1]);
  expect(sizes(placed(rendered(1), withBrowsers([2, 0], [8, 8]), current))).toEqual([1, 0]);
  expect(sizes(placed(rendered(1), withBrowsers([0, 0])))).toEqual([1]);
});

test("a placement by browsers is stable", () => {
  const counts = fc.array(fc.tuple(fc.nat(4), fc.nat(4)), { minLength: 1, maxLength: 5 });
  const isStable = fc.property(counts, fc.array(fc.boolean()), (browsers, needs) => {
    const runs = rendered(needs.length).map((run, n) => (needs[n] ? run : { ...run, requires: {} }));
    const first = placed(runs, withBrowsers(...browsers));
    expect([...first.values()].flat()).toHaveLength(runs.length);
    expect(placed(runs, withBrowsers(...browsers), first)).toEqual(first);
  });
  fc.assert(isStable, { seed: 1 });
});
