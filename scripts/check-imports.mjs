// Holds the direction of imports between the top-level folders, as docs/architecture.md draws it.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";

const MAY_IMPORT = {
  spider: [],
  proto: [],
  cluster: [],
  engine: ["spider"],
  storage: ["spider", "engine"],
  worker: ["spider", "engine", "cluster", "proto"],
  master: ["spider", "engine", "cluster", "proto"],
  cmd: ["spider", "engine", "storage", "worker", "master", "cluster", "proto"],
  console: [],
};
/** The console is a client like any other. It shares only the types of the API, the schema, the outline of a task's text
 * and the parts of the parser that give a page's tree its shape. */
const PUBLIC = [
  "proto/messages.ts",
  "spider/json.ts",
  "spider/outline/",
  "spider/page/parse/rendered.ts",
  "spider/page/parse/shadow-roots.ts",
  "task.schema.json",
].map((path) => join(path));
const RELATIVE_IMPORT = /\b(?:from|import)\s*\(?\s*"(\.[^"]*)"/g;

for (const [folder, allowed] of Object.entries(MAY_IMPORT)) {
  if (!existsSync(folder)) continue;
  for (const name of readdirSync(folder, { recursive: true }).filter((file) => /\.tsx?$/.test(file))) {
    const file = join(folder, name);
    for (const [, specifier] of readFileSync(file, "utf8").matchAll(RELATIVE_IMPORT)) {
      const path = join(dirname(file), specifier);
      const [target] = path.split(sep);
      if (
        target === folder ||
        allowed.includes(target) ||
        (folder === "console" && PUBLIC.some((each) => path.startsWith(each)))
      )
        continue;
      console.error(`${file}: ${folder}/ may not import ${specifier}`);
      process.exitCode = 1;
    }
  }
}
