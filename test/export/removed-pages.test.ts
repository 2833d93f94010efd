import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { project, titleTask } from "../crawl/project.ts";
import { page, startSite } from "../support/site.ts";

test("a folder loses the pages that runs have removed since it was written, and keeps a held one", async () => {
  const names = ["a", "b", "c", "d", "e", "f"];
  const statuses = {};
  const site = await startSite(({ path }) => (statuses[path] ? { status: statuses[path] } : page(path)));
  const seeds = names.map((name) => site.url(`/${name}`));
  const folder = project(titleTask(seeds, { retry: { max_attempts: 1 }, checks: false }));
  const filesAfter = async (...command) => {
    expect(await folder.command(...command, "--out", "md/")).toMatchObject({ code: 0 });
    return readdirSync(folder.path("md")).sort().join(" ");
  };
  expect(await filesAfter("run", "task.json")).toBe("a.md b.md c.md d.md e.md f.md");

  Object.assign(statuses, { "/a": 404, "/b": 403 });
  expect(await filesAfter("run", "task.json")).toBe("b.md c.md d.md e.md f.md");

  statuses["/c"] = 410;
  await folder.crawl();
  await folder.crawl();
  expect(await filesAfter("export", "site")).toBe("b.md d.md e.md f.md");
});
