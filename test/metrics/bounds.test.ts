import { afterEach, expect, test, vi } from "vitest";
import { loadConfig } from "../../cmd/config/load.ts";
import { CrawlMetrics, KEPT_MS } from "../../cmd/metrics/crawls.ts";
import { addLeaderMetrics } from "../../cmd/metrics/leader.ts";
import { NodeMetrics } from "../../cmd/metrics/node.ts";
import { measure } from "../../engine/crawl/meter.ts";
import { sleep } from "../../engine/timers.ts";
import { samplesOf, sumsBy } from "./support.ts";

const PAGE = { fetcher: "http", status: 200, reason: "ok", tookMs: 5, sizeBytes: 10 };

afterEach(() => void vi.useRealTimers());

async function node(maxTasks: number) {
  vi.useFakeTimers({ toFake: ["performance"] });
  const metrics = new NodeMetrics({ ...(await loadConfig(undefined)).metrics, maxTasks });
  const crawls = new CrawlMetrics(metrics.registry, maxTasks);
  const scrape = () => metrics.registry.metrics();
  function crawl(task: string) {
    const over = new AbortController();
    const meter = crawls.open({ tenant: "acme", task }, over.signal);
    meter.exchanged(PAGE);
    meter.committed({ items: 1, retries: 0, deadLetters: [{ reason: "dns", count: 1 }] });
    return { meter, leave: () => over.abort() };
  }
  return {
    metrics,
    crawl,
    scrape,
    requests: async (by = "task") => sumsBy(await scrape(), "spinneret_requests_total", by),
  };
}

test("every series of a task goes a while after its last crawl, and not before", async () => {
  const { crawl, scrape, requests } = await node(5);
  crawl("standing").leave();
  crawl("standing");
  const over = crawl("over");
  over.leave();
  vi.advanceTimersByTime(KEPT_MS - 1);
  expect(await requests()).toEqual({ standing: 2, over: 1 });
  vi.advanceTimersByTime(2);
  await scrape();
  over.meter.exchanged(PAGE);
  expect(await scrape()).not.toContain('task="over"');
  expect(await requests()).toEqual({ standing: 2 });
});

test("at the cap, the task that was left first makes room; where none was, tasks are counted together", async () => {
  const { crawl, requests } = await node(3);
  const [a, b] = [crawl("a"), crawl("b"), crawl("c")];
  const others = [crawl("d"), crawl("e")];
  expect(await requests()).toEqual({ a: 1, b: 1, c: 1, _other: 2 });
  for (const each of [b, a, ...others]) each.leave();
  crawl("f");
  expect(await requests()).toEqual({ a: 1, c: 1, f: 1, _other: 2 });
  vi.advanceTimersByTime(KEPT_MS + 1);
  expect(await requests()).toEqual({ c: 1, f: 1 });
});

test("a site cannot make a series of every status", async () => {
  const { crawl, requests } = await node(1);
  const { meter } = crawl("a");
  for (let status = 100; status < 1000; status += 1) meter.exchanged({ ...PAGE, status, reason: `http_${status}` });
  const reasons = await requests("reason");
  expect(reasons).toMatchObject({ http_404: 1, http_other: 400, http_5xx: expect.any(Number) });
  expect(Object.keys(reasons).length).toBeLessThan(75);
});

test("a request that the crawl gives up is no time-out, and a proxy's failure is named", () => {
  const reasonOf = (reason, result) =>
    measure({ outcome: { kind: "failure", reason }, via: { fetcher: "http" } }, result, 1).reason;
  expect(reasonOf("timeout", { kind: "returned", sent: true })).toBe("abandoned");
  expect(reasonOf("connection_lost", { kind: "again" })).toBe("abandoned");
  expect(reasonOf("proxy", { kind: "returned", sent: false })).toBe("proxy");
});

test("the leader names the largest backlogs and lags, and says nothing that it cannot know", async () => {
  const { metrics, scrape } = await node(2);
  const run = (task, pagesQueued, status = "RUNNING") => ({ tenant: "acme", task, status, counts: { pagesQueued } });
  const owed = (task, logLength) => ({
    tenant: "acme",
    task,
    sink: "s",
    logLength,
    cursors: { log: 1 },
    error: null,
    selection: { take: "items" },
  });
  const unfinished = vi.fn(async () => [run("a", 1), run("b", 30, "PAUSED"), run("c", 2), run("d", 40)]);
  const open = async () => [owed("a", 5), owed("b", 6), owed("c", 7), owed("a", 5)];
  let [leads, pausedAt] = [true, null];
  const halts = { read: async () => ({ pausedAt }) };
  const cluster = { view: () => Promise.reject(new Error("etcd is away")) };
  addLeaderMetrics(metrics, {
    leads: () => leads,
    store: () => ({ runs: { unfinished }, deliveries: { open }, halts }),
    cluster,
  });
  const backlog = async () => sumsBy(await scrape(), "spinneret_backlog_requests", "task");

  const text = await scrape();
  expect(await backlog()).toEqual({ b: 30, d: 40, _other: 3 });
  expect(sumsBy(text, "spinneret_paused_requests", "task")).toEqual({ b: 30 });
  expect(sumsBy(text, "spinneret_sink_lag_items", "task")).toEqual({ a: 8, c: 6, _other: 5 });
  expect(samplesOf(text, "spinneret_masters")).toEqual([]);
  expect(unfinished).toHaveBeenCalledTimes(1);

  pausedAt = 1;
  vi.advanceTimersByTime(1000);
  expect(sumsBy(await scrape(), "spinneret_paused_requests", "task")).toEqual(await backlog());

  leads = false;
  expect(await backlog()).toEqual({});
  leads = true;
  unfinished.mockReturnValue(new Promise(() => {}));
  vi.advanceTimersByTime(15_000);
  expect(await backlog()).toEqual({ b: 30, d: 40, _other: 3 });
  vi.advanceTimersByTime(90_000);
  expect(await backlog()).toEqual({});
  expect(unfinished).toHaveBeenCalledTimes(3);
});

test("the event loop's lag shows a stall, and not the interval at which it is sampled", async () => {
  const { scrape } = await node(1);
  vi.useRealTimers();
  async function lagsAroundStall() {
    await sleep(220);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 180);
    await sleep(10);
    const text = await scrape();
    const lag = (name) => Number(text.match(new RegExp(`^nodejs_eventloop_lag_${name}_seconds (.*)`, "m"))[1]);
    return ["min", "p50", "p99", "max"].map((name) => lag(name) > 0.05);
  }
  // A loaded machine adds stalls of its own.
  await expect.poll(lagsAroundStall, { timeout: 20_000 }).toEqual([false, false, true, true]);
});
