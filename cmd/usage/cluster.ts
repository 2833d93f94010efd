// The commands for a cluster as a whole, and for its nodes.
import type { Command } from "commander";
import { clientCommand, serverCommand } from "./kinds.ts";

const halts = (): Promise<typeof import("../commands/admin/nodes.ts")> => import("../commands/admin/nodes.ts");

export function addClusterCommands(program: Command): void {
  // `nodes` takes the flags that it shares with its subcommands, wherever they stand.
  const nodes = serverCommand(program, "nodes", "list a cluster's masters and workers, or drain a worker").action(
    async (flags) => (await import("../commands/admin/nodes.ts")).nodes(flags),
  );
  serverCommand(nodes, "drain <id>", "move a worker's runs to others, and give it no more")
    .option("--wait", "wait until it has finished what is under way")
    .action(async (id, _, command: Command) => (await halts()).drain(id, command.optsWithGlobals()));
  serverCommand(nodes, "undrain <id>", "let a drained worker take runs again").action(async (id, _, command: Command) =>
    (await halts()).undrain(id, command.optsWithGlobals()),
  );

  const cluster = program.command("cluster").description("pause or resume all fetching");
  for (const [change, summary] of [
    ["pause", "stop all fetching, for every tenant"],
    ["resume", "let the cluster fetch again"],
  ] as const) {
    clientCommand(cluster, change, summary).action(async (flags) => (await halts()).changeCluster(change, flags));
  }
}
