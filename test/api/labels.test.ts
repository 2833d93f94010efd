import { expect, test } from "vitest";
import { cli } from "../support/cli.ts";
import { startMaster } from "./master.ts";

test("tenant_id does not choose the tenant, and the answer says so", async () => {
  const { submit, store } = await startMaster();
  expect((await submit({ tenant_id: "acme", status: "DONE" })).body).toMatchObject({
    run: { status: "PENDING" },
    notes: [expect.stringMatching(/^status is ignored/), expect.stringMatching(/belongs to default$/)],
  });
  expect(await store.tasks.get({ tenant: "acme", name: "shop" })).toBeNull();
});

test("labels filter the list of tasks, page by page", async () => {
  const { submit, http, url } = await startMaster();
  const tasks = {
    a: ["daily", "team=shop"],
    b: undefined,
    c: { team: "shop", 地区: "中国" },
    d: "daily",
    e: { team: "shop-2" },
  };
  for (const [name, labels] of Object.entries(tasks)) await submit({ name, labels }, "?start=false");
  async function names(labels: string) {
    const found = [];
    let cursor = "";
    do {
      const { body } = await http(`GET /api/tasks?${String(new URLSearchParams({ labels, cursor, limit: "1" }))}`);
      found.push(...body.tasks.map(({ name }) => name));
      cursor = body.next_cursor;
    } while (cursor);
    return found.join("");
  }
  const selectors = {
    "": "abcde",
    daily: "ad",
    team: "ace",
    "team=shop": "ac",
    "daily, team = shop": "a",
    "地区=中国": "c",
    shop: "",
    dai: "",
  };
  for (const [selector, wanted] of Object.entries(selectors))
    expect([selector, await names(selector)]).toEqual([selector, wanted]);
  expect((await http(`GET /api/tasks?labels=${encodeURIComponent("地区")}`)).body.tasks[0].labels).toEqual([
    "team=shop",
    "地区=中国",
  ]);
  const { stdout } = await cli(["list", "--server", url, "--json", "--label", "team", "--label", "daily"]);
  expect(JSON.parse(stdout).tasks.map(({ name }) => name)).toEqual(["a"]);
});
