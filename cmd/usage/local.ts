// The commands that work with a task file or a data folder, and need no server.
import { type Command, Option } from "commander";
import type { LearnFlags, MendFlags } from "../commands/local/learning.ts";
import type { LinksFlags } from "../commands/local/links.ts";
import type { RunFlags } from "../commands/local/run.ts";
import type { TryFlags } from "../commands/local/try.ts";
import { collect, configOption, dataOption, logOption, orOnServer, plainCommand } from "./kinds.ts";
import { sinkWaitOption } from "./sinks.ts";

export function addLocalCommands(program: Command): void {
  plainCommand(
    program,
    "run <task|url>",
    "crawl with a task file or module, or turn a site into Markdown, products or articles; an unfinished run resumes",
  )
    .addOption(dataOption())
    .option("--out <file>", "write the items to this file, in its extension's format, or as Markdown files to DIR/")
    .option("--as <kind>", "with a URL, in place of Markdown: its products, its articles, or plain text")
    .option("--print-task", "with --as: print the task, to save and edit, and fetch nothing")
    .option(
      "--scope <path>",
      "with a URL: follow links under this path; by default its folder, or with --as what it lists",
    )
    .option("--max-pages <count>", "with a URL: fetch at most this many pages")
    .option("--max-depth <links>", "with a URL: go at most this many links from it")
    .option("--rate-limit <rate>", 'with a URL: as "2/1s" or "none"; by default 10/1s')
    .option("--fetcher <name>", "with a URL: http, chrome or auto")
    .option("--allow-traps <pattern>", 'with a URL: take no URL that fits for a trap; "." for all')
    .option("--fresh", "start a new run even if one is unfinished")
    .addOption(sinkWaitOption())
    .addOption(configOption())
    .addOption(logOption())
    .action(async (task: string, flags: RunFlags) => {
      // First, so that a thread loads its code on another core while this one loads the rest.
      const threads = (await import("../../engine/read/threads.ts")).ReadingThreads.start();
      try {
        process.exitCode = await (await import("../commands/local/run.ts")).run(task, flags, threads);
      } finally {
        await threads.close();
      }
    });

  plainCommand(program, "links <url>", "check a site's links, and list the broken ones with the pages that hold them")
    .option("--outside", "check the links to other sites too")
    .option("--scope <path>", "read the pages under this path; by default the URL's folder")
    .option("--max-pages <count>", "request at most this many URLs")
    .option("--max-depth <links>", "go at most this many links from the URL")
    .option("--rate-limit <rate>", 'for each host, as "2/1s" or "none"; by default 10/1s')
    .option("--fetcher <name>", "read the pages by http, chrome or auto")
    .option("--fresh", "start a new check even if one is unfinished")
    .addOption(dataOption())
    .addOption(configOption())
    .addOption(logOption())
    .action(async (url: string, flags: LinksFlags) => {
      const threads = (await import("../../engine/read/threads.ts")).ReadingThreads.start();
      try {
        process.exitCode = await (await import("../commands/local/links.ts")).links(url, flags, threads);
      } finally {
        await threads.close();
      }
    });

  plainCommand(program, "try <task> <url|file>", "show one page's items and links, and which selectors found nothing")
    .option("--url <url>", "with a file: the URL that it was saved from")
    .option("--rule <name>", "the rule to read it with")
    .option("--archive", "read the page from the task's latest archive, with no network")
    .addOption(dataOption())
    .addOption(configOption())
    .addOption(new Option("--server <url>", "have this master make the trial").conflicts(["archive", "config", "data"]))
    .option("--key <key>", "the key to call it with (or SPINNERET_KEY)")
    .option("--tenant <name>", "the tenant that the cluster's administrator acts for")
    .option("--refetch", "ask the site again, though the server has a copy of the page")
    .action(async (task: string, url: string, flags: TryFlags) => {
      process.exitCode = await (await import("../commands/local/try.ts")).tryCommand(task, url, flags);
    });

  orOnServer(
    plainCommand(program, "learn <url>", "write a task from a site's pages, and from examples of its items")
      .option("--example <file>", "items that the site shows, as JSON Lines, JSON or CSV")
      .option("--field <name=value>", "one value of an item; give it once for each field", collect)
      .option("--out <file>", "write the task to this .toml file, and not to standard output"),
  ).action(async (url: string, flags: LearnFlags) => {
    process.exitCode = await (await import("../commands/local/learning.ts")).learn(url, flags);
  });

  orOnServer(
    plainCommand(program, "mend <task>", "repair the rules that a redesign broke, by the last good run's values")
      .addOption(dataOption())
      .option("--out <file>", "write the mended task to this file, which may be the task's own"),
  ).action(async (task: string, flags: MendFlags) => {
    process.exitCode = await (await import("../commands/local/learning.ts")).mend(task, flags);
  });

  plainCommand(program, "check <file>", "check a task without fetching anything").action(
    async (file: string, flags: { json?: boolean }) => (await import("../commands/local/check.ts")).check(file, flags),
  );
}

export function addBackupCommand(program: Command): void {
  plainCommand(program, "backup <folder>", "copy a data folder as it is at one moment, even while it is in use")
    .addOption(dataOption())
    .action(async (folder: string, flags: { data: string; json?: boolean }) =>
      (await import("../commands/local/backup.ts")).backup(folder, flags),
    );
}
