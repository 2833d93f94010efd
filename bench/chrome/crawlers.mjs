// The command line of each crawler for one job: `{ seed, tabs, chromium, folder, out }`.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const CACHE = join(ROOT, "node_modules/.cache/bench");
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
    return [join(ROOT, "dist/cmd/main.js"), "run", task, "--data", join(folder, "data"), "--out", out];
  },
  crawlee(job) {
    installCrawlee();
    return [join(ROOT, "bench/chrome/crawlee.mjs"), JSON.stringify({ ...job, from: CACHE })];
  },
};

/** Outside the package's dependencies, and without install scripts, so that no browser is downloaded. */
function installCrawlee() {
  if (Object.keys(RIVAL).every((name) => existsSync(join(CACHE, "node_modules", name)))) return;
  console.error("Installing Crawlee into node_modules/.cache/bench");
  mkdirSync(CACHE, { recursive: true });
  writeFileSync(join(CACHE, "package.json"), JSON.stringify({ private: true, dependencies: RIVAL }));
  const args = ["install", "--prefix", CACHE, "--ignore-scripts", "--no-audit", "--no-fund"];
  execFileSync("npm", args, { stdio: ["ignore", 2, 2] });
}
