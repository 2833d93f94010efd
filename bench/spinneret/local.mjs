// Spinneret as one command, on SQLite.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { checkItems, readItems } from "../items.mjs";
import { measureCommand } from "../measure/command.mjs";
import { MAIN } from "../paths.mjs";

export const dataIn = (folder) => join(folder, "data");
export const itemsIn = (folder) => join(folder, "items.jsonl");

/** A command that works on the folder's store and writes its items. */
export function measureSpinneret(args, { nodeFlags, folder, ...options }) {
  const files = ["--data", dataIn(folder), "--out", itemsIn(folder)];
  return measureCommand([process.execPath, ...nodeFlags, MAIN, ...args, ...files], { folder, ...options });
}

export function writeTask(folder, task) {
  const path = join(folder, "task.json");
  writeFileSync(path, JSON.stringify(task));
  return path;
}

export async function crawlLocally(task, { site, folder, nodeFlags }) {
  const cost = await measureSpinneret(["run", writeTask(folder, task)], { folder, nodeFlags });
  await checkItems(readItems(itemsIn(folder)), site);
  return { ...cost, rate: site.count / cost.seconds };
}
