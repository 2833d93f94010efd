// What the operator's own configuration may reach, on a server whose guard refuses 127.0.0.1.
import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, expect, test } from "vitest";
import { freePort } from "../../scripts/servers/free-port.mjs";
import { OPEN, sharedServer } from "./support.ts";

/** It plays the operator's proxy, and the site of the operator's task. */
const asked: string[] = [];
const inner = createServer(({ url }, response) => {
  asked.push(url);
  response.setHeader("content-type", "text/html").end("<title>in</title>");
});
afterAll(() => inner.close().closeAllConnections());
const origin = () => `http://127.0.0.1:${inner.address().port}`;

const { crawl } = sharedServer(async () => {
  await once(inner.listen(0, "127.0.0.1"), "listening");
  return `egress.allow = ["${OPEN}"]
    fetcher.proxy = "${origin()}"
    Tasks = [{ Name = "own", seeds = "${origin()}/own", proxy.enabled = false, rules.a.fields.title = "title" }]`;
});

test("the operator's task is not guarded", async () => {
  await expect.poll(() => asked, { timeout: 15_000 }).toContain("/own");
});

test("the operator's proxy carries a guarded task, but not to a refused address", async () => {
  const [open, refused] = [`http://${OPEN}:${await freePort()}/open`, `${origin()}/refused`];
  const report = await crawl([open, refused], { respect_robots_txt: false });
  expect(report).toMatchObject({ pages_done: 1, failed: { address_refused: 1 } });
  expect(asked).toContain(open);
  expect(asked).not.toContain(refused);
});
