// Spinneret against Crawlee's PlaywrightCrawler on one site, browser and number of tabs; then Spinneret's memory.
import { deepStrictEqual } from "node:assert";
import { fork, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { makeFolder, removeFolder, requireProgram } from "../../scripts/servers/daemon.mjs";
import { median } from "../measure/rounds.mjs";
import { CRAWLERS } from "./crawlers.mjs";
import { byQuarter, treePssBytes } from "./memory.mjs";

const USAGE = `npm run bench:chrome -- [--pages 300] [--repeats 3] [--memory-pages 2000] [--tabs 4] [--only spinneret|crawlee]
A count of 0 pages skips that part.`;
const SAMPLE_MS = 1000;

function readFlags() {
  const defaults = { pages: "300", repeats: "3", "memory-pages": "2000", tabs: "4", only: "" };
  const options = Object.entries(defaults).map(([name, value]) => [name, { type: "string", default: value }]);
  try {
    const { only, ...counts } = parseArgs({ options: Object.fromEntries(options) }).values;
    const [pages, repeats, memoryPages, tabs] = [counts.pages, counts.repeats, counts["memory-pages"], counts.tabs].map(
      Number,
    );
    const names = Object.keys(CRAWLERS).filter((name) => !only || name === only);
    const whole = Object.values(counts).every((count) => /^\d+$/.test(count));
    if (!whole || !tabs || !repeats || !names.length) throw new Error("A flag has a value that it cannot take");
    return { pages, repeats, memoryPages, tabs, names };
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    return process.exit(2);
  }
}

const { pages, repeats, memoryPages, tabs, names } = readFlags();
const chromium = requireProgram("chromium");
const site = fork(new URL("site.mjs", import.meta.url));
const [origin] = await once(site, "message");

async function crawl(name, count, { sampled = false } = {}) {
  const folder = makeFolder("bench");
  const out = join(folder, "items.jsonl");
  const samples = [];
  let sampler;
  try {
    const args = CRAWLERS[name]({ seed: `${origin}/${count}/p/0`, tabs, chromium, folder, out });
    const startedAt = performance.now();
    const child = spawn(process.execPath, args, { cwd: folder, stdio: ["ignore", "ignore", "pipe"] });
    let said = "";
    child.stderr.on("data", (text) => (said = (said + text).slice(-4000)));
    const sample = () => samples.push({ at: Date.now(), sizeBytes: treePssBytes(child.pid) });
    if (sampled) sampler = setInterval(sample, SAMPLE_MS);
    const [status] = await once(child, "exit");
    const seconds = (performance.now() - startedAt) / 1000;
    if (status !== 0) throw new Error(`${name} ended with status ${status}:\n${said}`);
    site.send("times");
    const [servedAt] = await once(site, "message");
    const steady = (1000 * (count - 1)) / (servedAt.at(-1) - servedAt[0]);
    return { items: readItems(name, out, count), whole: count / seconds, steady, samples, servedAt };
  } finally {
    clearInterval(sampler);
    removeFolder(folder);
  }
}

function readItems(name, file, count) {
  const lines = readFileSync(file, "utf8").split("\n").filter(Boolean);
  const items = lines.map((line) => JSON.parse(line)).map(({ title, price }) => `${title}: ${price}`);
  const distinct = new Set(items).size;
  if (items.length === count && distinct === count) return items.sort();
  throw new Error(`${name} gave ${items.length} items, ${distinct} of them distinct, for ${count} pages`);
}

async function compare() {
  console.log(`${pages} pages in ${tabs} tabs. Pages/s of the whole process, and from the first page to the last:`);
  const row = (label, { whole, steady }) =>
    console.log(`  ${label.padEnd(20)}${whole.toFixed(2).padStart(8)}${steady.toFixed(2).padStart(8)}`);
  const runs = [];
  for (let repeat = 1; repeat <= repeats; repeat++) {
    // Each goes first in turn, so that neither always finds the caches warm.
    for (const name of repeat % 2 ? names : names.toReversed()) {
      const run = { name, ...(await crawl(name, pages)) };
      runs.push(run);
      deepStrictEqual(run.items, runs[0].items, `${name} gave other items than ${runs[0].name}`);
      row(`${name}, run ${repeat}`, run);
    }
  }
  const [ours, theirs] = names.map((name) => {
    const own = runs.filter((run) => run.name === name);
    const middle = { whole: median(own.map(({ whole }) => whole)), steady: median(own.map(({ steady }) => steady)) };
    row(`${name}, median`, middle);
    return middle;
  });
  if (theirs) row("ratio", { whole: ours.whole / theirs.whole, steady: ours.steady / theirs.steady });
  console.log(`Every run gave the same ${pages} items.`);
}

async function measureMemory() {
  const { samples, servedAt, whole } = await crawl("spinneret", memoryPages, { sampled: true });
  console.log(`Spinneret and its browsers over ${memoryPages} pages, at ${whole.toFixed(2)} pages/s (PSS):`);
  const mib = (sizeBytes) => `${Math.round(sizeBytes / 2 ** 20)} MiB`;
  for (const [index, sizes] of byQuarter(samples, servedAt).entries()) {
    const text = sizes.length ? `median ${mib(median(sizes))}, peak ${mib(Math.max(...sizes))}` : "too short to sample";
    console.log(`  quarter ${index + 1}: ${text}`);
  }
}

try {
  if (pages) await compare();
  if (memoryPages && names.includes("spinneret")) await measureMemory();
} finally {
  site.disconnect();
}
