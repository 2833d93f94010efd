#!/usr/bin/env node
// The command line. Each command's code is loaded only when it is called, which keeps start-up short.
import { createRequire } from "node:module";
import { Command, CommanderError, Option } from "commander";
import { ClusterError, DuplicateIdError } from "../cluster/cluster.ts";
import { ReaderError } from "../engine/read/page-reader.ts";
import { StateError, StoreError } from "../engine/store.ts";
import { FILE_FORMATS } from "../spider/formats.ts";
import { InputError } from "../spider/input-error.ts";
import type { ClientFlags } from "./client/client.ts";
import { ServerError } from "./client/server-error.ts";
import type { ExportFlags } from "./commands/export.ts";
import type { ReextractFlags } from "./commands/reextract.ts";
import type { RunFlags } from "./commands/run.ts";
import type { SubmitFlags } from "./commands/submit.ts";
import type { TryFlags } from "./commands/try.ts";
import { printable } from "./print/terminal.ts";
import { addClusterCommands } from "./usage/cluster.ts";
import { clientCommand, plainCommand, serverCommand } from "./usage/kinds.ts";
import { addSavingCommands } from "./usage/saving.ts";
import { addScheduleCommands } from "./usage/schedules.ts";
import { addSinkCommands, sinkWaitOption } from "./usage/sinks.ts";
import { addTenancyCommands } from "./usage/tenancy.ts";

const { version, description } = createRequire(import.meta.url)("spinneret/package.json") as {
  version: string;
  description: string;
};
const program = new Command("spinneret").description(description).version(version).exitOverride();

const command = (usage: string, summary: string): Command => plainCommand(program, usage, summary);
const remote = (usage: string, summary: string): Command => serverCommand(program, usage, summary);
const client = (usage: string, summary: string): Command => clientCommand(program, usage, summary);
const dataOption = (): Option => new Option("--data <dir>", "the data folder").default(".spinneret");
const configOption = (): Option => new Option("--config <file>", "the configuration file");
const logOption = (): Option =>
  new Option("--log-level <level>", "how much to log").choices(["debug", "info", "warn", "error"]);
const server = (name: string, summary: string): Command =>
  command(name, summary)
    .addOption(configOption())
    .option("--http <address>", "where to serve HTTP, as host:port or :port")
    .option("--grpc <address>", "where to serve gRPC, as host:port or :port")
    .addOption(logOption());
const node = (name: string, summary: string): Command =>
  server(name, summary)
    .option("--id <id>", "its name in the cluster")
    .option("--podip <ip>", "the address at which others reach it");
const exitWith = (code: number | void): void => void (process.exitCode = code ?? process.exitCode);
const inspect = (): Promise<typeof import("./commands/inspect.ts")> => import("./commands/inspect.ts");
const steer = (): Promise<typeof import("./commands/steer.ts")> => import("./commands/steer.ts");

command("run <task|url>", "crawl with a task file or module, or turn a site into Markdown; an unfinished run resumes")
  .addOption(dataOption())
  .option("--out <file>", "write the items to this file, in its extension's format, or as Markdown files to DIR/")
  .option("--scope <path>", "with a URL: follow links under this path; by default the URL's folder")
  .option("--max-pages <count>", "with a URL: fetch at most this many pages")
  .option("--max-depth <links>", "with a URL: go at most this many links from it")
  .option("--rate-limit <rate>", 'with a URL: as "2/1s" or "none"; by default 10/1s')
  .option("--fetcher <name>", "with a URL: http, chrome or auto")
  .option("--fresh", "start a new run even if one is unfinished")
  .addOption(sinkWaitOption())
  .addOption(configOption())
  .addOption(logOption())
  .action(async (task: string, flags: RunFlags) => {
    // First, so that a thread loads its code on another core while this one loads the rest.
    const threads = (await import("../engine/read/threads.ts")).ReadingThreads.start();
    try {
      process.exitCode = await (await import("./commands/run.ts")).run(task, flags, threads);
    } finally {
      await threads.close();
    }
  });

command("try <task> <url>", "show one page's items and links, and which selectors found nothing")
  .option("--rule <name>", "the rule to read it with")
  .option("--archive", "read the page from the task's latest archive, with no network")
  .addOption(dataOption())
  .addOption(configOption())
  .addOption(new Option("--server <url>", "have this master make the trial").conflicts(["archive", "config", "data"]))
  .option("--key <key>", "the key to call it with (or SPINNERET_KEY)")
  .option("--tenant <name>", "the tenant that the cluster's administrator acts for")
  .option("--refetch", "ask the site again, though the server has a copy of the page")
  .action(async (task: string, url: string, flags: TryFlags) => {
    process.exitCode = await (await import("./commands/try.ts")).tryCommand(task, url, flags);
  });

