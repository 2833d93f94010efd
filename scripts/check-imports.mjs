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
};
const RELATIVE_IMPORT = /\b(?:from|import)\s*\(?\s*"(\.[^"]*)"/g;

for (const [folder, allowed] of Object.entries(MAY_IMPORT)) {
  if (!existsSync(folder)) continue;
  for (const name of readdirSync(folder, { recursive: true }).filter((file) => file.endsWith(".ts"))) {
    const file = join(folder, name);
    for (const [, specifier] of readFileSync(file, "utf8").matchAll(RELATIVE_IMPORT)) {
      const [target] = join(dirname(file), specifier).split(sep);
      if (target === folder || allowed.includes(target)) continue;
      console.error(`${file}: ${folder}/ may not import ${specifier}`);
      process.exitCode = 1;
    }
  }
}
