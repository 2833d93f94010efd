// The commands that run a server.
import type { Command } from "commander";
import { exitWith, plainCommand, configOption, dataOption, logOption } from "./kinds.ts";

export function addServerCommands(program: Command): void {
  const server = (name: string, summary: string): Command =>
    plainCommand(program, name, summary)
      .addOption(configOption())
      .option("--http <address>", "where to serve HTTP, as host:port or :port")
      .option("--grpc <address>", "where to serve gRPC, as host:port or :port")
      .addOption(logOption());
  const node = (name: string, summary: string): Command =>
    server(name, summary)
      .option("--id <id>", "its name in the cluster")
      .option("--podip <ip>", "the address at which others reach it");

  server("serve", "run a master and a worker in one process, on a data folder")
    .addOption(dataOption())
    .action(async (flags) => exitWith(await (await import("../commands/servers/serve.ts")).serve(flags)));

  program
    .command("mcp")
    .description("give an agent tools to scrape, crawl and learn, by MCP on stdio")
    .addOption(configOption())
    .option("--data <dir>", "the data folder; one under ~/.spinneret-mcp by default")
    .addOption(logOption())
    .action(async (flags) => exitWith(await (await import("../commands/servers/mcp.ts")).mcp(flags)));

  node("master", "run a master of a cluster").action(async (flags) =>
    exitWith(await (await import("../commands/servers/master.ts")).master(flags)),
  );

  node("worker", "run a worker of a cluster")
    .option(
      "--label <key=value>",
      "a label that tasks may require; repeatable",
      (label, all) => [...all, label],
      [] as string[],
    )
    .action(async (flags) => exitWith(await (await import("../commands/servers/worker.ts")).worker(flags)));
}
