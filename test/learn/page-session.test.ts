// The source of pages that learning and mending get on a server.
import { afterAll, expect, test } from "vitest";
import { createGuard } from "../../engine/net/guard.ts";
import { sessionStart } from "../../engine/preview/session-scope.ts";
import { parseTask } from "../../spider/task/parse.ts";
import { openScratch } from "../../storage/scratch.ts";
import { closeThreads, previewsFor } from "../api/previewing.ts";
import { json, linkedPages, page, redirect, startSite } from "../support/site.ts";

afterAll(closeThreads);

const LIMITS = { pages: 20, sizeBytes: 2 ** 20, timeMs: 20_000 };

async function inSession(site, settings, work, { limits = {}, named = [], signal, quota, ...options } = {}) {
  const task = parseTask({ name: "shop", seeds: [site.url()], rate_limit: "none", ...settings });
  const store = await openScratch();
  if (quota) await store.tenants.setQuota("default", quota);
  const plan = { ...(await sessionStart(task, { named, admitsApis: false })), limits: { ...LIMITS, ...limits } };
  const job = { store, tenant: "default", task, refetch: true, beforeSending: async () => {} };
  const asking = (session) =>
    work((path, more) => session.fetch({ url: new URL(path, site.url()).href, ...more }), session);
  return previewsFor(options)
    .session(job, plan, signal ?? new AbortController().signal, asking)
    .finally(() => store.close());
}

const shown = (answer) => answer.failure?.reason ?? Buffer.from(answer.page.body).toString();

test("pages share robots.txt and cookies, and the same request twice is one fetch", async () => {
  const site = await startSite({
    "/robots.txt": "User-agent: *\nDisallow: /private",
    "/": { headers: { "set-cookie": "visit=1" }, body: "home" },
    "/a": redirect("/c"),
    "/b": redirect("/c"),
    "/c": ({ headers }) => `c with ${headers.cookie}`,
    "/api": ({ body, headers }) => json([body, headers["x-page"]]),
  });
  await inSession(site, {}, async (fetch, session) => {
    expect((await Promise.all([fetch("/"), fetch("/#top")])).map(shown)).toEqual(["home", "home"]);
    const answers = await Promise.all(["/a", "/private", "/b", "/gone", "/c"].map((path) => fetch(path)));
    expect(answers.map(shown)).toEqual(["c with visit=1", "robots", "c with visit=1", "http_404", "c with visit=1"]);
    expect(answers[0].page.request.url).toBe(site.url("/c"));
    const payload = { method: "POST", body: "q", contentType: "text/plain" };
    for (const n of ["1", "2"])
      expect(shown(await fetch("/api", { payload, headers: { "X-Page": n } }))).toBe(`["q","${n}"]`);
    expect(session.remaining).toBe(12);
    expect([session.canRender, shown(await fetch("/", { fetcher: "chrome" }))]).toEqual([false, "no_chrome"]);
  });
  expect([site.hits("/robots.txt").length, site.hits("/").length, site.hits("/private").length]).toEqual([1, 1, 0]);
});

test("a named jar has its own cookies, also through a redirect", async () => {
  const site = await startSite(({ path, headers }) =>
    path.startsWith("/set/")
      ? { status: 302, headers: { "set-cookie": `id=${path.slice(5)}; path=/`, location: "/show" } }
      : (headers.cookie ?? "none"),
  );
  await inSession(site, {}, async (fetch) => {
    const asked = [["/set/shared"], ["/", "own"], ["/set/own", "own"], ["/"]];
    const seen = [];
    for (const [path, jar] of asked) seen.push(shown(await fetch(path, { jar })));
    expect(seen).toEqual(["id=shared", "none", "id=own", "id=shared"]);
  });
});

test("it logs in once, and another allowed host gets no credentials", async () => {
  const other = await startSite(({ headers }) => `token ${String(headers["x-token"])}`);
  const site = await startSite(({ path, headers }) =>
    path === "/login"
      ? { headers: { "set-cookie": "session=open" }, body: "in" }
      : `${headers.cookie} ${String(headers["x-token"])}`,
  );
  const login = { url: site.url("/login"), method: "POST", form: { user: "u" } };
  await inSession(site, { login, headers: { "X-Token": "t" }, allowed_domains: ["127.0.0.1"] }, async (fetch) => {
    for (const path of ["/a", "/b"]) expect(shown(await fetch(path))).toBe("session=open t");
    expect(shown(await fetch(other.url()))).toBe("token undefined");
  });
  expect(site.hits("/login")).toHaveLength(1);
});

