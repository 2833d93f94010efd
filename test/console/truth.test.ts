// The console says only what is so, and a slip of the hand loses nothing.
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { until } from "../support/cli.ts";
import { startSite } from "../support/site.ts";
import { barriersOn, openConsole, startServe } from "./support.ts";

const CONFIG = `[egress]\nallow = ["127.0.0.0/8"]\n[auth]\nsecret_key = "${"ab".repeat(32)}"\n`;
const AT_1280 = { viewport: { width: 1280, height: 720 } };
const button = (page, name) => page.getByRole("button", { name, exact: true });
const see = (page, text) => page.getByText(text).first().waitFor();
const go = (page, place) => page.evaluate((hash) => (location.hash = hash), place);

/** Two clicks on one spot, with time between them for the first to have its effect. */
async function slowDoubleClick(page, target, between) {
  await target.click();
  await between();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
}

function postsOf(page) {
  const posts = [];
  page.on("request", (request) => request.method() === "POST" && posts.push(request.url().split("/").at(-1)));
  return posts;
}

/** The titles and badges whose text does not fit. */
function cutOff(page) {
  return page
    .locator("th, .mantine-Badge-label, td:has(.mantine-Badge-root)")
    .evaluateAll((all) => all.filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.textContent));
}

test("a run's page tells the truth, through double clicks, a changed task and a failing server", async () => {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const site = await startSite({
    "/": '<h1>Home</h1><a href="/old">a</a><a href="/busy">b</a><a href="/slow">c</a>',
    "/old": { status: 302, headers: { location: "/new" } },
    "/new": { status: 500 },
    "/busy": { status: 500 },
    "/slow": () => held,
  });
  const { url, call } = await startServe();
  const rules = { page: { fields: { title: "h1" }, follow: [{ selector: "a" }] } };
  const common = {
    seeds: [site.url()],
    rate_limit: "none",
    respect_robots_txt: false,
    checks: { max_failed: false },
    rules,
  };
  await call("POST /api/tasks", { ...common, name: "patient", retry: { max_attempts: 3, backoff: "10m" } });
  const page = await openConsole(url, "/task/summary?name=patient", AT_1280);
  const posts = postsOf(page);

  await see(page, "Pages so far: 1. The total is not known yet.");
  expect(await page.getByRole("progressbar", { name: "Progress" }).count()).toBe(0);
  await slowDoubleClick(page, button(page, "Pause"), () =>
    button(page, "Resume").and(page.locator("[aria-disabled=false]")).waitFor(),
  );
  release("<h1>Slow</h1>");
  await button(page, "Resume").click();
  await button(page, "Pause").waitFor();
  await page.getByRole("link", { name: "To do 2" }).click();
  await page.getByRole("row", { name: /\/old.*To be retried/ }).waitFor();
  expect(posts).toEqual(["pause", "resume"]);
  expect(await cutOff(page)).toEqual([]);
  await page.getByLabel("URL to look up").fill(site.url("/new"));
  await page.keyboard.press("Enter");
  await see(page, "This request was redirected to that URL");
  expect(await page.getByRole("region", { name: "What became of it" }).innerText()).toMatch(/\/old[^]*http_500/);
  await call("POST /api/tasks/patient/cancel");

  const hasty = { ...common, name: "hasty", retry: { max_attempts: 1 } };
  await call("POST /api/tasks", hasty);
  await call("POST /api/tasks?start=false", {
    ...hasty,
    cron: "0 0 1 1 *",
    rules: { page: { fields: { head: "h1" } } },
  });
  await go(page, "/task/failures?name=hasty&run=2");
  await see(page, "Succeeded");
  await see(page, "A retry uses the rules of version 1");
  expect(await barriersOn(page)).toEqual([]);
  await slowDoubleClick(page, button(page, "Retry all with version 1"), () => see(page, "Queued again: 2"));
  await until(() => site.hits("/busy").length === 3);
  await button(page, "Start").click();
  await button(page, "Run #3").waitFor();
  expect(posts.slice(2)).toEqual(["retry", "start"]);

  await see(page, "This task's schedule is off");
  await button(page, "Start the schedule").click();
  await page.getByText("This task's schedule is off").waitFor({ state: "hidden" });
  await page.getByRole("tab", { name: "Definition" }).click();
  await page.getByLabel("The task's definition").press("Control+a");
  await page.keyboard.insertText(JSON.stringify({ ...hasty, name: "renamed", cron: "0 0 1 1 *" }));
  await button(page, "Save and run").click();
  await see(page, "this does not rename hasty");
  expect((await call("GET /api/tasks/renamed")).status).toBe(404);
  await button(page, "Save as another task").click();
  await page.waitForURL(/name=renamed/);
  const { tasks } = (await call("GET /api/tasks")).body;
  expect(tasks.map(({ schedule }) => schedule?.state)).toEqual(["STOPPED", undefined, "ON"]);
  for (const place of ["/tasks", "/", "/task/runs?name=hasty", "/task/summary?name=hasty"]) {
    await go(page, place);
    await page.getByRole("table").first().waitFor();
    await expect.poll(() => cutOff(page), { message: place }).toEqual([]);
  }

  await page.route(/\/api\/tasks(\?|\/.*\/(changes|items|requests))/, (route) =>
    route.fulfill({ status: 500, json: { status: "INTERNAL", message: `no answer for ${page.url()}` } }),
  );
  for (const place of ["/task/changes?name=hasty", "/task/items?name=hasty", "/task/ledger?name=hasty", "/tasks"]) {
    await go(page, place);
    await see(page, `no answer for ${url}/#${place}`);
    expect(await page.getByRole("main").innerText(), place).not.toMatch(/No (changes|item|request|task)|Nothing/);
  }
});

