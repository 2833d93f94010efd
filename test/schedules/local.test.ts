import { existsSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { project, RUN, titleTask } from "../crawl/project.ts";
import { startSite } from "../support/site.ts";

test("run goes once, says who keeps the schedule, retries a failed run, and prunes the old one with its files", async () => {
  let visits = 0;
  const site = await startSite({
    "/": () => (++visits === 2 ? undefined : '<title>home</title><a href="/a.txt">a</a>'),
    "/a.txt": { headers: { "content-type": "text/plain" }, body: "a" },
  });
  const rules = { page: { fields: { title: "title", file: { selector: "a", attribute: "href", type: "file" } } } };
  const settings = { rules, cron: "@yearly", max_run_retries: 2, run_retry_backoff: "10ms", keep_runs: 1 };
  const folder = project(titleTask(site.url(), settings));
  const { command, path, titles } = folder;
  const first = await command(...RUN);
  expect(first.stderr).toContain("submit it to `spinneret serve`");
  const [blobsOfFirst] = readdirSync(path(".spinneret/blobs"), { recursive: true, encoding: "utf8" }).filter((name) =>
    name.endsWith(".txt"),
  );
  expect(await folder.crawl()).toMatchObject({ run_id: 3, retry: 1, status: "SUCCEEDED" });
  expect(titles()).toEqual(["home"]);
  // The first run stays for as long as the latest is compared with it.
  await folder.crawl();
  expect(existsSync(path(`.spinneret/blobs/${blobsOfFirst}`))).toBe(false);
  expect((await command("export", "site", "--run", "1")).stderr).toContain("has no run 1");
});

test("run ends at max_runtime, and says so", async () => {
  const site = await startSite(({ path }) => `<title>${path}</title><a href="/${Number(path.slice(1)) + 1}">next</a>`);
  const { command } = project(
    titleTask(site.url("/0"), { max_runtime: "500ms", respect_robots_txt: false, rate_limit: "20/1s" }),
  );
  const { code, stderr } = await command(...RUN);
  expect(code).toBe(1);
  expect(stderr).toMatch(/site: FAILED.*\n {2}it reached its max_runtime of 500ms/);
});
