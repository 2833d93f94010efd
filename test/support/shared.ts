import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** A path in the folder of outside test data beside the project, or null, with a notice, where that is absent. */
export function sharedPath(name: string) {
  const path = fileURLToPath(new URL(`../../../shared/${name}`, import.meta.url));
  if (existsSync(path)) return path;
  console.warn(`Skipping the tests that need ../shared/${name}, which is absent`);
  return null;
}
