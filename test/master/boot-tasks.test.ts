import { expect, onTestFinished, test } from "vitest";
import { SILENT } from "../../engine/log.ts";
import { startBootTasks } from "../../master/leader/boot-tasks.ts";
import { parseTask } from "../../spider/task/parse.ts";
import { openSqlite } from "../../storage/sql/sqlite.ts";
import { openStore } from "../../storage/store.ts";

test("a task of the configuration starts again when it changes, also back, but not for a boot or a new default", async () => {
  const store = await openStore(await openSqlite(":memory:"));
  onTestFinished(() => store.close());
  const ref = { tenant: "default", name: "boot" };
  const boot = async (path, timeout) => {
    const task = parseTask({
      name: "boot",
      seeds: `http://site.test/${path}`,
      timeout,
      rules: { page: { fields: { title: "h1" } } },
    });
    await startBootTasks(store, { bootTasks: [task], taskDefaults: { timeout }, hasBlobs: false, log: SILENT });
    const run = await store.runs.change((await store.runs.latest(ref)).id, "abandon");
    return `run ${run.id}, version ${(await store.tasks.get(ref)).version}`;
  };
  const seen = [
    await boot("a", "3s"),
    await boot("a", "3s"),
    await boot("a", "4s"),
    await boot("b", "4s"),
    await boot("a", "4s"),
  ];
  expect(seen).toEqual([
    "run 1, version 1",
    "run 1, version 1",
    "run 1, version 2",
    "run 2, version 3",
    "run 3, version 4",
  ]);
});
