// What the benchmarks need and the package does not depend on.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createEnvironment } from "../../scripts/conda-packages.mjs";
import { CACHE, ROOT } from "../paths.mjs";

const ALOUD = { stdio: ["ignore", 2, 2] };

export function installFromDebian(...names) {
  execFileSync(process.execPath, [join(ROOT, "scripts/system-packages.mjs"), ...names], ALOUD);
}

/** Without install scripts, so that no browser is downloaded. Returns the folder. */
export function installFromNpm(versions) {
  const folder = join(CACHE, "bench");
  if (Object.keys(versions).every((name) => existsSync(join(folder, "node_modules", name)))) return folder;
  const packages = Object.entries(versions).map(([name, version]) => `${name}@${version}`);
  console.error(`Installing into ${folder}: ${packages.join(", ")}`);
  mkdirSync(folder, { recursive: true });
  if (!existsSync(join(folder, "package.json"))) writeFileSync(join(folder, "package.json"), '{ "private": true }');
  const flags = ["--save-exact", "--ignore-scripts", "--no-audit", "--no-fund"];
  execFileSync("npm", ["install", "--prefix", folder, ...flags, ...packages], ALOUD);
  return folder;
}

/** Returns the path of the program that has the package's name. */
export function installFromConda(name) {
  const program = join(CACHE, name, "bin", name);
  if (existsSync(program)) return program;
  const command = createEnvironment(join(CACHE, name), [name]);
  if (!existsSync(program)) throw new Error(`it needs micromamba and \`${command}\``);
  return program;
}