test("it fetches nothing out of scope, and no link that acts on the site unless that was named", async () => {
  const other = await startSite({});
  const site = await startSite(({ path }) =>
    path === "/away"
      ? redirect(other.url())
      : '<a href="/x?id=7">Add to cart</a><a href="/y" data-confirm="Sure?">Go</a>',
  );
  const paths = ["/x?id=7", "/y", "/logout", "/post/7/delete", "/admin/1", other.url(), "/away", "/?k=${secret:key}"];
  const work = async (fetch) => {
    await fetch("/");
    expect((await Promise.all(paths.map((path) => fetch(path)))).map(shown)).toEqual(
      "action action logout action denied out_of_scope out_of_scope fetch_error".split(" "),
    );
    expect(shown(await fetch("/", { payload: { method: "DELETE", body: null, contentType: null } }))).toBe("action");
    await fetch("/word/delete");
  };
  await inSession(site, { deny_patterns: ["/admin/"] }, work, { named: [site.url("/word/delete")] });
  expect([site.paths(), other.log]).toEqual([["/", "/away", "/word/delete"], []]);
});

test("it fills in the login's token only in the site's own links", async () => {
  const token = "0a1b2c3d4e5f6a7b";
  const site = await startSite(({ path }) =>
    path === "/login" ? json({ access_token: token }) : page("home", [`/own?t=${token}`, "/relay/MASKEDLOGINTOKEN"]),
  );
  await inSession(site, { login: { url: site.url("/login"), json: { user: "u" } } }, async (fetch) => {
    await fetch("/");
    await fetch("/own?t=MASKEDLOGINTOKEN");
    expect(shown(await fetch("/relay/MASKEDLOGINTOKEN"))).toBe("forged_token");
  });
  expect(site.log.map(({ path }) => path).filter((path) => path.includes(token))).toEqual([`/own?t=${token}`]);
});

test("the address guard holds", async () => {
  const site = await startSite({ "/": "home" });
  const answer = await inSession(site, {}, (fetch) => fetch("/"), { guard: createGuard([]) });
  expect([shown(answer), site.log]).toEqual(["address_refused", []]);
});

test.each([{ pages: 2 }, { sizeBytes: 60 }])("past the limit %j, requests fail and are not sent", async (limits) => {
  const site = await startSite(() => "x".repeat(40));
  const work = async (fetch, session) => {
    for (const path of ["/1", "/2"]) await fetch(path);
    return [shown(await fetch("/3")), session.remaining];
  };
  expect(await inSession(site, {}, work, { limits })).toEqual(["max_pages", 0]);
  expect(site.paths()).toEqual(["/1", "/2"]);
});

test("a page that hangs fails when the time is up, and rejects when the caller goes", async () => {
  const gone = new AbortController();
  const site = await startSite(({ path }) => {
    if (path === "/leave") gone.abort(new Error("gone"));
    return path === "/robots.txt" ? undefined : new Promise(() => {});
  });
  expect(shown(await inSession(site, {}, (fetch) => fetch("/"), { limits: { timeMs: 200 } }))).toBe("max_pages");
  await expect(inSession(site, {}, (fetch) => fetch("/leave"), { signal: gone.signal })).rejects.toThrow("gone");
});

test("each page counts towards the tenant's quota, and a redirect does not", async () => {
  const site = await startSite(({ path }) => (path === "/" ? redirect("/p/0") : linkedPages(9)({ path })));
  const work = async (fetch) => {
    for (const path of ["/", "/p/1", "/p/2", "/p/3"]) await fetch(path);
  };
  await expect(inSession(site, {}, work, { quota: { pagesPerDay: 3 } })).rejects.toThrow(/too long/);
  expect(site.paths()).toEqual(["/", "/p/0", "/p/1", "/p/2"]);
});

test("a block page is a failure, and a refresh a redirect", async () => {
  const site = await startSite({
    "/": page("Keep out"),
    "/old": '<meta http-equiv="refresh" content="0; url=/new">',
    "/new": "new",
  });
  await inSession(site, { blocked_when: { text: "Keep out" } }, async (fetch) => {
    expect([shown(await fetch("/old")), shown(await fetch("/"))]).toEqual(["new", "blocked"]);
  });
});
