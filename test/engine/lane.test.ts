import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Lane } from "../../engine/crawl/lane.ts";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function laneWith(delays, { permits = 8, intervalMs = 50, shared = false, tabs = false } = {}) {
  const seen = { starts: [], gates: [], claims: 0, givenBack: 0, open: true };
  const zero = performance.now();
  const lane = new Lane({
    mayStart: () => seen.open,
    needsTab: () => tabs,
    start: (_lease, _lane, gate) => seen.starts.push(performance.now() - zero) && seen.gates.push(gate),
    claimSoon: () => (seen.claims += 1),
    giveBack: () => (seen.givenBack += 1),
  });
  const leases = delays.map((delayMs, id) => ({ id, host: "h", delayMs, bookedAt: 1 }));
  const grant = () => lane.take({ host: "h", permits, intervalMs, shared, leases });
  grant();
  return { lane, seen, grant };
}

test("starts each request at its booked time", () => {
  const { seen } = laneWith([0, 50, 200]);
  vi.advanceTimersByTime(300);
  expect(seen.starts).toEqual([0, 50, 200]);
});

test("after a stall it keeps the interval, and gives back the slots that are long past", () => {
  const { lane, seen } = laneWith([10, 60, 110, 160, 210]);
  seen.open = false;
  vi.advanceTimersByTime(280);
  seen.open = true;
  lane.pump();
  vi.advanceTimersByTime(500);
  expect(seen).toMatchObject({ starts: [280, 325, 375], givenBack: 2 });
});

test("a request that was slow to connect holds back the next", () => {
  const { seen } = laneWith([0, 1000], { intervalMs: 1000 });
  vi.advanceTimersByTime(600);
  expect(seen.gates[0]()).toBe(0);
  vi.advanceTimersByTime(400);
  expect(seen.gates[1]()).toBe(590);
  vi.advanceTimersByTime(590);
  expect(seen.gates[1]()).toBe(0);
});

test("opens no more connections than it has permits, and gives up those that it has no work for", () => {
  const { lane, seen } = laneWith([null, null, null], { permits: 2 });
  expect(seen.starts).toHaveLength(2);
  lane.finished();
  expect(seen.starts).toHaveLength(3);
  lane.finished();
  expect(lane.trim()).toBe(1);
  lane.finished();
  expect([lane.trim(), lane.trim()]).toEqual([0, null]);
});

test("a halted lane gives back what it has and what it is granted, until the reason is settled", () => {
  const { lane, seen, grant } = laneWith([0, 50]);
  lane.halt();
  grant();
  vi.advanceTimersByTime(100);
  expect(seen).toMatchObject({ starts: [0], givenBack: 3 });
  lane.settled(0, true);
  grant();
  expect(seen.starts).toEqual([0, 100]);
});

test("on a shared host a tab starts ahead of its slot, and its request waits for the slot", () => {
  const { seen } = laneWith([200], { shared: true, tabs: true });
  vi.advanceTimersByTime(120);
  expect([seen.starts, seen.gates[0]()]).toEqual([[0], 80]);
  vi.advanceTimersByTime(80);
  expect(seen.gates[0]()).toBe(0);
});

test("a request that is ready too late for its slot on a shared host is sent in a new one, or not at all", () => {
  const { lane, seen } = laneWith([0, 50, 100], { shared: true });
  vi.advanceTimersByTime(180);
  for (const gate of seen.gates) expect(gate()).toBeGreaterThan(0);
  const { late } = lane.report(false);
  expect([late.map(({ id }) => id), seen.claims]).toEqual([[0, 1, 2], 3]);
  lane.rebooked({ ...late[0], delayMs: 300 });
  lane.rebooked({ ...late[1], delayMs: null });
  expect([seen.gates[0](), seen.gates[1]()]).toEqual([300, null]);
  vi.advanceTimersByTime(300);
  expect(seen.gates[0]()).toBe(0);
  // The store has not answered for the third.
  vi.advanceTimersByTime(5000);
  expect(seen.gates[2]()).toBeNull();
});

test("a late request that has been given back asks for no new slot", () => {
  const { lane, seen } = laneWith([0], { shared: true });
  vi.advanceTimersByTime(100);
  expect(seen.gates[0]()).toBeGreaterThan(0);
  lane.giveBack();
  expect(seen.gates[0]()).toBeNull();
  lane.finished();
  lane.settled(0, false);
  expect(lane.report(false).late).toBeUndefined();
});