test("secrets, drains and keys survive a slip of the hand, in a low window", async () => {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const site = await startSite({ "/": () => held });
  const { url, call, path } = await startServe({ config: CONFIG });
  await call("PUT /api/secrets/TOKEN", { value: "the first value" });
  const headers = { "x-token": "${secret:TOKEN}" };
  const task = {
    seeds: [site.url()],
    respect_robots_txt: false,
    headers,
    rules: { page: { fields: { title: "h1" } } },
  };
  const statusOf = async (name) => (await call(`GET /api/tasks/${name}/status`)).body.status;
  for (const name of ["needy", "resting"]) await call("POST /api/tasks", { ...task, name });
  await call("POST /api/tasks/resting/pause");
  const page = await openConsole(url, "/secrets", { viewport: { width: 1280, height: 360 } });
  const saved = [];
  page.on("request", (request) => request.method() === "PUT" && saved.push(request.postDataJSON().value));
  const type = async (name, value) => {
    await button(page, "New secret").click();
    await page.getByLabel("Name").fill(name);
    await page.getByLabel("Value").fill(value);
  };

  await type("TOKEN", "short");
  await see(page, "too short to be redacted");
  await slowDoubleClick(page, button(page, "Save"), () => see(page, "TOKEN already exists"));
  await page.getByLabel("Name").fill("PEM");
  await page.getByLabel("Value").fill("first line\nsecond line\n");
  await button(page, "Save").click();
  await page.getByRole("cell", { name: "${secret:PEM}" }).waitFor();
  expect(saved).toEqual(["first line\nsecond line\n"]);

  await call("DELETE /api/secrets/TOKEN");
  await until(async () => (await statusOf("needy")) === "PAUSED");
  await type("PEM", "another value");
  await button(page, "Save").click();
  await page.getByRole("dialog").getByRole("button", { name: "Replace PEM" }).click();
  await page.getByRole("dialog").waitFor({ state: "hidden" });
  expect([saved.at(-1), await statusOf("needy")]).toEqual(["another value", "PAUSED"]);
  await type("TOKEN", "the second value");
  await page.keyboard.press("Enter");
  release("<h1>Done</h1>");
  await until(async () => (await statusOf("needy")) === "SUCCEEDED");
  expect(await statusOf("resting")).toBe("PAUSED");

  await page.mouse.move(90, 200);
  await page.mouse.wheel(0, 1000);
  const menu = page.getByRole("navigation", { name: "Menu" });
  const lowest = () =>
    menu
      .locator("button, select")
      .last()
      .evaluate((last) => last.getBoundingClientRect().bottom);
  await expect.poll(lowest).toBeLessThanOrEqual(360);
  expect(await menu.evaluate((element) => element.scrollTop)).toBeGreaterThan(0);

  // What the drain of a worker leaves behind once that has stopped. `serve` has no second worker to stop.
  const store = new DatabaseSync(path("data/spinneret.db"), { timeout: 10_000 });
  store.exec("INSERT INTO halts (subject, created_at) VALUES ('worker/gone', 0)");
  store.close();
  await go(page, "/");
  await button(page, "Let gone work again").click();
  await page.getByText("Drained, and not running").waitFor({ state: "hidden" });
  expect((await call("GET /api/cluster")).body.drained_absent).toEqual([]);

  const posts = postsOf(page);
  await go(page, "/keys");
  await button(page, "New key").click();
  // The first key locks the tab out at once, and here its token arrives only after the tab has noticed.
  await page.route("**/api/keys", async (route) => {
    const refused = page.waitForResponse((answer) => answer.url().includes("/whoami") && answer.status() === 401);
    const response = await route.fetch();
    await refused;
    await route.fulfill({ response });
  });
  await button(page, "Create").dblclick();
  await see(page, "Copy it now");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Enter");
  expect(await page.getByRole("dialog").locator("pre").innerText()).toMatch(/^\S{20,}$/);
  expect(posts).toEqual(["keys"]);
});
