import { expect, test } from "vitest";
import { SHOP, shop, startMaster } from "./master.ts";

const TOML = 'Name = "书 #1?"\nseeds = ["http://shop.test/${HOME}"]\nMaxDepth = 2\n[rules.page.fields]\ntitle = "h1"';

test("TOML is saved over the operator's defaults, unexpanded, and started", async () => {
  const { http, seen } = await startMaster({ taskDefaults: { timeout: "5s", max_depth: 9 } });
  const { body } = await http("POST /api/tasks", TOML, { "content-type": "application/toml" });
  expect(body).toMatchObject({ name: "书 #1?", version: 1, started: true, run: { status: "PENDING", items: 0 } });
  const { definition } = (await http(`GET /api/tasks/${encodeURIComponent("书 #1?")}`)).body;
  expect(definition).toMatchObject({ timeout: "5s", max_depth: 2, seeds: ["http://shop.test/${HOME}"] });
  expect(seen.changes).toBe(1);
});

test.each([
  [{ max_dept: 1 }, /max_dept.*max_depth/],
  [{ name: undefined }, /^name:/],
  [{ seeds: undefined }, /^seeds:/],
  [{ seeds_file: "urls.txt" }, /^seeds_file: the server reads no files/],
  [{ seeds_file: "upload:absent" }, /^seeds_file: no list "absent"/],
  [{ extends: "base.toml" }, /^extends: there is no saved template or task/],
  [{ item_pipeline: ["return ("] }, /^item_pipeline\[0\]: line 1: SyntaxError/],
  [{ output: { path: "out.csv" } }, /^output\.path:/],
  [{ cookie: "${secret:jar}" }, /cookie: the secret jar /],
  [{ cookie: "***" }, /^cookie:/],
])("%j is refused by name, and nothing is saved", async (settings, message) => {
  const { submit, http } = await startMaster();
  expect(await submit(settings)).toMatchObject({
    status: 400,
    body: { code: 3, message: expect.stringMatching(message) },
  });
  expect((await http("GET /api/tasks")).body).toEqual({ tasks: [], next_cursor: "" });
});

test("a task extends a saved one, and takes its seeds from an upload", async () => {
  const { submit, http, store } = await startMaster();
  expect((await submit({ name: "base", max_pages: 7 }, "?start=false")).body).toMatchObject({
    started: false,
    run: null,
  });
  expect((await http("PUT /api/seeds/big/0", { urls: ["nonsense"] })).body.message).toMatch(/^urls\[0\]/);
  expect((await http("PUT /api/seeds/big/0", { urls: ["http://shop.test/a"] })).body).toEqual({ stored: 1 });
  expect((await http("POST /api/tasks", { extends: "base" })).status).toBe(400);
  await http("POST /api/tasks", { name: "shop", extends: "base", seeds_file: "upload:big" });
  expect((await store.tasks.get(SHOP)).definition).toMatchObject({ max_pages: 7, seeds_file: "upload:big" });
});

test("a running task takes new politeness at once and the rest later", async () => {
  const { submit, store } = await startMaster();
  const { run } = (await submit()).body;
  const { body } = await submit({ rate_limit: "2/1s", max_depth: 3 });
  expect(body).toMatchObject({
    version: 2,
    started: false,
    run: { run_id: run.run_id },
    applied: ["rate_limit"],
    deferred: ["max_depth"],
  });
  expect(await store.runs.definition(run.run_id)).toEqual(shop({ rate_limit: "2/1s" }));
});

test("a repeat with the same id starts no second run, over either protocol", async () => {
  const { http, grpc, submit } = await startMaster();
  await submit({}, "?start=false");
  const start = () => http("POST /api/tasks/shop/start", "", { "idempotency-key": "one" });
  const [first, twin] = await Promise.all([start(), start()]);
  await http("POST /api/tasks/shop/cancel");
  expect([twin.body, (await start()).body]).toEqual([first.body, first.body]);
  expect(await grpc("StartTask", { name: "shop", request_id: "one" })).toEqual(first.body);
  expect((await http("GET /api/tasks/shop/runs")).body.runs).toHaveLength(1);
  expect((await http("POST /api/tasks/shop/pause", { request_id: "one" })).body.message).toMatch(/another request/);
});

test("a run is paused, resumed and cancelled, and then its task can be deleted", async () => {
  const { http, submit } = await startMaster();
  await submit();
  const change = (what) => http(`POST /api/tasks/shop/${what}`, "", { "content-type": "application/json" });
  expect((await http("DELETE /api/tasks/shop")).status).toBe(409);
  for (const [what, status] of Object.entries({ pause: "PAUSED", resume: "PENDING", cancel: "CANCELLED" }))
    expect((await change(what)).body.status).toBe(status);
  expect(await change("pause")).toMatchObject({ status: 409, body: { status: "FAILED_PRECONDITION" } });
  const { events } = (await http("GET /api/tasks/shop/events")).body;
  expect(events.map(({ status }) => status)).toEqual(["PENDING", "PAUSED", "PENDING", "CANCELLING", "CANCELLED"]);
  expect((await http("DELETE /api/tasks/shop")).body).toEqual({});
  expect((await http("GET /api/tasks/shop/status")).status).toBe(404);
});

test("requests are added as URLs or seed tables, all or none", async () => {
  const { http, submit } = await startMaster();
  await submit();
  const add = async (body) => (await http("POST /api/tasks/shop/requests", body)).body;
  const urls = ["http://shop.test/{1..2}"];
  expect((await add({ urls, rule: "othr" })).message).toMatch(/^rule:.*"other"/);
  expect((await add({ urls, seeds: [{ url: urls[0], rule: "othr" }] })).message).toMatch(/^seeds\[0\]/);
  expect((await add({ urls: [...urls, "/3"], seeds: urls })).message).toMatch(/^urls\[1\]/);
  const good = { urls, rule: "other", seeds: [{ url: "http://shop.test/s", method: "POST", json: {}, rule: "page" }] };
  expect([await add(good), await add(good)]).toEqual([{ added: 3 }, { added: 0 }]);
  const { requests } = (await http("GET /api/tasks/shop/requests")).body;
  expect(requests.map(({ method, rule }) => `${method} ${rule}`).sort()).toEqual([
    "GET other",
    "GET other",
    "POST page",
  ]);
});

test("a task is shown without its credentials", async () => {
  const { http, submit } = await startMaster();
  await submit({
    cookie: "a=hush",
    headers: { "X-Api-Key": "hush", Accept: "text/html" },
    seeds: ["http://me:hush@shop.test/", "http://hush@shop.test/"],
  });
  const { text, body } = await http("GET /api/tasks/shop");
  expect(text).not.toContain("hush");
  expect(body.definition).toMatchObject({
    cookie: "***",
    headers: { Accept: "text/html" },
    seeds: ["http://me:***@shop.test/", "http://***@shop.test/"],
  });
});
