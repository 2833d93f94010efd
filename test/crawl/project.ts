// A user's working folder, with a task in it.
import { readFileSync, writeFileSync } from "node:fs";
import { expect } from "vitest";
import { cli, jsonLines, startCli } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";

export const RUN = ["run", "task.json", "--out", "out.jsonl"];

/** A task named "site" that stores each page's title and follows every link, as fast as it can. */
export function titleTask(seeds: unknown, settings: object = {}) {
  const rules = { page: { fields: { title: "title" }, follow: ["a"] } };
  return { name: "site", seeds, rate_limit: "none", rules, ...settings };
}

export function titlesOf(items: { title: string }[]) {
  return items.map(({ title }) => title).sort();
}

export function project(task: object, files: Record<string, string> = {}) {
  const path = scratch({ "task.json": JSON.stringify(task), ...files });
  const command = (...args: string[]) => cli(args, { cwd: path() });
  const items = () => jsonLines(readFileSync(path("out.jsonl"), "utf8"));
  return {
    path,
    command,
    items,
    titles: () => titlesOf(items()),
    rewrite: (changed: object) => writeFileSync(path("task.json"), JSON.stringify(changed)),
    start: (...flags: string[]) => startCli([...RUN, ...flags], { cwd: path() }),
    /** Runs the task, expects it to succeed, and answers with its report. */
    async crawl(...flags: string[]) {
      const { code, stderr } = await command(...RUN, "--json", ...flags);
      expect(code, stderr).toBe(0);
      return jsonLines(stderr).at(-1);
    },
    /** What a command answers with --json. */
    async ask(...args: string[]) {
      const { code, stdout, stderr } = await command(...args, "--json");
      expect(code, stderr).toBe(0);
      return JSON.parse(stdout);
    },
  };
}
