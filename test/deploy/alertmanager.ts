// A real Alertmanager on loopback, and amtool pointed at it.
import { expect, onTestFinished } from "vitest";
import { daemon, requireProgram } from "../../scripts/servers/daemon.mjs";
import { freePort } from "../../scripts/servers/free-port.mjs";
import { startProcess } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";

export async function amtool(...args: string[]) {
  const { code, stdout, stderr } = await startProcess(requireProgram("amtool"), args).ended;
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

export async function startAlertmanager(config: string) {
  const path = scratch({ "alertmanager.yml": config });
  const address = `127.0.0.1:${await freePort()}`;
  const server = daemon({
    program: requireProgram("prometheus-alertmanager"),
    args: [
      `--config.file=${path("alertmanager.yml")}`,
      `--storage.path=${path("data")}`,
      `--web.listen-address=${address}`,
      "--cluster.listen-address=",
    ],
    log: path("log"),
    answers: async () => (await fetch(`http://${address}/-/ready`)).ok,
  });
  onTestFinished(() => server.kill());
  await server.start();

  /** The alert began an hour ago, so its group does not wait for others. */
  function fire(labels: Record<string, string>) {
    const pairs = Object.entries(labels).map(([name, value]) => `${name}=${value}`);
    const start = new Date(Date.now() - 3_600_000).toISOString();
    return amtool(`--alertmanager.url=http://${address}`, "alert", "add", `--start=${start}`, ...pairs);
  }
  return { fire };
}
