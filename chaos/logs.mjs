import { readFileSync } from "node:fs";

/** The whole JSON lines of a file, which may have others too, and may still be growing. */
export function readJsonLines(path) {
  const lines = readFileSync(path, "utf8").split("\n").slice(0, -1);
  return lines.filter((line) => line.startsWith("{")).map((line) => JSON.parse(line));
}
