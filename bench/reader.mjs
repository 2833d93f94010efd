// How many MB of HTML a CPU second reads: with stock parse5 ("stock"), with our parser into a flat tree ("parse") and
// on into objects ("objects"), and in a whole read that takes the title and every link, as a field ("extract") or as requests ("follow").
// Run `npm run build` first. Arguments, if any, choose among those five.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { parse } from "parse5";
import { adapter } from "parse5-htmlparser2-tree-adapter";
import { parseHtml, parseMarkup } from "../dist/spider/page/parse/html.js";
import { createReader } from "../dist/spider/page/reader.js";
import { createRouter } from "../dist/spider/router.js";
import { parseTask } from "../dist/spider/task/parse.js";

const SETS = {
  "PostgreSQL manual": "/usr/share/doc/postgresql-doc-15/html",
  "Python manual": "/usr/share/doc/python3.11/html",
  "real pages": fileURLToPath(new URL("../../shared/data/pages", import.meta.url)),
};
const ROUNDS = 5;
const SITE = "http://docs.example/";

const taskOf = (rule) => parseTask({ name: "bench", seeds: [SITE], rules: { page: rule } });
const crawl = taskOf({ fields: { title: "title" }, follow: [{ selector: "a[href]" }] });
const extraction = taskOf({ fields: { title: "title", links: { selector: "a[href]", attribute: "href", all: true } } });
const route = createRouter(crawl);

function reading(task) {
  const read = createReader(task);
  return async ({ page }) => {
    const result = await read(page);
    if (result.kind === "failed") throw new Error(`${page.request.url}: ${result.detail}`);
  };
}

const WAYS = {
  stock: ({ text }) => parse(text, { treeAdapter: adapter }),
  parse: ({ page }) => parseMarkup(page.body).release?.(),
  objects: ({ text }) => parseHtml(text),
  extract: reading(extraction),
  follow: reading(crawl),
};

function load(folder) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => /\.html(\.gz)?$/.test(name));
  return names.map((name) => {
    const file = readFileSync(join(folder, name));
    const body = name.endsWith(".gz") ? gunzipSync(file) : file;
    const request = route(new URL(name, SITE), {});
    return { text: body.toString(), page: { request, status: 200, headers: { "content-type": "text/html" }, body } };
  });
}

/** The median round. CPU time covers every thread, and so the collector and the compiler too. */
async function cpuSeconds(way, samples) {
  const rounds = [];
  while (rounds.length < ROUNDS) {
    const before = process.cpuUsage();
    for (const sample of samples) await way(sample);
    const { user, system } = process.cpuUsage(before);
    rounds.push((user + system) / 1e6);
  }
  return rounds.sort((a, b) => a - b)[ROUNDS >> 1];
}

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(WAYS);
const table = {};
for (const [name, folder] of Object.entries(SETS)) {
  if (!existsSync(folder)) {
    console.warn(`Skipping the ${name}: ${folder} is absent`);
    continue;
  }
  const samples = load(folder);
  const megabytes = samples.reduce((sum, { page }) => sum + page.body.length, 0) / 1e6;
  table[name] = { pages: samples.length, MB: Number(megabytes.toFixed(1)) };
  for (const way of chosen) table[name][way] = Number((megabytes / (await cpuSeconds(WAYS[way], samples))).toFixed(1));
}
console.log("MB per CPU second.");
console.table(table);