command("check <file>", "check a task without fetching anything").action(
  async (file: string, flags: { json?: boolean }) => (await import("./commands/check.ts")).check(file, flags),
);

server("serve", "run a master and a worker in one process, on a data folder")
  .addOption(dataOption())
  .action(async (flags) => exitWith(await (await import("./commands/serve.ts")).serve(flags)));

node("master", "run a master of a cluster").action(async (flags) =>
  exitWith(await (await import("./commands/master.ts")).master(flags)),
);

node("worker", "run a worker of a cluster")
  .option(
    "--label <key=value>",
    "a label that tasks may require; repeatable",
    (label, all) => [...all, label],
    [] as string[],
  )
  .action(async (flags) => exitWith(await (await import("./commands/worker.ts")).worker(flags)));

remote("submit <task>", "save a task on a server, and start it or its schedule")
  .option("--wait", "show its progress until it ends")
  .addOption(new Option("--no-start", "only save it").conflicts("wait"))
  .action(async (task: string, flags: SubmitFlags) =>
    exitWith(await (await import("./commands/submit.ts")).submit(task, flags)),
  );

addClusterCommands(program);

client("list", "list the tasks").action(async (flags: ClientFlags) => (await inspect()).list(flags));

client("status <name>", "show a task's latest run").action(async (name: string, flags: ClientFlags) =>
  (await inspect()).status(name, flags),
);

for (const [change, summary] of [
  ["pause", "stop fetching for a task's run until it is resumed"],
  ["resume", "let a paused run go on"],
  ["cancel", "end a task's run, and keep its items"],
] as const) {
  client(`${change} <name>`, summary).action(async (name: string, flags: ClientFlags) =>
    (await steer()).change(change, name, flags),
  );
}

client("why <name> <url>", "say what became of a URL, and why").action(
  async (name: string, url: string, flags: ClientFlags) => (await inspect()).why(name, url, flags),
);

client("failures <name>", "list the dead letters by reason")
  .option("--reason <reason>", "list all that have this reason")
  .action(async (name: string, flags: ClientFlags) => (await inspect()).failures(name, flags));

client("unreadable <name>", "list the messages that a run's intakes have set aside").action(
  async (name: string, flags: ClientFlags) => (await import("./commands/unreadable.ts")).unreadable(name, flags),
);

client("retry <name>", "queue the dead letters again")
  .option("--reason <reason>", "only those with this reason")
  .action(async (name: string, flags: ClientFlags) => (await steer()).retry(name, flags));

client("export <name>", "write the items of a task's latest run")
  .option("--out <file>", "write to this file, or as Markdown files to DIR/, instead of to stdout")
  .option(
    "--format <format>",
    `${FILE_FORMATS.join(", ")} or markdown; by default that of the file's extension, the task's, or jsonl`,
  )
  .option("--run <number>", "an earlier run")
  .option("--changes", "only what differs from the last successful run before it, with _change")
  .action(async (name: string, flags: ExportFlags) => (await import("./commands/export.ts")).exportItems(name, flags));

client("reextract <task>", "apply a task file's or a saved task's rules to its latest archive, with no network")
  .option("--out <file>", "write the items here")
  .option("--run <number>", "read this run's archive")
  .option("--fresh", "start a new run even if one is unfinished")
  .option("--wait", "on a server, show its progress until it ends")
  .addOption(logOption())
  .action(async (task: string, flags: ReextractFlags) =>
    exitWith(await (await import("./commands/reextract.ts")).reextract(task, flags)),
  );

command("backup <folder>", "copy a data folder as it is at one moment, even while it is in use")
  .addOption(dataOption())
  .action(async (folder: string, flags: { data: string; json?: boolean }) =>
    (await import("./commands/backup.ts")).backup(folder, flags),
  );

addScheduleCommands(program);
addSinkCommands(program, [dataOption(), configOption(), logOption()]);
addSavingCommands(program);
addTenancyCommands(program);

function exitCodeOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const wrongCall = [InputError, StateError, DuplicateIdError].some((kind) => error instanceof kind);
  const away = [StoreError, ReaderError, ClusterError, ServerError].some((kind) => error instanceof kind);
  const explained = wrongCall || away || (error instanceof Error && "syscall" in error);
  const text = error instanceof Error ? (explained ? error.message : (error.stack ?? error.message)) : String(error);
  process.stderr.write(`spinneret: ${printable(text)}\n`);
  return wrongCall ? 2 : 1;
}

// A reader that has seen enough, as `head` has, is no error. Ending abruptly is always safe.
process.stdout.on("error", (error: NodeJS.ErrnoException) =>
  process.exit(error.code === "EPIPE" ? 0 : exitCodeOf(error)),
);

await program.parseAsync().catch((error: unknown) => {
  process.exitCode = exitCodeOf(error);
});
