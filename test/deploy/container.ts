// Gives a container's arguments and variables to the real program.
import { expect, vi } from "vitest";
import { loadConfig } from "../../cmd/config/load.ts";
import { cli, jsonLines, startCli, until } from "../support/cli.ts";

interface Container {
  args: string[];
  env: Record<string, string>;
}

const configPath = ({ args }: Container) => args[args.indexOf("--config") + 1];

export async function configOf(container: Container) {
  for (const [name, value] of Object.entries(container.env)) vi.stubEnv(name, value);
  return loadConfig(configPath(container)).finally(() => vi.unstubAllEnvs());
}

export async function check(container: Container) {
  const { stdout, stderr } = await cli(["check", configPath(container), "--json"], { env: container.env });
  expect(stderr).toBe("");
  return JSON.parse(stdout);
}

/** Starts the node on free ports. It listens, and waits for its servers. */
export async function startNode({ args, env }: Container) {
  const node = startCli([...args, "--http", "127.0.0.1:0", "--grpc", "127.0.0.1:0"], { env });
  await until(() => /"Listening".*\n/.test(node.output.stderr) || node.child.exitCode !== null, { timeoutMs: 50_000 });
  expect(node.output.stderr).toContain("Listening");
  const [listening] = jsonLines(/.*"Listening".*/.exec(node.output.stderr)![0]);
  const statusOf = async (path: string, headers = {}) =>
    (await fetch(`http://${listening.http}${path}`, { headers })).status;
  return { ...node, listening, statusOf };
}
