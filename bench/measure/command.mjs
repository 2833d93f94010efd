// Time, CPU and memory, of a command from start to exit or of running servers. Both read the same counters.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { endedCpuSeconds, peakResidentBytes, sum, treeCpuSeconds, treeOf } from "./proc.mjs";

const SAMPLE_MS = 25;
const LIST_TREE_MS = 1000;

/** The returned function stops watching and gives the sum of the peaks of the tree's processes. */
function watchMemory(root) {
  const peaks = new Map([[root, 0]]);
  const list = () => treeOf(root).forEach((pid) => peaks.set(pid, peaks.get(pid) ?? 0));
  const sample = () => peaks.forEach((peak, pid) => peaks.set(pid, Math.max(peak, peakResidentBytes(pid))));
  const timers = [setInterval(list, LIST_TREE_MS), setInterval(sample, SAMPLE_MS)];
  return () => {
    timers.forEach(clearInterval);
    return sum([...peaks.values()]);
  };
}

/**
 * One at a time, since the CPU time is that of all children that end meanwhile. The command inherits no settings, such
 * as a proxy, from the environment. `meanwhile` gets the child.
 */
export async function measureCommand([program, ...args], { folder, statuses = [0], meanwhile }) {
  const [cpuBefore, startedAt] = [endedCpuSeconds(), performance.now()];
  const env = { PATH: process.env.PATH, HOME: folder, LANG: "C.UTF-8", PYTHONDONTWRITEBYTECODE: "1" };
  const child = spawn(program, args, { cwd: folder, env, stdio: ["ignore", "ignore", "pipe"] });
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  let said = "";
  child.stderr.on("data", (text) => (said = (said + text).slice(-4000)));
  const stopWatching = watchMemory(child.pid);
  try {
    const [[status, signal]] = await Promise.all([once(child, "close"), meanwhile?.(child)]);
    const seconds = (performance.now() - startedAt) / 1000;
    if (!statuses.includes(status)) throw new Error(`it ended with ${signal ?? `status ${status}`}:\n${said}`);
    return { seconds, cpuSeconds: endedCpuSeconds() - cpuBefore, peakBytes: stopWatching() };
  } finally {
    stopWatching();
    kill();
    process.off("exit", kill);
  }
}

/** The returned function gives the servers' CPU time since now, and their peak memory since they started. */
export function watchServers(pids) {
  const cpuSeconds = () => sum(pids.map(treeCpuSeconds));
  const before = cpuSeconds();
  return () => ({ cpuSeconds: cpuSeconds() - before, peakBytes: sum(pids.flatMap(treeOf).map(peakResidentBytes)) });
}
