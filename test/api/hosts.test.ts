import { expect, test } from "vitest";
import { SHOP, startMaster } from "./master.ts";

test("hosts are listed with their answers and the operator's cap, and a run says what it waits for", async () => {
  const { submit, crawl, store, http, grpc } = await startMaster({ capMs: (host) => (host === "b.test:80" ? 500 : 0) });
  await submit({ seeds: ["http://a.test/{1..3}", "http://b.test/"], rate_limit: "1/1h" });
  await crawl(() => ["{}"]);
  const { body } = await http("GET /api/tasks/shop/hosts?limit=1");
  const pace = { interval_ms: 3_600_000, set_by: "rate_limit", stopped_until: "" };
  expect(body.hosts).toEqual([{ host: "a.test:80", queued: 2, waiting: 0, leased: 0, answered: 1, pace }]);
  expect(body.total).toBe(2);
  const rest = await grpc("ListHosts", { name: "shop", cursor: body.next_cursor });
  expect(rest).toMatchObject({ hosts: [{ host: "b.test:80", answered: 1, pace: null }], next_cursor: "" });
  const { wait } = (await http("GET /api/tasks/shop/status")).body;
  expect(wait).toMatchObject({ reason: "rate_limit", host: "a.test:80", limit: 0 });
  expect(wait.seconds).toBeGreaterThan(3500);

  await submit({ seeds: ["http://a.test/{1..3}", "http://b.test/"], rate_limit: "10/1s" });
  await http("POST /api/tasks/shop/requests", { urls: ["http://b.test/2"] });
  const { hosts } = (await http("GET /api/tasks/shop/hosts")).body;
  expect(hosts.map(({ pace: now }) => `${now.set_by} ${now.interval_ms}`)).toEqual([
    "rate_limit 100",
    "operator_cap 500",
  ]);
  expect((await http("GET /api/tasks/shop/hosts?cursor=x")).status).toBe(400);
  expect((await http(`GET /api/tasks/shop/hosts?run_id=${(await store.runs.latest(SHOP)).id + 1}`)).status).toBe(404);
});
