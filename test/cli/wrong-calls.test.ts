import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { project, RUN, titleTask } from "../crawl/project.ts";
import { linkedPages, startSite } from "../support/site.ts";

const FILES = { "broken.toml": 'name = "site"\nseeds = [', "broken.mjs": "export default {", "plain.txt": "" };
const field = (title: unknown) => ({ rules: { page: { fields: { title } } } });

test.each([
  ["an unknown key", { max_dept: 1 }, RUN, /task\.json.*max_dept.*max_depth/s],
  ["a wrong selector", field("h1[["), RUN, /rules\.page\.fields\.title/],
  ["a wrong JSON path", field({ json_path: "$.[" }), RUN, /rules\.page\.fields\.title/],
  ["a wrong pattern", { deny_patterns: ["(open"] }, RUN, /deny_patterns/],
  ["a missing seed list", { seeds_file: "absent.txt" }, RUN, /absent\.txt/],
  ["a missing task file", {}, ["run", "absent.toml"], /absent\.toml/],
  ["broken TOML", {}, ["run", "broken.toml"], /broken\.toml/],
  ["a broken module", {}, ["run", "broken.mjs"], /broken\.mjs/],
  ["an output path under a file", {}, ["run", "task.json", "--out", "plain.txt/out.jsonl"], /plain\.txt/],
  ["an output of no known format", {}, ["run", "task.json", "--out", "out.doc"], /out\.doc/],
  ["a file as the data folder", {}, [...RUN, "--data", "plain.txt"], /plain\.txt/],
  ["an unknown flag", {}, [...RUN, "--fersh"], /--fersh/],
  ["a wrong task given to check", { rate_limit: "fast" }, ["check", "task.json"], /rate_limit/],
  ["a partial URL given to try", {}, ["try", "task.json", "/p/0"], /"\/p\/0"/],
])("%s gets one message and status 2, and nothing is fetched", async (_, settings, args, message) => {
  const site = await startSite(linkedPages(1));
  const { code, stdout, stderr } = await project(titleTask(site.url("/p/0"), settings), FILES).command(...args);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect({ code, stdout, log: site.log }).toEqual({ code: 2, stdout: "", log: [] });
});

test.each(["status site", "key add acme --role admin"])("%s does not create a data folder", async (command) => {
  const folder = project({});
  const { code, stderr } = await folder.command(...command.split(" "), "--data", "mistyped");
  expect(code).toBe(2);
  expect(stderr).toContain("mistyped holds no crawl");
  expect(existsSync(folder.path("mistyped"))).toBe(false);
});
