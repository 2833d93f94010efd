import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { removeFolder } from "../../scripts/servers/daemon.mjs";

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

function summarize(runs) {
  const medians = Object.keys(runs[0]).map((key) => [key, median(runs.map((run) => run[key]))]);
  return { ...Object.fromEntries(medians), runs };
}

/**
 * Calls `measure(entry, emptyFolder)` for each entry in each round; it resolves to a table of numbers. The order
 * rotates, so that none always follows the same one. Gives a Map from entries to their medians and their `runs`.
 */
export async function takeTurns({ name, folder, rounds }, entries, measure, describe) {
  const runs = new Map(entries.map((entry) => [entry, []]));
  for (let round = 0; round < rounds; round++) {
    for (const turn of entries.keys()) {
      const entry = entries[(turn + round) % entries.length];
      const scratch = join(folder, "round");
      mkdirSync(scratch);
      const run = await measure(entry, scratch).catch((cause) => {
        throw new Error(`${entry}: ${cause.message}`, { cause });
      });
      removeFolder(scratch);
      runs.get(entry).push(run);
      console.error(`${name}, round ${round + 1}, ${entry}: ${describe(run)}`);
    }
  }
  return new Map(entries.map((entry) => [entry, summarize(runs.get(entry))]));
}
