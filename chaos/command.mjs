import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export const MAIN = fileURLToPath(new URL("../dist/cmd/main.js", import.meta.url));

/** Runs `spinneret` to its end, or to the end of this process. */
export function command(...args) {
  const running = promisify(execFile)(process.execPath, [MAIN, ...args], { timeout: 120_000 });
  process.once("exit", () => running.child.kill("SIGKILL"));
  return running;
}
