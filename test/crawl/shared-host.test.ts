import { expect, test } from "vitest";
import { until } from "../support/cli.ts";
import { page, rateBreach, startSite } from "../support/site.ts";
import { project, titleTask } from "./project.ts";

test("a task that waits for one slow page does not keep another task from the host", async () => {
  const site = await startSite({ "/slow": () => new Promise(() => {}), "/quick": page("Quick") });
  const other = JSON.stringify(titleTask(site.url("/quick"), { name: "other" }));
  const folder = project(titleTask(site.url("/slow")), { "other.json": other });
  folder.start();
  await until(() => site.hits("/slow").length);
  void folder.command("run", "other.json");
  await expect.poll(() => site.paths(), { timeout: 8000 }).toEqual(["/slow", "/quick"]);
});

test("two tasks in one folder share a host's budget", async () => {
  const site = await startSite(({ path }) => (path === "/robots.txt" ? undefined : page(path)));
  const task = (name: string) => titleTask(site.url(`/${name}/{1..30}`), { name, rate_limit: "20/1s" });
  const folder = project(task("one"), { "two.json": JSON.stringify(task("two")) });
  const ended = await Promise.all(["task.json", "two.json"].map((file) => folder.command("run", file)));
  for (const { code, stderr } of ended) expect(code, stderr).toBe(0);
  expect(site.pages()).toHaveLength(60);
  expect(rateBreach(site.log, 20, 100)).toBeNull();
});
