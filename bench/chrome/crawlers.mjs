// The command line of each crawler for one job: `{ seed, tabs, chromium, folder, out }`.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { installFromNpm } from "../peers/install.mjs";
import { MAIN, ROOT } from "../paths.mjs";

const RIVAL = { "@crawlee/playwright": "3.18.1", playwright: "1.66.1" };

export const CRAWLERS = {
  spinneret({ seed, tabs, folder, out }) {
    const task = join(folder, "bench.toml");
    const lines = [
      'name = "bench"',
      `seeds = ["${seed}"]`,
      'fetcher = "chrome"',
      'rate_limit = "none"',
      `host_concurrency = ${tabs}`,
      `chrome = { wait_for = ".product", max_concurrent_tabs = ${tabs} }`,
      "[rules.product]",
      'follow = [{ selector = "a.related" }]',
      'fields = { title = "h1", price = ".price" }',
    ];
    writeFileSync(task, `${lines.join("\n")}\n`);
    return [MAIN, "run", task, "--data", join(folder, "data"), "--out", out];
  },
  crawlee(job) {
    return [join(ROOT, "bench/chrome/crawlee.mjs"), JSON.stringify({ ...job, from: installFromNpm(RIVAL) })];
  },
};
