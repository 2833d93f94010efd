import { spawnSync } from "node:child_process";

/** So few fit under any limit, and a small crawl is spared the asking. */
const FEW = 64;
/** Enough for the hosts that one process can keep busy at a request a second each. */
const MOST = 2048;

let limit: number | undefined;

/** Idle connections get at most a quarter of the files that the process may have open. */
export function isTooManyIdle(idle: number): boolean {
  return idle > FEW && idle > (limit ??= Math.min(MOST, openFilesLimit() / 4));
}

/** Node tells it only in `process.report`, which may block on a name look-up for every open socket. */
function openFilesLimit(): number {
  return Number(spawnSync("/bin/sh", ["-c", "ulimit -n"], { encoding: "utf8" }).stdout) || Number.POSITIVE_INFINITY;
}
