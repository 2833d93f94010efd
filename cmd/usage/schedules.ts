import type { Command } from "commander";
import type { ClientFlags } from "../client/client.ts";
import { clientCommand } from "./kinds.ts";

export function addScheduleCommands(program: Command): void {
  const schedule = program.command("schedule").description("stop or start a task's schedule");
  for (const [change, summary] of [
    ["stop", "start no more runs; one that is under way goes on"],
    ["start", "start runs at the schedule's times, from now on"],
  ] as const) {
    clientCommand(schedule, `${change} <name>`, summary).action(async (name: string, flags: ClientFlags) =>
      (await import("../commands/schedule.ts")).changeSchedule(change, name, flags),
    );
  }
}
