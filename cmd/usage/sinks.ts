import { type Command, InvalidArgumentError, Option } from "commander";
import { durationMs } from "../../spider/task/units.ts";
import { clientCommand, plainCommand, configOption, dataOption, logOption } from "./kinds.ts";

const refusals = (): Promise<typeof import("../commands/tasks/refusals.ts")> => import("../commands/tasks/refusals.ts");

export function sinkWaitOption(): Option {
  const summary = "after the crawl, how long to go on trying sinks that take nothing (default: 30s)";
  return new Option("--sink-wait <duration>", summary).argParser((typed) => {
    if (durationMs(typed) >= 1) return durationMs(typed);
    throw new InvalidArgumentError('Write it like "500ms", "30s" or "2h".');
  });
}

export function addSinkCommands(program: Command): void {
  plainCommand(program, "deliver <task>", "catch a task's sinks up with a data folder, without crawling")
    .addOption(dataOption())
    .addOption(configOption())
    .addOption(logOption())
    .addOption(sinkWaitOption())
    .option("--drop <sink>", "give up the backlog of a sink that the task no longer has")
    .action(async (task, flags) => {
      process.exitCode = await (await import("../commands/local/deliver.ts")).deliver(task, flags);
    });

  clientCommand(program, "refusals <name>", "list the items that sinks have refused, with the reasons")
    .option("--sink <name>", "only this sink's")
    .action(async (name, flags) => (await refusals()).refusals(name, flags));
  clientCommand(program, "resend <name>", "have the items that sinks refused sent again")
    .option("--sink <name>", "only to this sink")
    .option("--all", "the whole of the latest run instead")
    .action(async (name, flags) => (await refusals()).resend(name, flags));
}
