import { expect, test } from "vitest";
import { project, titlesOf, titleTask } from "../crawl/project.ts";
import { OPEN, sharedServer } from "../guard/support.ts";
import { crawlWith, ref } from "../secrets/support.ts";
import { jsonLines } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";
import { page, startSite } from "../support/site.ts";

const { crawl, command } = sharedServer(() => `egress.allow = ["${OPEN}"]`);
const PARSE = 'for (const a of $("a")) follow(a.attr("href"));\nreturn { title: `${$("h1").text()}!` };';

test("a worker runs a saved script with its hooks, and a page that fills the sandbox fails alone", async () => {
  const site = await startSite(({ path, headers }) => page(`${path} ${headers.via}`, ["/a", "/eat"]), OPEN);
  const path = scratch({ "parse.js": PARSE, "wrong.js": "\n)" });
  expect(await command("script", "save", "parse", path("parse.js"))).toMatchObject({ code: 0 });
  expect((await command("script", "save", "wrong", path("wrong.js"))).stderr).toMatch(/line 2: SyntaxError/);
  await expect(crawl(site.url(), { rules: { page: { script: "wrong" } } })).rejects.toThrow(/there is no script/);

  const report = await crawl(site.url(), {
    rules: { page: { script: "parse" } },
    hooks: { pre_request: "request.headers.Via = 'hook'" },
    item_pipeline: "if (item._url.endsWith('eat')) new ArrayBuffer(1e8)",
  });
  expect(report).toMatchObject({ status: "SUCCEEDED", failed: { script_memory: 1 } });
  expect(titlesOf(jsonLines((await command("export", report.name)).stdout))).toEqual(["/ hook!", "/a hook!"]);
});

test("try runs the script that lies beside the task", async () => {
  const site = await startSite({ "/": page("Home", ["/a"]) });
  const folder = project(titleTask(site.url(), { rules: { page: { script: "parse" } } }), { "parse.js": PARSE });
  expect(await folder.ask("try", "task.json", site.url())).toMatchObject({
    items: [{ title: "Home!" }],
    links: [{ url: site.url("/a") }],
  });
});

test("a hook sees a secret only as a stand-in, and may move it", async () => {
  const site = await startSite(() => page("Home"));
  const pre_request = `request.headers = { Moved: request.headers.Key, Seen: base64(JSON.stringify(request)) };
    request.url += "&more=1";`;
  await crawlWith(
    { K: "canary/value" },
    titleTask(site.url(`/?key=${ref("K")}`), {
      headers: { Key: ref("K") },
      cookie: `a=${ref("K")}`,
      hooks: { pre_request },
    }),
  );
  const [{ path, headers }] = site.pages();
  expect([path, headers.moved, headers.cookie]).toEqual([
    "/?key=canary%2Fvalue&more=1",
    "canary/value",
    "a=canary/value",
  ]);
  const seen = Buffer.from(headers.seen, "base64").toString();
  expect(JSON.parse(seen)).toMatchObject({ headers: { Key: expect.stringMatching(/^s[\da-f]{32}$/) } });
  expect(seen).not.toContain("canary");
});
