import { expect, test } from "vitest";
import { lead, SHOP, shop } from "./master.ts";
import { startShared, storedText } from "./members.ts";

test("another tenant's names, runs and request ids answer as they did before they existed", async () => {
  const { acme, member } = await startShared();
  const rival = await member("rival");
  await acme("POST /api/tasks?start=false", shop());
  const answers = async () => {
    const replies = await Promise.all([
      acme("POST /api/check", shop({ name: "theirs" })),
      acme("POST /api/check", shop({ extends: "base" })),
      acme("POST /api/tasks", shop({ extends: "base" })),
      acme("POST /api/tasks", shop({ extends: "base@1" })),
      acme("POST /api/tasks", shop({ extends: "theirs" })),
      acme("POST /api/tasks", shop({ item_pipeline: "clean" })),
      acme("POST /api/tasks", shop({ cookie: "${secret:jar}" })),
      acme("POST /api/tasks", shop({ seeds_file: "upload:list" })),
      ...["status", "events", "requests", "items", "export", "blobs/files/a"].map((part) =>
        acme(`GET /api/tasks/shop/${part}?run_id=1`),
      ),
    ]);
    return replies.map(({ status, text }) => [status, text]);
  };
  const before = await answers();
  await rival("PUT /api/templates/base", { max_pages: 1 });
  await rival("PUT /api/scripts/clean", "return 1");
  await rival("PUT /api/secrets/jar", { value: "a=1" });
  await rival("PUT /api/seeds/list/0", { urls: ["http://shop.test/"] });
  expect((await rival("POST /api/tasks?request_id=one", shop())).body.run.run_id).toBe(1);
  await rival("POST /api/tasks", shop({ name: "theirs" }));
  expect(await answers()).toEqual(before);
  expect(before.map(([status]) => status)).toEqual([
    200, 200, 400, 400, 400, 400, 400, 400, 404, 404, 404, 404, 404, 404,
  ]);
  expect((await acme("POST /api/tasks?request_id=one", shop())).body.run.run_id).toBe(3);
});

test("a tenant sees the workers of its group, and only its own tasks on them", async () => {
  const { acme, root, member, store, cluster } = await startShared();
  const rival = await member("rival");
  const term = await lead(cluster);
  const resources = [];
  for (const [call, task] of [
    [acme, "ours"],
    [rival, "theirs"],
  ])
    resources.push({
      runId: (await call("POST /api/tasks", shop({ name: task }))).body.run.run_id,
      task,
      createdAt: 0,
    });
  await term.assign(new Map([["w1", resources]]));
  await store.tenants.setQuota("rival", { workerLabels: { zone: "us" } });
  const tasksOf = async (call) => (await call("GET /api/cluster")).body.workers.map(({ tasks }) => tasks);
  expect(await Promise.all([acme, rival, root].map(tasksOf))).toEqual([[["ours"]], [], [["ours", "theirs"]]]);
});

test("no setting reaches the server's files, display or environment", async () => {
  const { acme, store, data } = await startShared();
  const file = `${data}/spinneret.db`;
  for (const [settings, message] of [
    [{ seeds_file: file }, /^seeds_file: the server reads no files/],
    [{ seeds_file: "upload:../x" }, /^seeds_file: the server reads no files/],
    [{ overrides: { SeedsFile: file } }, /^seeds_file: the server reads no files/],
    [{ seeds: `file://${file}` }, /^seeds.*begins with http/],
    [{ sitemaps: `file://${file}` }, /^sitemaps.*begins with http/],
    [{ login: { url: `file://${file}`, form: {} } }, /^login\.url/],
    [{ proxy: { provider_url: `file://${file}` } }, /^proxy\.provider_url/],
    [{ proxy: "unix:///socket" }, /^proxy/],
    [{ challenge_url: `file://${file}` }, /^challenge_url/],
    [{ webhook_url: `file://${file}` }, /^webhook_url/],
    [{ extends: file }, /^extends: there is no saved/],
    [{ template_id: "package.json" }, /^extends: there is no saved/],
    [{ output: { path: file } }, /^output\.path/],
    [{ output_path: file }, /^output\.path/],
    [{ storage: { type: "local", path: file } }, /^output\.path/],
    [{ storage: { type: "database", path: file } }, /^storage\.path: must be a mysql/],
    [{ sinks: { type: "custom" } }, /^sinks: a custom sink is code/],
    [{ sinks: { type: "webhook", url: `file://${file}` } }, /^sinks\.url/],
    [{ sinks: { type: "file", path: file } }, /sinks/],
    [{ rules: { page: { coded: true } } }, /^rules\.page: a rule written in code/],
    [{ rules: { page: { script: "biome.json" } } }, /^rules\.page\.script: there is no script/],
    [{ hooks: { pre_request: "biome.json" } }, /^hooks\.pre_request: there is no script/],
    [{ item_pipeline: "biome.json" }, /^item_pipeline\[0\]: there is no script/],
    [{ chrome: { args: ["--user-data-dir=x"] } }, /^chrome\.args: unknown key/],
    [{ chrome: { screenshot: { path: file } } }, /^chrome\.screenshot\.path: unknown key/],
    [{ chrome: { actions: { upload: ["input", file] } } }, /upload: unknown key/],
    [{ chrome: { headless: false } }, /^chrome\.headless/],
    [{ rules: { page: { chrome: { headless: false } } } }, /^chrome\.headless/],
  ])
    expect((await acme("POST /api/tasks", shop(settings))).body.message, JSON.stringify(settings)).toMatch(message);
  expect((await acme("GET /api/tasks")).body.tasks).toEqual([]);

  await acme("PUT /api/templates/base", { headers: { "X-Home": "${HOME}" } });
  const { run } = (await acme("POST /api/tasks", shop({ extends: "base", user_agent: "${HOME}" }))).body;
  expect(await store.runs.definition(run.run_id)).toMatchObject({
    headers: { "X-Home": "${HOME}" },
    user_agent: "${HOME}",
  });
});

