// The crawl loop on a real store, with a fetcher whose timing the test decides.
import { expect, onTestFinished, test } from "vitest";
import { Crawl } from "../../engine/crawl/crawl.ts";
import { failureOf } from "../../engine/net/http/failure.ts";
import { SILENT } from "../../engine/log.ts";
import { DescriptorBudget } from "../../engine/resources/descriptors.ts";
import { sleep } from "../../engine/timers.ts";
import { createReader } from "../../spider/page/reader.ts";
import { createRouter } from "../../spider/router.ts";
import { parseTask } from "../../spider/task/parse.ts";
import { openSqlite } from "../../storage/sql/sqlite.ts";
import { openStore } from "../../storage/store.ts";
import { until } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";

const urls = (host, count) => Array.from({ length: count }, (_, index) => `http://${host}/${index}`);
const answer = (status = 200, headers = {}) => ({
  kind: "response",
  status,
  headers: { "content-type": "text/html", ...headers },
  body: Buffer.from("<h1>a</h1>"),
});

async function newStore() {
  const store = await openStore(await openSqlite(scratch()("store.db")));
  onTestFinished(() => store.close());
  return store;
}

async function crawl(
  settings,
  seeds,
  fetch,
  { capacity = 16, stop = new AbortController(), adapt = null, store = null, ...own } = {},
) {
  store ??= await newStore();
  const rules = { page: { fields: { title: "h1" } } };
  const task = parseTask({ name: "t", rate_limit: "none", respect_robots_txt: false, rules, ...settings });
  const ref = { tenant: "default", name: task.name };
  const route = createRouter(task);
  await store.tasks.save(ref, task.definition);
  const runId = (await store.runs.start(ref, { local: false })).run.id;
  await store.runs.addSeeds(
    runId,
    seeds.map((url) => route(new URL(url))),
  );
  await store.runs.change(runId, "seeded");
  await store.runs.change(runId, "assign");
  await store.processes.beat({ id: "w", name: "w" });
  const parts = { task, fetcher: { fetch }, renderer: null, read: createReader(task, {}), hooks: [] };
  const options = { store, runId, processId: "w", log: SILENT, warm: Promise.resolve(), drainMs: 1000 };
  if (adapt) Object.assign(options, { store: { ...store, frontier: (asked) => adapt(store.frontier(asked)) } });
  await new Crawl({ ...parts, ...options, ...own, capacity: () => capacity }).run(stop.signal);
  return (await store.runs.get(runId)).counts;
}

/** Waits as the HTTP fetcher does once it is connected. */
async function hold({ holdMs }, signal) {
  for (let waitMs = holdMs(); waitMs > 0 && !signal.aborted; waitMs = holdMs()) await sleep(waitMs, signal);
  signal.throwIfAborted();
}

test("a host with a backlog does not keep a full crawl from its other hosts", async () => {
  const sent = [];
  const stop = new AbortController();
  const fetch = async ({ url }) => {
    if (sent.push(url) === 12) stop.abort();
    // Answers come one at a time, so the reserve never runs dry.
    await sleep(Math.min(sent.length, 4) * 120);
    return answer();
  };
  await crawl({ host_concurrency: 16 }, [...urls("a.test", 100), "http://b.test/"], fetch, { capacity: 4, stop });
  expect(sent).toContain("http://b.test/");
});

test("the wait for a host's pace is no part of the time-out", async () => {
  const fetch = async (request, signal) => {
    const isFirst = request.url.endsWith("/0");
    await sleep(isFirst ? 600 : 0);
    await hold(request, signal);
    await sleep(isFirst ? 0 : 600, signal);
    return answer();
  };
  const settings = { rate_limit: "1/800ms", timeout: "1s", retry: { max_attempts: 1 } };
  expect(await crawl(settings, urls("a.test", 2), fetch)).toMatchObject({ pagesDone: 2 });
});

test("two runs keep one host's interval, though every request of one takes longer than that to get ready", async () => {
  const [store, sentAt] = [await newStore(), []];
  const run = (name, readyMs, count) =>
    crawl(
      { name, rate_limit: "1/200ms", host_concurrency: 2 },
      urls("a.test", count),
      async (request, signal) => {
        await sleep(readyMs);
        await hold(request, signal);
        sentAt.push(performance.now());
        return answer();
      },
      { store },
    );
  const quick = run("quick", 0, 5);
  await until(() => sentAt.length > 0);
  const slow = run("slow", 380, 2);
  expect(await Promise.all([quick, slow])).toMatchObject([{ pagesDone: 5 }, { pagesDone: 2 }]);
  expect(Math.min(...sentAt.slice(1).map((at, index) => at - sentAt[index]))).toBeGreaterThan(100);
});

