import { expect, onTestFinished, test } from "vitest";
import { createGuard } from "../../engine/guard.ts";
import { createHttpFetcher } from "../../engine/http/fetcher.ts";
import { SILENT } from "../../engine/log.ts";
import { signatureOf } from "../../engine/notify/webhook.ts";
import { notify } from "../../master/leader/notifier.ts";
import { openSqlite } from "../../storage/sql/sqlite.ts";
import { openStore } from "../../storage/store.ts";
import { until } from "../support/cli.ts";
import { page, redirect, startSite } from "../support/site.ts";
import { crawlWith, ref, vault } from "./support.ts";

const SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw";

async function cluster() {
  const store = await openStore(await openSqlite(":memory:"));
  const fetcher = createHttpFetcher();
  const terms = [];
  onTestFinished(async () => {
    for (const term of terms) term.abort();
    await fetcher.close();
    await store.close();
  });
  let count = 0;
  return {
    store,
    end: async (settings, { change = "fail", trusted = false } = {}) => {
      const task = { tenant: "default", name: `<!channel> ${++count}` };
      await store.tasks.save(task, { seeds: "http://site.test/", rules: { page: {} }, ...settings }, { trusted });
      return (await store.runs.change((await store.runs.start(task, { local: false })).run.id, change)).id;
    },
    lead: (allow) => {
      terms.push(new AbortController());
      void notify(
        store,
        { fetcher, vault, guard: createGuard(allow), pausesMs: [1, 1], log: SILENT },
        terms.at(-1).signal,
      );
      return terms.at(-1);
    },
    outcome: (runId) => until(async () => (await store.runs.events(runId, { after: 2, limit: 9 }))[0]?.note),
  };
}

test("the signature is that of the specification's reference libraries", () => {
  expect(signatureOf(SECRET, "msg_p5jXN8AQM9LWM0D4loKWxJek", "1614265330", '{"test": 2432232314}')).toBe(
    "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
  );
});

test("a local run posts a signed report to a URL that is a secret", async () => {
  const site = await startSite(() => page("One"));
  const settings = {
    seeds: site.url(),
    rules: { page: { fields: { title: "h1" } } },
    webhook_url: ref("URL"),
    webhook_secret: ref("KEY"),
  };
  const { events } = await crawlWith({ URL: site.url("/hook"), KEY: SECRET }, settings);
  const [{ headers, body }] = site.hits("/hook");
  const report = { id: headers["webhook-id"], tenant: "default", task: "site", run_id: 1, status: "SUCCEEDED" };
  expect(JSON.parse(body)).toMatchObject({
    ...report,
    counts: { pages_done: 1, items: 1 },
    text: expect.stringContaining("succeeded"),
  });
  expect(headers["webhook-signature"]).toBe(signatureOf(SECRET, report.id, headers["webhook-timestamp"], body));
  expect(events.at(-1)).toMatchObject({ status: "SUCCEEDED", note: "webhook delivered: it answered 200" });
});

test("a guarded task's webhook reaches no loopback listener, by IP or by name, unless that is allowed", async () => {
  const site = await startSite(() => "ok");
  const urls = [site.url("/ip"), site.url("/name").replace("127.0.0.1", "localhost")];
  const { end, lead, outcome } = await cluster();
  const own = await end({ webhook_url: site.url("/own") }, { trusted: true });
  const refused = [await end({ webhook_url: urls[0] }), await end({ webhook_url: urls[1] })];
  const term = lead([]);
  for (const id of refused) expect(await outcome(id)).toMatch(/^webhook failed: /);
  await outcome(own);
  expect(site.paths()).toEqual(["/own"]);
  term.abort();
  const allowed = [await end({ webhook_url: urls[0] }), await end({ webhook_url: urls[1] })];
  lead(["127.0.0.1", "::1"]);
  for (const id of allowed) expect(await outcome(id)).toMatch(/^webhook delivered/);
  expect(site.paths().sort()).toEqual(["/ip", "/name", "/own"]);
});

test("retries are bounded, redirects are not followed, and only the ends that were asked for are told", async () => {
  const site = await startSite({ "/down": { status: 503 }, "/moved": redirect("/there", 307), "/ok": "ok" });
  const { end, lead, outcome, store } = await cluster();
  const runs = [
    await end({ webhook_url: site.url("/down") }),
    await end({ webhook_url: site.url("/moved") }),
    await end({ webhook_url: ref("GONE") }),
    await end({ webhook_url: site.url("/ok"), notify_on: "cancelled" }, { change: "abandon" }),
  ];
  await end({ webhook_url: site.url("/unasked"), notify_on: "completed" });
  lead(["127.0.0.1"]);
  expect(await Promise.all(runs.map(outcome))).toEqual([
    "webhook failed after 3 attempts: it answered 503",
    "webhook failed: it answered 307",
    "not notified: webhook_url: the secret GONE has not been saved",
    "webhook delivered: it answered 200",
  ]);
  expect(site.paths().sort()).toEqual(["/down", "/down", "/down", "/moved", "/ok"]);
  expect(JSON.parse(site.hits("/ok")[0].body).text).toContain("&lt;!channel&gt;");
  expect(await store.notices.open({ local: false })).toEqual([]);
});

test("what one leader leaves unanswered, the next sends again under the same id", async () => {
  const site = await startSite(() => (site.log.length > 1 ? "ok" : new Promise(() => {})));
  const { end, lead, outcome } = await cluster();
  const id = await end({ webhook_url: site.url() });
  const first = lead(["127.0.0.1"]);
  await until(() => site.log[0]?.body);
  first.abort();
  lead(["127.0.0.1"]);
  expect(await outcome(id)).toMatch(/^webhook delivered/);
  expect(site.log.map(({ body }) => body)).toEqual([site.log[0].body, site.log[0].body]);
});
