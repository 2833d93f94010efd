import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { until } from "../support/cli.ts";
import { startSite } from "../support/site.ts";
import { barriersOn, openConsole, startServe } from "./support.ts";

const SVG = '<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>';
const json = (rows) => ({ headers: { "content-type": "application/json" }, body: JSON.stringify({ rows }) });
const product = (id) => ({ id, title: `Product ${id}`, price: id / 2, sheet: id === 1 ? "/sheet.svg" : null });

test("items grow, are searched, opened and downloaded, and a second run shows its changes", async () => {
  let rows = Array.from({ length: 300 }, (_, at) => product(at + 1));
  rows[1].title = `<img src=x onerror=alert(1)> ${"long ".repeat(2000)}the end`;
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const site = await startSite({
    "/first": () => json(rows),
    "/late": () => held.then(() => json([{ ...product(301), title: "100% 纯棉" }])),
    "/sheet.svg": { headers: { "content-type": "image/svg+xml" }, body: SVG },
  });
  const { url, call } = await startServe();
  const fields = { id: "$.id", title: "$.title", price: "$.price", sheet: { json_path: "$.sheet", type: "file" } };
  const rules = { product: { each: "$.rows", key: ["id"], fields } };
  await call("POST /api/tasks", { name: "shop", seeds: ["/first", "/late"].map(site.url), rate_limit: "none", rules });

  const page = await openConsole(url, "/task/items?name=shop");
  const cell = (name) => page.getByRole("cell", { name, exact: true });
  const save = async (target) => {
    const [download] = await Promise.all([page.waitForEvent("download"), target.click()]);
    return [download.suggestedFilename(), readFileSync(await download.path(), "utf8")];
  };
  const csv = async () => {
    await page.getByRole("button", { name: "Download", exact: true }).click();
    return page.getByRole("menuitem", { name: "CSV" });
  };
  await cell("Product 1").waitFor();
  expect(await page.getByRole("columnheader").allInnerTexts()).toEqual(["#", "id", "title", "price", "sheet", "Page"]);
  expect(await barriersOn(page)).toEqual([]);

  await page.getByRole("searchbox").fill("% 纯");
  await page.getByText("No item matches").waitFor();
  release();
  await cell("100% 纯棉").waitFor();
  expect(decodeURIComponent(page.url())).toContain("search=%+纯");
  await page.getByRole("searchbox").fill("");

  expect(await save(page.getByRole("button", { name: "SVG" }))).toEqual(["shop-1-sheet.svg", SVG]);
  await page.getByRole("row", { name: "onerror" }).press("Enter");
  await page.getByRole("button", { name: "Show more" }).click();
  expect(await page.getByRole("dialog").getByRole("row", { name: "title" }).innerText()).toContain(rows[1].title);
  await page.keyboard.press("Escape");
  await page.getByLabel("Go to row").fill("290");
  await cell("Product 290").waitFor();
  await page.getByLabel("Order").selectOption("newest");
  await cell("Product 285").waitFor();
  expect(await page.getByRole("cell").first().innerText()).toBe("301");
  const [name, content] = await save(await csv());
  expect([name, content.trim().split("\r\n").length]).toEqual(["shop-run-1.csv", 302]);

  // Only a real connection can break half way, so two downloads are led to one that stalls.
  const open = [];
  const stalling = await startSite((_, response) => {
    open.push(response);
    response.writeHead(200, { "content-type": "text/csv" }).write("id,title\r\n");
  });
  await page.route("**/export?*", (route) => route.continue({ url: stalling.url() }), { times: 2 });
  await (await csv()).click();
  await page.getByText("10 B received").waitFor();
  await page.getByRole("status").getByRole("button", { name: "Cancel" }).click();
  await until(() => open[0].destroyed);
  await page.getByText("10 B received").waitFor({ state: "detached" });
  await (await csv()).click();
  await page.getByText("10 B received").waitFor();
  open[1].destroy();
  await page.getByText("broke off after 10 B, and nothing was saved").waitFor();
  await page.getByRole("alert").getByRole("button").click();

  await page.getByRole("tab", { name: "Changes" }).click();
  await page.getByText("Nothing to compare with yet").waitFor();
  await until(async () => (await call("GET /api/tasks/shop/status")).body.status === "SUCCEEDED");
  rows = [...rows.slice(0, 299).with(6, { ...product(7), price: 9.99 }), product(400)];
  await call("POST /api/tasks/shop/start", {});
  await page.reload();
  await page.getByText("3 found since run #1").waitFor();
  await page.getByRole("radiogroup").getByText("Removed").click();
  await page.getByText("1 found since run #1").waitFor();
  await cell("Product 300").waitFor();
  await page.getByRole("radiogroup").getByText("Changed").click();
  await cell("Product 7").click();
  expect(await page.getByRole("dialog").locator("mark").allInnerTexts()).toEqual(["3.5", "9.99"]);
  expect(await barriersOn(page)).toEqual([]);
  await page.keyboard.press("Escape");
  expect(await save(await csv())).toEqual(["shop-run-2-changes.csv", expect.stringContaining("removed")]);
});
