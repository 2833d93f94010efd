import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { titlesOf, titleTask } from "../crawl/project.ts";
import { startCachingSite, told } from "../recrawl/support.ts";
import { until } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";
import { page } from "../support/site.ts";
import { startFleet } from "./fleet.ts";

test("a tick starts one run through a failover, and the runs are compared, re-extracted and pruned", async () => {
  const blobs = scratch()("blobs");
  const fleet = await startFleet({ config: `[blobs]\ndir = ${JSON.stringify(blobs)}` });
  await fleet.populate(2, 1);
  const pages = { "/": page("home", ["/a", "/b", "/c"]), "/a": page("A"), "/b": page("B"), "/c": page("C") };
  const site = await startCachingSite(pages);
  const task = titleTask(site.url(), { cron: "* * * * * ?", archive: true, retry: { max_attempts: 1 } });
  const runsOf = async (name) => (await fleet.call("GET", `/api/tasks/${name}/runs`)).runs.reverse();
  const ticked = (count) => fleet.when("/api/tasks/site/status", ({ schedule }) => schedule.ticks_started >= count);
  await fleet.submit(task);
  await ticked(1);

  const leader = await fleet.leader();
  leader.away = true;
  await leader.kill();
  // Its one tick passes while nobody leads.
  await fleet.submit(titleTask(site.url("/a"), { name: "once", start_time: new Date(Date.now() + 500).toISOString() }));
  await ticked((await fleet.status("site")).schedule.ticks_started + 2);
  await fleet.call("POST", "/api/tasks/site/schedule/stop");
  const { schedule, pages_unchanged } = await fleet.succeeded("site");
  expect((await fleet.succeeded("once")).schedule).toMatchObject({ state: "ENDED", ticks_started: 1 });
  const runs = await runsOf("site");
  expect([runs.length, (await runsOf("once")).length, pages_unchanged]).toEqual([schedule.ticks_started, 1, 4]);
  for (const [index, { created_at }] of runs.slice(1).entries()) {
    const before = runs[index];
    expect(created_at >= before.finished_at).toBe(true);
    expect(created_at.slice(0, 19)).not.toBe(before.created_at.slice(0, 19));
  }

  Object.assign(pages, { "/a": page("A2"), "/b": undefined, "/c": { status: 500 } });
  await fleet.call("POST", "/api/tasks/site/start");
  const crawl = await fleet.succeeded("site");
  const changes = async () => told(await fleet.call("GET", "/api/tasks/site/export?changes=true"));
  expect(await changes()).toEqual(["changed A2", "removed B"]);

  site.take();
  const title = { selector: "title", post_process: ["lower"] };
  const edited = { ...task, keep_runs: 1, rules: { page: { fields: { title }, follow: ["a"] } } };
  await fleet.call("POST", "/api/tasks/site/reextract", edited);
  expect((await fleet.succeeded("site")).archive_run_id).toBe(crawl.run_id);
  expect([titlesOf(await fleet.items("site")), await changes(), site.take()]).toEqual([
    ["a2", "home"],
    ["changed a2"],
    [],
  ]);
  await until(() => readdirSync(blobs).join() === String(crawl.run_id));
  expect(await runsOf("site")).toHaveLength(2);
});