test("a late request that is never sent frees its slot", async () => {
  const refused = [];
  // The host looks shared, and the first late request gets no new slot.
  const adapt = (frontier) => ({
    settle: (batch) => frontier.settle(batch),
    async claim(ask) {
      const late = refused.length ? [] : (ask.lanes.get("a.test:80")?.late?.splice(0) ?? []);
      refused.push(...late);
      const claim = await frontier.claim(ask);
      for (const grant of claim.grants) grant.shared = true;
      return late.length ? { ...claim, rebooked: late.map((request) => ({ ...request, delayMs: null })) } : claim;
    },
  });
  const fetch = async (request, signal) => {
    await sleep(refused.length ? 0 : 60);
    await hold(request, signal);
    return answer();
  };
  expect(await crawl({ rate_limit: "1/1h" }, urls("a.test", 1), fetch, { adapt })).toMatchObject({ pagesDone: 1 });
  expect(refused).toHaveLength(1);
});

test("a request that waits for its host's pace is not sent after a Retry-After", async () => {
  const sent = [];
  const stop = new AbortController();
  const fetch = async (request, signal) => {
    await sleep(request.url.endsWith("/0") ? 350 : 0);
    await hold(request, signal);
    sent.push(request.url);
    await sleep(200);
    setTimeout(() => stop.abort(), 500);
    return answer(429, { "retry-after": "60" });
  };
  const counts = await crawl({ rate_limit: "1/400ms", host_concurrency: 2 }, urls("a.test", 2), fetch, { stop });
  expect(sent).toEqual(["http://a.test/0"]);
  expect(counts).toMatchObject({ pagesQueued: 2, pagesFailed: 0 });
});

/** Holds back the answers of the first `count` claims that bring work, and notes each claim and fetch. */
function lateClaims(count, events) {
  let late = 0;
  return (frontier) => ({
    settle: (batch) => frontier.settle(batch),
    async claim(ask) {
      const claim = await frontier.claim(ask);
      if (!claim.grants.some(({ leases }) => leases.length)) return claim;
      const isLate = late++ < count;
      if (isLate) await sleep(1600, new AbortController().signal);
      events.push(isLate ? "late claim" : "claim");
      return claim;
    },
  });
}

test.each([
  ["work from a claim that was long on its way goes back, since others may have it by now", 1, "claim"],
  ["a store that is always slow is still worked with", 9, "late claim"],
])("%s", async (_, count, second) => {
  const events = [];
  const fetch = async () => events.push("fetch") && answer();
  const counts = await crawl({}, urls("a.test", 1), fetch, { adapt: lateClaims(count, events) });
  expect(events).toEqual(["late claim", second, "fetch"]);
  expect(counts.pagesDone).toBe(1);
});

test("a request that fails for want of descriptors costs no attempt, and nor does a look-up that fails beside it", async () => {
  const failures = [
    failureOf(Object.assign(new Error("connect"), { code: "EMFILE" })),
    failureOf(Object.assign(new Error("getaddrinfo"), { code: "ENOTFOUND" })),
  ];
  const fetch = async () => failures.shift() ?? answer();
  const seeds = ["http://a.test/", "http://b.test/"];
  const descriptors = new DescriptorBudget(1000);
  const counts = await crawl({ retry: { max_attempts: 1 } }, seeds, fetch, { descriptors });
  expect(counts).toMatchObject({ pagesDone: 2, pagesFailed: 0 });
});

test("the wait for memory is no part of the time-out", async () => {
  let longestWaitMs = 0;
  const fetch = async ({ reserveBody }) => {
    const askedAt = performance.now();
    await reserveBody(100e6, 100e6);
    longestWaitMs = Math.max(longestWaitMs, performance.now() - askedAt);
    await sleep(400);
    return answer();
  };
  const seeds = ["a", "b", "c", "d"].map((name) => `http://${name}.test/`);
  expect(await crawl({ timeout: "1s", retry: { max_attempts: 1 } }, seeds, fetch)).toMatchObject({ pagesDone: 4 });
  expect(longestWaitMs).toBeGreaterThan(1000);
});
