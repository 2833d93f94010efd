import { existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { startMicrosocks, startTinyproxy } from "../../scripts/servers/proxies.mjs";
import { project, RUN, titleTask } from "../crawl/project.ts";
import { until } from "../support/cli.ts";
import { json, linkedPages, linkedTitles, page, startSite } from "../support/site.ts";
import { MEMBER_RULES, members, numbered } from "./sites.ts";

const loginTask = (site, password) =>
  titleTask(site.url(), { login: { url: site.url("/login"), form: { user: "ada", password } }, rules: MEMBER_RULES });

test("a form is filled in with its token, again whenever the session ends, and the logout link is left alone", async () => {
  const { handler, logins } = members(40, 15);
  const site = await startSite(handler);
  const folder = project(loginTask(site, "s3cret"));
  expect(await folder.crawl()).toMatchObject({ pages_failed: 0, skipped: { logout: 1 } });
  expect([folder.titles(), logins()]).toEqual([numbered("Member", 40), 3]);
});

test("a wrong password is tried once and fails the run by name; with the right one, retry goes on", async () => {
  const site = await startSite(members(2, 99).handler);
  const folder = project(loginTask(site, "guess"));
  expect(await folder.command(...RUN)).toMatchObject({ code: 1, stderr: expect.stringContaining("login_failed") });
  expect([site.hits("/session").length, site.hits("/")]).toEqual([1, []]);
  await folder.command("retry", "site");
  folder.rewrite(loginTask(site, "s3cret"));
  expect(await folder.crawl()).toMatchObject({ run_id: 1, items: 2 });
});

test("a block page is no item, slows the host and is a dead letter; a challenge service can clear it", async () => {
  const pages = linkedPages(9);
  const site = await startSite((hit) =>
    hit.path === "/p/1" && hit.headers.cookie !== "pass=1" ? `${page("Halt")}<div id="wall"></div>` : pages(hit),
  );
  const settings = { blocked_when: "#wall", host_concurrency: 1, retry: { max_attempts: 1 } };
  const folder = project(titleTask(site.url("/p/0"), settings));
  expect(await folder.crawl()).toMatchObject({ items: 8, failed: { blocked: 1 } });
  const after = site.pages().slice(2);
  expect(after.at(-1).at - after[0].at).toBeGreaterThan(20 * (after.length - 1));

  const service = await startSite(() => json({ cookies: [{ name: "pass", value: "1" }] }));
  folder.rewrite(titleTask(site.url("/p/0"), { ...settings, challenge_url: service.url("/solve") }));
  await folder.crawl();
  expect(folder.titles()).toEqual(linkedTitles(9));
  expect(service.log.map(({ body }) => JSON.parse(body))).toMatchObject([
    { url: site.url("/p/1"), body: expect.stringContaining("wall") },
  ]);
});

test("a wrong password fails a login by actions too", async () => {
  const site = await startSite(members(2, 99).handler);
  const actions = [{ input: ["[name=password]", "guess"] }, { click: "button" }];
  const folder = project(titleTask(site.url(), { login: { url: site.url("/login"), actions }, rules: MEMBER_RULES }));
  expect(await folder.command(...RUN)).toMatchObject({ code: 1, stderr: expect.stringContaining("login form again") });
  expect(site.hits("/session")).toHaveLength(1);
});

test("a block page is not kept as a file, and auto tries Chrome on one that lets browsers through", async () => {
  const wall = `${page("Halt")}<div id="wall"></div>`;
  const site = await startSite({
    "/": ({ headers }) =>
      headers.cookie
        ? page("Shop", ["/manual.pdf"])
        : { status: 403, body: `${wall}<script>document.cookie = "ok=1"; location.reload()</script>` },
    "/manual.pdf": wall,
  });
  const rules = { page: { fields: { title: "h1", manual: { selector: "a", type: "file" } } } };
  const folder = project(
    titleTask(site.url(), { fetcher: "auto", blocked_when: "#wall", retry: { max_attempts: 1 }, rules }),
  );
  expect(await folder.crawl()).toMatchObject({ items: 1, failed: { blocked: 1 } });
  expect([folder.titles(), existsSync(folder.path(".spinneret/blobs"))]).toEqual([["Shop"], false]);
});

test.each(["http", "chrome"])(
  "by %s, a run waits while all its proxies are down, and never goes direct",
  { timeout: 90_000 },
  async (fetcher) => {
    const credentials = { user: "me", password: "s3cret" };
    const proxies = await Promise.all([startTinyproxy(credentials), startMicrosocks(credentials)]);
    onTestFinished(() => Promise.all(proxies.map((proxy) => proxy.stop())).then(() => {}));
    await Promise.all(proxies.map((proxy) => proxy.kill()));
    const site = await startSite(linkedPages(6));
    const folder = project(
      titleTask(site.url("/p/0"), { fetcher, proxy: proxies.map(({ url }) => url), retry: { max_attempts: 1 } }),
    );
    const running = folder.start();
    await until(async () => (await folder.command("status", "site")).stdout.includes("a proxy, as all are down"));
    expect(site.log).toEqual([]);

    await Promise.all(proxies.map((proxy) => proxy.start()));
    const { code, stderr } = await running.ended;
    expect([code, folder.titles()], stderr).toEqual([0, linkedTitles(6)]);
    expect(stderr).not.toContain("s3cret");
    expect(proxies.map((proxy) => proxy.log()).join()).toContain(new URL(site.origin).port);
  },
);
