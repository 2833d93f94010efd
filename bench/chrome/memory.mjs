// Linux only. PSS divides shared pages among the processes that share them, so it can be summed over a tree.
import { readProc, treeOf } from "../measure/proc.mjs";

export function treePssBytes(root) {
  const pssKiB = (pid) => Number(/^Pss:\s+(\d+)/m.exec(readProc(pid, "smaps_rollup"))?.[1] ?? 0);
  return 1024 * treeOf(root).reduce((sum, pid) => sum + pssKiB(pid), 0);
}

/** The sizes sampled while each quarter of the pages was served. */
export function byQuarter(samples, servedAt) {
  const edge = (quarter) => servedAt[Math.round(((servedAt.length - 1) * quarter) / 4)];
  const during = (quarter) => samples.filter(({ at }) => at >= edge(quarter) && at < edge(quarter + 1));
  return [0, 1, 2, 3].map((quarter) => during(quarter).map(({ sizeBytes }) => sizeBytes));
}
