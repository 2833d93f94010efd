// For the image: makes the chosen optional peers dependencies in ./package.json and drops the others, so that
// `npm prune --omit=dev` keeps just those, at their locked versions.
import { readFileSync, writeFileSync } from "node:fs";

const { peerDependencies: peers, peerDependenciesMeta: _, ...manifest } = JSON.parse(readFileSync("package.json"));
const typed = (process.argv[2] ?? "").split(/[\s,]+/).filter((name) => name && name !== "none");

for (const name of typed.includes("all") ? Object.keys(peers) : typed) {
  if (!Object.hasOwn(peers, name)) {
    console.error(`DRIVERS: "${name}" is not a driver; write all, none, or any of ${Object.keys(peers).join(" ")}`);
    process.exit(2);
  }
  manifest.dependencies[name] = peers[name];
  delete manifest.devDependencies[name];
}
writeFileSync("package.json", JSON.stringify(manifest, null, 2));