test("the operator's proxy reaches a run, but no version, reply or service of the tenant", async () => {
  const lent = ["http://lender:hush@proxy.test:1"];
  const { acme, store, data } = await startShared({ taskDefaults: { proxy: lent } });
  const submit = async (name, settings, query = "") =>
    (await acme(`POST /api/tasks${query}`, shop({ name, ...settings }))).body;
  await submit("saved", {}, "?start=false");
  expect(storedText(data)).not.toContain("proxy.test");
  const proxyOf = async ({ run_id }) => (await store.runs.definition(run_id)).proxy;
  expect(await proxyOf((await acme("POST /api/tasks/saved/start")).body)).toEqual({ list: lent });
  expect(await submit("saved", {})).toMatchObject({ started: false, deferred: [] });
  expect((await acme("GET /api/tasks/saved")).text).not.toMatch(/lender|proxy\.test/);
  expect(await proxyOf((await submit("a", { proxy_strategy: "on_failure" })).run)).toMatchObject({
    list: lent,
    strategy: "on_failure",
  });

  const challenge_url = "http://solver.test/";
  expect((await submit("b", { extends: "saved", challenge_url })).message).toMatch(/^challenge_url:/);
  for (const [name, proxy] of Object.entries({ c: [], d: { provider_url: "http://mine.test/" } }))
    expect(await proxyOf((await submit(name, { challenge_url, proxy })).run)).toEqual(proxy);
});

test("only the cluster's administrator builds on a trusted task or changes its run", async () => {
  const { root, member, store } = await startShared();
  const admin = await member("default");
  await store.tasks.save(SHOP, shop({ cookie: "a=hush" }), { trusted: true });
  const { run_id: id } = (await admin("POST /api/tasks/shop/start")).body;
  const attempts = async (call, parent = "shop") => [
    (await call("POST /api/tasks?start=false", { name: "child", extends: parent })).status,
    (await call("PUT /api/templates/child", { extends: parent })).status,
    (await call("POST /api/tasks/shop/requests", { urls: ["http://elsewhere.test/"] })).status,
  ];
  expect([await attempts(admin), await attempts(root)]).toEqual([
    [403, 403, 403],
    [200, 200, 200],
  ]);
  expect((await admin("POST /api/tasks", { name: "x", extends: "child" })).status).toBe(403);

  const slower = shop({ cookie: "a=mine", rate_limit: "1/1s" });
  expect((await admin("POST /api/tasks", slower)).body).toMatchObject({
    applied: [],
    deferred: ["rate_limit", "cookie"],
  });
  expect((await store.runs.definition(id)).rate_limit).toBe("none");
  expect(await attempts(admin, "shop@1")).toEqual([403, 403, 403]);
  expect((await root("POST /api/tasks", slower)).body.applied).toEqual(["rate_limit"]);

  await admin("POST /api/tasks/shop/cancel");
  await admin("POST /api/tasks/shop/rollback", { version: 1, start: true });
  expect(await store.runs.latest(SHOP)).toMatchObject({ version: 3, trusted: false });
  expect(await attempts(admin)).toEqual([403, 403, 403]);
  const trustAfter = async (version) => {
    await root("POST /api/tasks/shop/rollback", { version });
    return (await store.tasks.get(SHOP)).trusted;
  };
  expect([await trustAfter(1), await trustAfter(2)]).toEqual([true, false]);
});

test("a rollback that loses its trust cannot keep the operator's seed file", async () => {
  const { member, store } = await startShared();
  await store.tasks.save(SHOP, shop({ seeds_file: "/operator/urls.txt" }), { trusted: true });
  const { body } = await (await member("default"))("POST /api/tasks/shop/rollback", { version: 1 });
  expect(body.message).toMatch(/^seeds_file: the server reads no files/);
});
