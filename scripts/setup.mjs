// Installs the dependencies when they are missing or the lock file has changed, so a fresh clone needs no other step.
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const stale = changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json");

if (stale || !changedAt("node_modules/typescript")) {
  console.error("Installing dependencies with npm ci");
  const { status } = spawnSync("npm ci --include=dev --ignore-scripts", { stdio: ["ignore", 2, 2], shell: true });
  process.exit(status ?? 1);
}
