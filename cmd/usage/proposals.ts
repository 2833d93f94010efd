import { type Command, InvalidArgumentError } from "commander";
import { clientCommand } from "./kinds.ts";

const proposals = (): Promise<typeof import("../commands/tasks/proposals.ts")> =>
  import("../commands/tasks/proposals.ts");

export function addProposalCommands(program: Command): void {
  const group = program.command("proposal").description("see and apply the mended rules that a server proposes");
  clientCommand(group, "list", "list the tasks' proposals").action(async (flags) => (await proposals()).list(flags));
  clientCommand(group, "show <name>", "show a task's proposal with its evidence").action(async (name, flags) =>
    (await proposals()).show(name, flags),
  );
  const decisions = { apply: "save it as a new version of the task, and run that", dismiss: "turn it down" };
  for (const verb of ["apply", "dismiss"] as const) {
    clientCommand(group, `${verb} <name>`, decisions[verb])
      .option("--id <number>", "refuse if the task's proposal is no longer this one", proposalId)
      .action(async (name, flags) => (await proposals())[verb](name, flags));
  }
}

function proposalId(typed: string): number {
  if (/^[1-9]\d{0,14}$/.test(typed)) return Number(typed);
  throw new InvalidArgumentError("Give the number that `proposal list` shows.");
}
