import { request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { until } from "../support/cli.ts";
import { startMaster } from "./master.ts";

async function pagesOf(ask, key) {
  const pages = [];
  let cursor = "";
  do {
    const page = await ask(cursor);
    pages.push(page[key]);
    cursor = page.next_cursor;
  } while (cursor);
  return pages;
}

test("items keep their field order and their digits, and the task's format is the export's default", async () => {
  const { submit, crawl, http } = await startMaster();
  await submit({ output: { format: "csv" } });
  const item = '{"z":12345678901234567890,"2":"é","a":null}';
  await crawl(() => [item]);
  expect((await http("GET /api/tasks/shop/items")).text).toBe(
    `{"items":[${item}],"next_cursor":"","numbers":[1],"total":1}\n`,
  );
  expect((await http("GET /api/tasks/shop/export?format=jsonl")).text).toBe(`${item}\n`);
  expect((await http("GET /api/tasks/shop/export")).headers["content-type"]).toMatch(/^text\/csv/);
  expect((await http("GET /api/tasks/shop/export?format=doc")).status).toBe(400);
});

test("large items and long URLs come in pages that gRPC takes", async () => {
  const { submit, crawl, grpc } = await startMaster();
  await submit({ seeds: [`http://shop.test/${"x".repeat(8000)}/{1..600}`] });
  await crawl((url) => [JSON.stringify({ url })]);
  for (const [rpc, key] of [
    ["ListItems", "items"],
    ["ListRequests", "requests"],
  ]) {
    const pages = await pagesOf((cursor) => grpc(rpc, { name: "shop", cursor, limit: 1000 }), key);
    expect(pages.length).toBeGreaterThan(2);
    expect(new Set(pages.flat().map((entry) => entry.url ?? entry.text)).size).toBe(600);
  }
  const chunks = await grpc("ExportItems", { name: "shop", format: "json" });
  expect(JSON.parse(Buffer.concat(chunks.map(({ data }) => data)).toString())).toHaveLength(600);
});

test("tasks and runs are paged by cursor", async () => {
  const { submit, http } = await startMaster();
  for (const name of ["c", "a", "b", "a", "a"]) {
    await submit({ name });
    await http(`POST /api/tasks/${name}/cancel`);
  }
  const all = (path, key) => pagesOf(async (cursor) => (await http(`GET ${path}?limit=2&cursor=${cursor}`)).body, key);
  expect(await all("/api/tasks", "tasks")).toMatchObject([[{ name: "a" }, { name: "b" }], [{ name: "c" }]]);
  expect(await all("/api/tasks/a/runs", "runs")).toMatchObject([[{ run_id: 5 }, { run_id: 4 }], [{ run_id: 2 }]]);
});

test("an export waits for a slow reader, and stops when the reader leaves", async () => {
  const made = { megabytes: 0, closed: false };
  async function* encodeItems() {
    try {
      for (; made.megabytes < 200; made.megabytes++) yield new Uint8Array(2 ** 20);
    } finally {
      made.closed = true;
    }
  }
  const { submit, url } = await startMaster({ encodeItems });
  await submit();
  const response = await new Promise((resolve) => request(`${url}/api/tasks/shop/export`, resolve).end());
  await sleep(300);
  response.destroy();
  await until(() => made.closed);
  expect(made.megabytes).toBeLessThan(50);
});

test("an export that fails half way does not look whole", async () => {
  async function* encodeItems() {
    yield "first\n";
    await sleep(20);
    throw new Error("the disk broke");
  }
  const { submit, http, grpc } = await startMaster({ encodeItems });
  await submit();
  await expect(http("GET /api/tasks/shop/export")).rejects.toThrow(/aborted/);
  await expect(grpc("ExportItems", { name: "shop" })).rejects.toThrow(/INTERNAL/);
});
