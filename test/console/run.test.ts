import { expect, test } from "vitest";
import { startSite } from "../support/site.ts";
import { barriersOn, openConsole, startServe } from "./support.ts";

const button = (page, name) => page.getByRole("button", { name, exact: true });
const tab = (page, name) => page.getByRole("tab", { name }).click();
const row = (page, table, name) => page.getByRole("table", { name: table }).getByRole("row", { name });

test("a run is started, steered, explained and mended from its page", async () => {
  let mended = false;
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const site = await startSite({
    "/robots.txt": "User-agent: *\nDisallow: /private",
    "/": '<h1>Home</h1><a href="/list">a</a><a href="/slow">b</a>',
    "/list": '<a href="/private">a</a><a href="/gone">b</a><a href="/locked">c</a>',
    "/slow": () => held,
    "/gone": () => (mended ? "<h1>Back</h1>" : undefined),
    "/locked": { status: 403 },
    "/added": "<h1>Added</h1>",
  });
  const { url, call } = await startServe();
  const rules = { page: { fields: { title: "h1" }, follow: [{ selector: "a" }] } };
  const task = { name: "site", seeds: [site.url()], rate_limit: "50/1s", archive: true, cron: "0 0 1 1 *", rules };
  await call("POST /api/tasks?start=false", task);

  const page = await openConsole(url, "/task/summary?name=site");
  const choose = async (name) => {
    await button(page, "More actions").click();
    await page.getByRole("menuitem", { name }).click();
  };
  await page.getByText("This task has not run yet").waitFor();
  await button(page, "Start").click();
  await row(page, "Hosts", /50\/s The task's rate_limit/).waitFor();
  await page.getByRole("tab", { name: "Dead letters 2" }).waitFor();
  await button(page, "Pause").click();
  await page.getByText("Waiting for someone to resume it").waitFor();
  expect(await row(page, "Fill rates", "title").innerText()).toMatch(/1 \/ 2\s+50%/);
  expect(await barriersOn(page)).toEqual([]);

  await page.getByRole("link", { name: "robots", exact: true }).click();
  await row(page, "Requests", "/private").press("Enter");
  const story = page.getByRole("region", { name: "What became of it" });
  await story.getByText("The site's robots.txt forbids it.").waitFor();
  expect(await story.getByRole("listitem").allInnerTexts()).toEqual([site.url(), site.url("/list"), "This URL"]);
  expect(await barriersOn(page)).toEqual([]);
  await story.getByRole("link", { name: site.url(), exact: true }).click();
  await story.getByText("It is a seed").waitFor();
  await page.getByLabel("URL to look up").fill(`  ${site.url("/added#top").slice("http://".length)} `);
  await page.keyboard.press("Enter");
  await story.getByText("has not seen this URL yet").waitFor();
  await button(page, "Add URLs").click();
  await page.getByLabel("URLs, one a line").fill(`\n${site.url("/added")}\n`);
  await button(page, "Add").click();
  await story.getByText("It waits for its turn").waitFor();

  await tab(page, "Dead letters");
  mended = true;
  await button(page, "Retry http_404").click();
  await row(page, "http_403", "/locked").waitFor();
  await button(page, "Resume").click();
  release("<h1>Slow</h1>");
  await page.getByText("Succeeded").waitFor();
  await page.getByRole("tab", { name: "Dead letters 1" }).waitFor();
  expect([site.hits("/gone").length, site.hits("/locked").length, site.hits("/added").length]).toEqual([2, 1, 1]);

  await call("POST /api/tasks/site/reextract");
  await button(page, "Run #2").waitFor();
  await tab(page, "Runs");
  await row(page, "Runs", /Succeeded.*Re-extraction of #1/).waitFor();
  await row(page, "Runs", /^#1/).click();
  await page.getByText("This is an older run: #1").waitFor();
  await choose("Start the schedule");
  await page.getByText("Schedule on").waitFor();
  await tab(page, "Dead letters");
  await page.getByText("Only the latest run's dead letters can be retried.").waitFor();
  expect(await button(page, "Retry all").count()).toBe(0);

  await choose("Delete the task");
  await page.getByRole("dialog").getByRole("button", { name: "Delete the task" }).click();
  await page.waitForURL(/#\/tasks$/);
  expect((await call("GET /api/tasks/site")).status).toBe(404);
});

test("a run that failed its checks says which and what it holds, and a button accepts it", async () => {
  let body = "<li>one</li><li>two</li>";
  const site = await startSite({ "/": () => body });
  const { url, call } = await startServe();
  const rules = { list: { each: "li", fields: { text: { xpath: "." } } } };
  await call("POST /api/tasks", { name: "site", seeds: [site.url()], retry: { max_attempts: 1 }, rules });
  const page = await openConsole(url, "/task/changes?name=site");
  await page.getByText("Succeeded").first().waitFor();
  body = "Back soon";
  await button(page, "Start").click();
  await page.getByText("min_items: it gave no item, and run 1 gave 2").waitFor();
  expect(await page.getByRole("note").innerText()).toMatch(/Held back: 2\b[^]*2: empty_page/);
  expect(await barriersOn(page)).toEqual([]);

  await button(page, "Accept this run").click();
  await page.getByRole("dialog").getByRole("button", { name: "Accept this run" }).click();
  await row(page, "Changes", /Removed.*two/).waitFor();
  expect(await page.getByRole("note").count()).toBe(0);
});
