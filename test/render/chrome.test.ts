import { expect, test } from "vitest";
import { project, titleTask } from "../crawl/project.ts";
import { cli, until } from "../support/cli.ts";
import { startSite } from "../support/site.ts";
import {
  descendantsOf,
  endlessList,
  isAlive,
  MEMBER_RULES,
  members,
  numbered,
  SHOP_RULES,
  scriptShop,
} from "./sites.ts";

/** Runs the task, kills the browser that it has started once `due` holds, and expects it to succeed all the same. */
async function crawlAndKillChrome(folder, due) {
  const running = folder.start();
  await until(due, { timeoutMs: 40_000 });
  const [browser] = descendantsOf(running.child.pid);
  process.kill(browser, "SIGKILL");
  const { code, stderr } = await running.ended;
  expect(code, stderr).toBe(0);
  expect(await folder.ask("status", "site")).toMatchObject({ pages_failed: 0 });
}

test("a script-built shop gives every item once although Chrome is killed, and auto gives the same", {
  timeout: 120_000,
}, async () => {
  const site = await startSite(scriptShop(12));
  const folder = project(titleTask(site.url(), { fetcher: "chrome", rules: SHOP_RULES, host_concurrency: 4 }));
  await crawlAndKillChrome(folder, () => site.hits("/api/3").length);
  const expected = [...numbered("Note", 12), ...numbered("Product", 12)];
  expect(folder.titles()).toEqual(expected);

  site.log.length = 0;
  folder.rewrite(titleTask(site.url(), { fetcher: "auto", rules: SHOP_RULES, host_concurrency: 1 }));
  await folder.crawl();
  expect(folder.titles()).toEqual(expected);
  const rendered = (prefix) =>
    site.log.filter(({ path, headers }) => path.startsWith(prefix) && headers["sec-fetch-dest"]).length;
  expect([rendered("/note/"), rendered("/product/")]).toEqual([0, 12]);
  // It learns: most products go straight to Chrome.
  expect(site.paths().filter((path) => path.startsWith("/product/")).length).toBeLessThanOrEqual(12 + 5);
  expect((await folder.command("why", "site", site.url("/product/0"))).stdout).toContain(
    "chrome (auto: by HTTP the rule found nothing",
  );
  expect((await folder.command("why", "site", site.url("/note/0"))).stdout).toContain("fetched with http");
});

test("an infinite scroll gives every row once although Chrome is killed", { timeout: 120_000 }, async () => {
  const site = await startSite(endlessList(45));
  const rules = {
    list: { each: ".row", fields: { title: "./text()" }, chrome: { actions: [{ scroll: true, repeat: true }] } },
  };
  const folder = project(titleTask(site.url(), { fetcher: "chrome", timeout: "60s", rules }));
  await crawlAndKillChrome(folder, () => site.hits("/rows/20").length);
  expect(folder.titles()).toEqual(numbered("Row", 45));
});

test("a login by actions serves both fetchers, is repeated when the session ends, and outlives Chrome", {
  timeout: 120_000,
}, async () => {
  const { handler, logins } = members(14, 9);
  const site = await startSite(handler);
  const actions = [{ input: ["[name=user]", "ada"] }, { input: ["[name=password]", "s3cret"] }, { click: "button" }];
  const settings = {
    login: { url: site.url("/login"), actions },
    url_fetchers: [{ pattern: "[02468]$", fetcher: "chrome" }],
  };
  const folder = project(titleTask(site.url(), { ...settings, rules: MEMBER_RULES, host_concurrency: 2 }));
  await crawlAndKillChrome(folder, () => site.hits("/m/4").length);
  expect(folder.titles()).toEqual(numbered("Member", 14));
  expect(logins()).toBeGreaterThanOrEqual(2);
});

test("no Chrome process outlives a crawler that is killed", async () => {
  const site = await startSite(scriptShop(200));
  const running = project(titleTask(site.url(), { fetcher: "chrome", rules: SHOP_RULES })).start();
  await until(() => site.hits("/api/1").length, { timeoutMs: 40_000 });
  const processes = descendantsOf(running.child.pid);
  expect(processes.length).toBeGreaterThan(2);
  running.child.kill("SIGKILL");
  expect(await until(() => !processes.some(isAlive), { timeoutMs: 5000 })).toBe(true);
});

test("with no Chrome, a task that needs it is refused, and auto does what HTTP can", async () => {
  const site = await startSite(scriptShop(1));
  const seeds = [site.url("/note/0"), site.url("/product/0")];
  const folder = project(titleTask(seeds, { fetcher: "chrome", rules: SHOP_RULES }), {
    "c.toml": '[chrome]\npath = "./nowhere"',
  });
  const run = () => cli(["run", "task.json", "--config", "c.toml", "--out", "out.jsonl"], { cwd: folder.path() });
  expect(await run()).toMatchObject({ code: 2, stderr: expect.stringMatching(/needs Chrome.*chromium/is) });
  expect(site.log).toEqual([]);
  folder.rewrite(titleTask(seeds, { fetcher: "auto", rules: SHOP_RULES }));
  expect(await run()).toMatchObject({ code: 0, stderr: expect.stringContaining("no_chrome 1") });
  expect(folder.titles()).toEqual(["Note 0"]);
});
