// The commands that submit a task, and that watch, steer and export its runs.
import { type Command, Option } from "commander";
import { FILE_FORMATS } from "../../spider/formats.ts";
import type { ClientFlags } from "../client/rpc.ts";
import type { ExportFlags } from "../commands/tasks/export.ts";
import type { ReextractFlags } from "../commands/tasks/reextract.ts";
import type { StartFlags, SubmitFlags } from "../commands/tasks/submit.ts";
import { clientCommand, exitWith, serverCommand, logOption } from "./kinds.ts";

const inspect = (): Promise<typeof import("../commands/tasks/inspect.ts")> => import("../commands/tasks/inspect.ts");
const steer = (): Promise<typeof import("../commands/tasks/steer.ts")> => import("../commands/tasks/steer.ts");

export function addSubmitCommand(program: Command): void {
  serverCommand(program, "submit <task>", "save a task on a server, and start it or its schedule")
    .option("--wait", "show its progress until it ends")
    .addOption(new Option("--no-start", "only save it").conflicts("wait"))
    .action(async (task: string, flags: SubmitFlags) =>
      exitWith(await (await import("../commands/tasks/submit.ts")).submit(task, flags)),
    );
}

export function addTaskCommands(program: Command): void {
  serverCommand(program, "start <name>", "start a run of a saved task now, whatever its schedule says")
    .option("--wait", "show its progress until it ends")
    .action(async (name: string, flags: StartFlags) =>
      exitWith(await (await import("../commands/tasks/submit.ts")).start(name, flags)),
    );

  clientCommand(program, "list", "list the tasks")
    .option("--label <label...>", "only those with all of these labels, each a word or name=value")
    .action(async (flags: ClientFlags) => (await inspect()).list(flags));

  clientCommand(program, "status <name>", "show a task's latest run").action(async (name: string, flags: ClientFlags) =>
    (await inspect()).status(name, flags),
  );

  for (const [change, summary] of [
    ["pause", "stop fetching for a task's run until it is resumed"],
    ["resume", "let a paused run go on"],
    ["cancel", "end a task's run, and keep its items"],
  ] as const) {
    clientCommand(program, `${change} <name>`, summary).action(async (name: string, flags: ClientFlags) =>
      (await steer()).change(change, name, flags),
    );
  }

  clientCommand(program, "accept <name>", "let a run stand that failed its checks").action(
    async (name: string, flags: ClientFlags) => (await steer()).accept(name, flags),
  );

  clientCommand(program, "why <name> <url>", "say what became of a URL, and why").action(
    async (name: string, url: string, flags: ClientFlags) => (await inspect()).why(name, url, flags),
  );

  clientCommand(program, "failures <name>", "list the dead letters by reason")
    .option("--reason <reason>", "list all that have this reason")
    .action(async (name: string, flags: ClientFlags) => (await inspect()).failures(name, flags));

  clientCommand(program, "unreadable <name>", "list the messages that a run's intakes have set aside").action(
    async (name: string, flags: ClientFlags) => (await import("../commands/tasks/inspect.ts")).unreadable(name, flags),
  );

  clientCommand(program, "retry <name>", "queue the dead letters again")
    .option("--reason <reason>", "only those with this reason")
    .action(async (name: string, flags: ClientFlags) => (await steer()).retry(name, flags));

  clientCommand(program, "export <name>", "write the items of a task's latest run")
    .option("--out <file>", "write to this file, or as Markdown files to DIR/, instead of to stdout")
    .option(
      "--format <format>",
      `${FILE_FORMATS.join(", ")} or markdown; by default that of the file's extension, the task's, or jsonl`,
    )
    .option("--run <number>", "an earlier run")
    .option("--changes", "only what differs from the last successful run before it, with _change")
    .action(async (name: string, flags: ExportFlags) =>
      (await import("../commands/tasks/export.ts")).exportItems(name, flags),
    );

  clientCommand(
    program,
    "reextract <task>",
    "apply a task file's or a saved task's rules to its latest archive, with no network",
  )
    .option("--out <file>", "write the items here")
    .option("--run <number>", "read this run's archive")
    .option("--fresh", "start a new run even if one is unfinished")
    .option("--wait", "on a server, show its progress until it ends")
    .addOption(logOption())
    .action(async (task: string, flags: ReextractFlags) =>
      exitWith(await (await import("../commands/tasks/reextract.ts")).reextract(task, flags)),
    );
}

export function addScheduleCommands(program: Command): void {
  const schedule = program.command("schedule").description("stop or start a task's schedule");
  for (const [change, summary] of [
    ["stop", "start no more runs; one that is under way goes on"],
    ["start", "start runs at the schedule's times, from now on"],
  ] as const) {
    clientCommand(schedule, `${change} <name>`, summary).action(async (name: string, flags: ClientFlags) =>
      (await import("../commands/tasks/steer.ts")).changeSchedule(change, name, flags),
    );
  }
}
