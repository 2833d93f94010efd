import { expect, test } from "vitest";
import { project, RUN, titleTask } from "../crawl/project.ts";
import { until } from "../support/cli.ts";
import { linkedPages, linkedTitles, startSite } from "../support/site.ts";
import { NEVER, startReceiver } from "./support.ts";

test("after a kill in mid-write the same batch comes again, though the log has grown", async () => {
  const pages = linkedPages(30);
  const site = await startSite(async (hit) => {
    if (hit.path !== "/p/0" && hit.path !== "/robots.txt") await until(() => receiver.batches.length);
    return pages(hit);
  });
  let hangs = true;
  const receiver = await startReceiver(() => (hangs ? NEVER : 200));
  const sinks = { type: "webhook", url: receiver.url(), batch_wait: "0s" };
  const folder = project(titleTask(site.url("/p/0"), { sinks }));
  const first = folder.start();
  // A page of the third level is fetched only once one of the second is stored.
  await until(() => site.pages().length > 9);
  await first.kill();
  hangs = false;

  await folder.crawl();
  expect(receiver.batches[0].items).toHaveLength(1);
  expect(receiver.batches[1]).toEqual(receiver.batches[0]);
  expect(receiver.titles()).toEqual(linkedTitles(30));
});

test("`run` says what is undelivered, and `deliver` catches up once the task is corrected", async () => {
  const site = await startSite(linkedPages(5));
  const receiver = await startReceiver(({ items }, { path }) => {
    if (path !== "/right") return 404;
    return items.some(({ data }) => data.title === "Page 3") ? { status: 422, body: "not that one" } : 200;
  });
  const task = (path) =>
    titleTask(site.url("/p/0"), { sinks: { type: "webhook", url: receiver.url(path), batch_size: 2 } });
  const folder = project(task("/wrong"));
  const { code, stderr } = await folder.command(...RUN, "--sink-wait", "1s");
  expect(code).toBe(1);
  expect(stderr).toContain("sink webhook: down, 0 delivered, lag 5; it answered 404");
  expect(stderr).toContain("Catch up with: spinneret deliver task.json");

  folder.rewrite(task("/right"));
  const caughtUp = await folder.command("deliver", "task.json");
  expect(caughtUp).toMatchObject({ code: 0, stdout: expect.stringContaining("done, 4 delivered, lag 0, 1 set aside") });
  expect(site.pages()).toHaveLength(5);
  expect((await folder.ask("refusals", "site")).refusals).toMatchObject([
    { reason: "it answered 422: not that one", item: { title: "Page 3" } },
  ]);
});

test("`run` exits with 1 if a sink refuses everything, or is left out with a backlog", async () => {
  const site = await startSite(linkedPages(2));
  const receiver = await startReceiver((_, { path }) => (path === "/picky" ? 422 : 503));
  const task = (path?) => titleTask(site.url("/p/0"), path && { sinks: { type: "webhook", url: receiver.url(path) } });
  const folder = project(task("/picky"));
  const says = (code, text) => ({ code, stderr: expect.stringContaining(text) });
  expect(await folder.command(...RUN)).toMatchObject(says(1, "The sink webhook has refused every item"));

  folder.rewrite(task("/down"));
  await folder.command(...RUN, "--sink-wait", "1ms");
  folder.rewrite(task());
  expect(await folder.command(...RUN, "--sink-wait", "1h")).toMatchObject(
    says(1, "sink webhook: missing, 0 delivered, lag 2"),
  );
  expect(await folder.command("deliver", "task.json", "--drop", "webhook")).toMatchObject(says(0, "Dropped"));
});

test("a run that fails its checks ends without waiting for its sinks, which get it once it is accepted", async () => {
  const site = await startSite(linkedPages(2));
  const receiver = await startReceiver();
  const sinks = { type: "webhook", url: receiver.url(), take: "changes" };
  const folder = project(titleTask(site.url("/p/0"), { sinks, checks: { min_items: 3 } }));
  const failed = await folder.command(...RUN, "--sink-wait", "1h");
  expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining("sink webhook: waiting, 0 delivered") });
  expect(receiver.batches).toEqual([]);
  await folder.ask("accept", "site");
  expect(await folder.command("deliver", "task.json")).toMatchObject({ code: 0 });
  expect(receiver.titles()).toEqual(linkedTitles(2));
});
