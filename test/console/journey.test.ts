import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { expect, onTestFinished, test } from "vitest";
import { PRODUCTS } from "../../examples/shop/catalogue.mjs";
import { startShop } from "../../examples/shop/site.mjs";
import { json, startSite } from "../support/site.ts";
import { barriersOn, openConsole, startServe } from "./support.ts";

test("from an empty installation to a CSV of the whole shop, by clicking", async () => {
  const [shop, { url }] = await Promise.all([startShop(), startServe()]);
  onTestFinished(shop.close);
  const page = await openConsole(url);
  const click = (role, name) => page.getByRole(role, { name }).click();
  const shown = page.frameLocator("iframe");

  await page.getByLabel("Address of a page").fill(shop.origin);
  await click("button", "Open the page");

  await shown.getByText("Oak Desk Lamp").click();
  await click("menuitem", "Take its text");
  await shown.getByText("Oak Armchair").click();
  await shown.getByText("£34.95").click();
  await shown.getByText("5 in stock").click();
  await page.getByRole("row", { name: "Oak Armchair 987.95 2 in stock" }).waitFor();
  await shown.getByText("Next").click();
  await click("menuitem", "Follow it as the next page");
  await shown.getByText("Oak Planter").click();
  await click("menuitem", "Follow all 12");
  expect(await barriersOn(page)).toEqual([]);

  await click("button", "Pick from its page");
  await shown.getByText("A planter for the garden").click();
  await shown.getByText("garden", { exact: true }).click();
  await shown.getByText("oak", { exact: true }).click();
  await page.getByRole("cell", { name: "garden, oak" }).waitFor();
  await page.reload();
  await click("button", "Save and run");

  await page.getByText("Succeeded").first().waitFor();
  expect(page.url()).toContain("#/task/summary?name=site");
  await click("tab", "Items");
  await click("button", "Download");
  const [download] = await Promise.all([page.waitForEvent("download"), click("menuitem", "CSV")]);

  const byUrl = (a, b) => a._url.localeCompare(b._url);
  const rows = parse(readFileSync(await download.path()), { columns: true, bom: true });
  expect(rows.sort(byUrl)).toEqual(
    PRODUCTS.map(({ path, name, price, stock, description, tags }) => ({
      title: name,
      price: String(price),
      stock: stock ? `${stock} in stock` : "Sold out",
      description,
      tags: JSON.stringify(tags),
      _url: shop.origin + path,
      _rule: "detail",
      _fetched_at: expect.any(String),
    })).sort(byUrl),
  );
});

test("a page that its scripts draw is picked from once Chrome has rendered it, and crawled so", async () => {
  const draw = "app.innerHTML = d.map((name) => `<li class='lamp'><h2>${name}</h2></li>`).join('')";
  const names = ["Arc lamp", "Desk lamp", "Wall lamp"];
  const site = await startSite({
    "/": `<ul id="app"></ul><script>fetch('/lamps').then((r) => r.json()).then((d) => { ${draw} })</script>`,
    "/lamps": json(names),
  });
  const { url, call } = await startServe();
  const page = await openConsole(url);
  const click = (role, name) => page.getByRole(role, { name }).click();

  await page.getByLabel("Address of a page").fill(site.origin);
  await click("button", "Open the page");
  await click("button", "Load it with Chrome");
  for (const name of names.slice(0, 2)) await page.frameLocator("iframe").getByText(name).click();
  await page.getByRole("row", { name: "Wall lamp" }).waitFor();
  await click("button", "Save and run");

  await page.getByText("Succeeded").first().waitFor();
  const { items } = (await call("GET /api/tasks/site/items")).body;
  expect(items.map(({ title }) => title)).toEqual(names);
});
