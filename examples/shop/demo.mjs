// Starts the shop, crawls it with the real command, and shows the items.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { startShop } from "./site.mjs";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const COLUMNS = ["sku", "title", "price", "stock", "tags"];
const SHOWN = 12;

async function crawl(origin, data, out) {
  const args = ["dist/cmd/main.js", "run", "examples/shop/shop.toml", "--data", data, "--out", out];
  console.log(`$ SHOP_URL=${origin} node ${args.join(" ")}\n`);
  const env = { ...process.env, SHOP_URL: origin };
  const [status] = await once(spawn(process.execPath, args, { cwd: ROOT, env, stdio: "inherit" }), "exit");
  return status ?? 1;
}

function show(items) {
  const shown = items.toSorted((a, b) => a.sku.localeCompare(b.sku)).slice(0, SHOWN);
  const rows = [COLUMNS, ...shown.map((item) => COLUMNS.map((name) => [item[name]].flat().join(", ")))];
  const widths = COLUMNS.map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const pad = (cell, column) =>
    COLUMNS[column] === "price" ? cell.padStart(widths[column]) : cell.padEnd(widths[column]);
  const [header, ...lines] = rows.map((row) => row.map(pad).join("  ").trimEnd());
  console.log(["", header, widths.map((width) => "─".repeat(width)).join("  "), ...lines].join("\n"));
  console.log(`\n${shown.length} of ${items.length} items. The task is examples/shop/shop.toml.`);
  console.log("The shop has one dead link, and a cart that its robots.txt forbids, so the summary names both.");
}

// Ctrl-C reaches the crawl too. Outlive it, to clean up.
process.on("SIGINT", () => {});
const shop = await startShop();
const data = await mkdtemp(join(tmpdir(), "spinneret-demo-"));
try {
  const out = join(data, "shop.jsonl");
  process.exitCode = await crawl(shop.origin, data, out);
  if (process.exitCode === 0) {
    const lines = (await readFile(out, "utf8")).split("\n").filter(Boolean);
    show(lines.map((line) => JSON.parse(line)));
  }
} finally {
  await shop.close();
  await rm(data, { recursive: true, force: true });
}
