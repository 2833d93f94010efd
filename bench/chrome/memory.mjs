// Linux only. PSS divides shared pages among the processes that share them, so it can be summed over a tree.
import { readdirSync, readFileSync } from "node:fs";

function read(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return ""; // It has ended since the listing.
  }
}

export function treePssBytes(root) {
  const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  const parents = pids.map((pid) => [pid, /^PPid:\s+(\d+)/m.exec(read(pid, "status"))?.[1]]);
  const tree = new Set([String(root)]);
  for (const member of tree) for (const [pid, parent] of parents) if (parent === member) tree.add(pid);
  const pssKiB = (pid) => Number(/^Pss:\s+(\d+)/m.exec(read(pid, "smaps_rollup"))?.[1] ?? 0);
  return 1024 * [...tree].reduce((sum, pid) => sum + pssKiB(pid), 0);
}

/** The sizes sampled while each quarter of the pages was served. */
export function byQuarter(samples, servedAt) {
  const edge = (quarter) => servedAt[Math.round(((servedAt.length - 1) * quarter) / 4)];
  const during = (quarter) => samples.filter(({ at }) => at >= edge(quarter) && at < edge(quarter + 1));
  return [0, 1, 2, 3].map((quarter) => during(quarter).map(({ sizeBytes }) => sizeBytes));
}
