import { expect, test } from "vitest";
import { project, titleTask } from "../crawl/project.ts";
import { until } from "../support/cli.ts";
import { linkedPages, linkedTitles, startSite } from "../support/site.ts";
import { NEVER, startReceiver } from "./support.ts";

test("after a kill in mid-write the same batch comes again, though the log has grown", async () => {
  const pages = linkedPages(30);
  const { promise: written, resolve } = withResolvers();
  const site = await startSite(async (hit) => {
    if (hit.path !== "/p/0" && hit.path !== "/robots.txt") await written;
    return pages(hit);
  });
  let hangs = true;
  const receiver = await startReceiver(() => (hangs ? (resolve(), NEVER) : 200));
  const sinks = { type: "webhook", url: receiver.url(), batch_wait: "0s" };
  const folder = project(titleTask(site.url("/p/0"), { sinks }));
  const first = folder.start();
  await until(() => site.pages().length > 12);
  await first.kill();
  hangs = false;

  await folder.crawl();
  expect(receiver.batches[0].items).toHaveLength(1);
  expect(receiver.batches[1]).toEqual(receiver.batches[0]);
  expect(receiver.titles()).toEqual(linkedTitles(30));
});

function withResolvers() {
  let resolve;
  const promise = new Promise((done) => (resolve = done));
  return { promise, resolve };
}
