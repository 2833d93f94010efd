// What Linux says about processes.
import { readdirSync, readFileSync } from "node:fs";

const TICKS_PER_SECOND = 100;

export function readProc(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return ""; // It has ended since the listing.
  }
}

/** Numbered as in proc(5). The second field is a name, which may hold spaces. */
function statFields(pid, ...numbers) {
  const text = readProc(pid, "stat");
  const fields = text.slice(text.lastIndexOf(")") + 2).split(" ");
  return numbers.map((number) => Number(fields[number - 3] ?? 0));
}

export const sum = (values) => values.reduce((total, value) => total + value, 0);

export function treeOf(root) {
  const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
  const parents = pids.map((pid) => [pid, ...statFields(pid, 4)]);
  const tree = new Set([root]);
  for (const member of tree) for (const [pid, parent] of parents) if (parent === member) tree.add(pid);
  return [...tree];
}

/** User and system time of a running process, its threads and its descendants. */
export const treeCpuSeconds = (root) =>
  sum(treeOf(root).flatMap((pid) => statFields(pid, 14, 15, 16, 17))) / TICKS_PER_SECOND;

/** The same counters, summed over the children of this process that have ended. */
export const endedCpuSeconds = () => sum(statFields("self", 16, 17)) / TICKS_PER_SECOND;

/** The most that the process has had resident, as the kernel recorded it. */
export const peakResidentBytes = (pid) => 1024 * Number(/^VmHWM:\s+(\d+)/m.exec(readProc(pid, "status"))?.[1] ?? 0);
