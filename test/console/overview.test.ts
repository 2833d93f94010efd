import { expect, onTestFinished, test } from "vitest";
import { startShop } from "../../examples/shop/site.mjs";
import { barriersOn, openConsole, startServe } from "./support.ts";

test("an empty installation leads to a first task, whose run is followed live through a crash of the server", async () => {
  const [serve, shop] = await Promise.all([startServe(), startShop()]);
  onTestFinished(shop.close);
  const page = await openConsole(serve.url);
  const row = (table, name) => page.getByRole("table", { name: table, exact: true }).getByRole("row", { name });
  await row("Cluster", /Leader.*\d MB/).waitFor();
  await row("Cluster", /Worker.*\d MB/).waitFor();
  expect(await barriersOn(page)).toEqual([]);
  await page.getByLabel("Address of a page").fill(shop.origin.replace("http://", ""));
  await page.keyboard.press("Enter");
  await page.waitForURL(`${serve.url}/#/build?url=${encodeURIComponent(`${shop.origin}/`)}`);
  await page.getByRole("link", { name: "Overview", exact: true }).click();

  const task = {
    seeds: [`${shop.origin}/?n={1..500}`],
    rate_limit: "5/1s",
    rules: { page: { fields: { title: "h1" } } },
  };
  await serve.call("POST /api/tasks", { ...task, name: "shop" });
  await row("Running tasks", /shop Running.*the rate limit on/).waitFor();
  await page.getByRole("img", { name: /^Throughput: now [\d.]+, lowest [\d.]+, highest [1-9]/ }).waitFor();
  await page.getByRole("img", { name: /^Backlog: now [1-4]\d\d/ }).waitFor();
  expect(await barriersOn(page)).toEqual([]);

  const hide = (hidden) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, hidden);
  const isWatch = (request) => request.url().endsWith("/api/watch");
  await Promise.all([page.waitForEvent("requestfailed", isWatch), hide(true)]);
  await Promise.all([page.waitForRequest(isWatch), hide(false)]);

  const press = (name, within = page) => within.getByRole("button", { name }).click();
  for (const name of ["Drain local", "Pause the cluster"]) {
    await press(name);
    await press(name, page.getByRole("dialog"));
  }
  await row("Cluster", /local.*Drained/).waitFor();
  await row("Running tasks", /shop.*its administrator has paused/).waitFor();
  expect(await barriersOn(page)).toEqual([]);
  await press("Resume the cluster");
  await press("Let local work again");
  await row("Running tasks", /shop Running.*the rate limit on/).waitFor();

  await page.getByRole("link", { name: "All tasks" }).click();
  await row("Tasks", /shop Running/).waitFor();
  // No run tells of this one, so it shows once the list is read again.
  await serve.call("POST /api/tasks?start=false", { ...task, name: "saved", labels: { team: "books" } });
  await serve.kill();
  const lost = page.getByText("The connection is lost");
  await lost.waitFor();
  expect(
    await page
      .locator("main > *")
      .first()
      .evaluate((part) => getComputedStyle(part).filter),
  ).toBe("grayscale(1)");
  // Nothing asks for the tenants on a timer.
  await Promise.all([page.waitForRequest(/\/api\/tenants\?/), serve.start()]);
  await lost.waitFor({ state: "detached" });
  await row("Tasks", /saved team=books Not run yet/).waitFor();

  await serve.call("POST /api/tasks/shop/cancel");
  await row("Tasks", /shop Cancelled/).waitFor();
  await page.getByRole("button", { name: "team=books" }).click();
  await page.waitForURL(/#\/tasks\?labels=team%3Dbooks$/);
  await row("Tasks", /shop/).waitFor({ state: "detached" });
  await row("Tasks", /saved/).waitFor();
  await page.getByLabel("Filter by label").fill("");
  await row("Tasks", /shop/).waitFor();
  await page.getByLabel("Filter by name").fill("sav");
  await row("Tasks", /shop/).waitFor({ state: "detached" });
  await page.waitForURL(/#\/tasks\?q=sav$/);
  expect(await barriersOn(page)).toEqual([]);
});
