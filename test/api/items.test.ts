import { strFromU8, unzipSync } from "fflate";
import { expect, test } from "vitest";
import { startMaster } from "./master.ts";

test("a search looks through a bounded stretch in each call, and a zip file has its limit", async () => {
  const { submit, crawl, http, grpc } = await startMaster();
  await submit();
  const item = (_, n) => `{"title":"item ${n + 1}","_url":"http://shop.test/"}`;
  await crawl(() => Array.from({ length: 20_500 }, item));
  const first = (await http("GET /api/tasks/shop/items?search=ITEM+20500")).body;
  expect(first).toEqual({ items: [], numbers: [], next_cursor: "20000", total: 20_500 });
  const second = await grpc("ListItems", { name: "shop", search: "ITEM 20500", cursor: first.next_cursor });
  expect(second).toMatchObject({ numbers: [20_500], next_cursor: "" });
  expect((await http("GET /api/tasks/shop/items?newest_first=true&limit=2")).body.numbers).toEqual([20_500, 20_499]);
  expect((await http(`GET /api/tasks/shop/items?search=${"x".repeat(201)}`)).body.message).toContain("at most 200");
  expect((await http("GET /api/tasks/shop/changes?change=moved")).body.message).toContain("none of added");

  const { status, body } = await http("GET /api/tasks/shop/export?format=markdown");
  expect([status, body.message]).toEqual([400, expect.stringContaining("at most 20,000 items")]);
});

test("the folder of Markdown files comes as a zip file, with its links between them", async () => {
  const { submit, crawl, url } = await startMaster();
  await submit({ seeds: ["http://shop.test/", "http://shop.test/文档/a.html"] });
  await crawl((page) => [JSON.stringify({ markdown: "[home](http://shop.test/)", _url: page, _rule: "page" })]);
  const response = await fetch(`${url}/api/tasks/shop/export?format=markdown`);
  expect(response.headers.get("content-type")).toBe("application/zip");
  const files = unzipSync(new Uint8Array(await response.arrayBuffer()));
  expect(Object.keys(files).sort()).toEqual(["index.md", "文档/a.md"]);
  expect(strFromU8(files["文档/a.md"])).toMatch(/^---\nurl: .*\n---\n\n\[home\]\(\.\.\/index\.md\)\n$/);
});
