// The commands that give one page, or the list of a site's pages.
import type { Command } from "commander";
import { SCRAPE_FORMATS } from "../../spider/page/scrape/formats.ts";
import type { MapFlags, ScrapeFlags } from "../commands/local/scrape.ts";
import { collect, dataOption, orOnServer, plainCommand } from "./kinds.ts";

export function addScrapeCommands(program: Command): void {
  const fetching = (command: Command): Command =>
    orOnServer(
      command
        .option("--header <name:value>", "a header to send; give it once for each", collect)
        .option("--timeout <duration>", 'for the whole command; "30s" by default')
        .option("--task <file>", "fetch with this task's settings, such as its rate limit, proxy or login")
        .addOption(dataOption()),
    );

  fetching(
    plainCommand(program, "scrape <url>", "print one page or document as Markdown, or in other formats")
      .option("--format <names>", `one or more, with commas: ${SCRAPE_FORMATS.join(", ")}`, collect)
      .option("--whole-page", "keep navigation, footers and the like")
      .option("--include <selector>", "take what this CSS selector finds, in place of the main content", collect)
      .option("--exclude <selector>", "leave out what this CSS selector finds", collect)
      .option("--chunk-size <characters>", "cut the Markdown into chunks of at most this size; 2000 by default")
      .option("--screenshot <file>", "save a picture of the page as this .png file")
      .option("--full-page", "the screenshot shows the whole page, and not only the window")
      .option("--fetcher <name>", "http, chrome or auto")
      .option("--wait <duration>", 'pause in Chrome after the page has loaded, as "2s"')
      .option("--wait-for <selector>", "wait in Chrome until this CSS selector finds something")
      .option("--max-age <duration>", "with --server: take its copy of the page, if that is at most this old")
      .option("--rule <name>", "with --task: the rule that gives the items"),
  ).action(async (url: string, flags: ScrapeFlags) => {
    process.exitCode = await (await import("../commands/local/scrape.ts")).scrape(url, flags);
  });

  fetching(
    plainCommand(program, "map <url>", "list a site's URLs, from its sitemaps and links")
      .option("--limit <count>", "list at most this many; 5000 by default")
      .option("--search <words>", "list only URLs whose address or title has each of these words")
      .option("--scope <path>", "list URLs under this path; by default the URL's folder")
      .option("--subdomains", "list the URLs of the site's subdomains too")
      .option("--sitemap <use>", "include (the default), skip or only")
      .option("--max-pages <count>", "fetch at most this many pages for their links; 50 by default")
      .option("--ignore-query", "list URLs without their queries"),
  ).action(async (url: string, flags: MapFlags) => {
    process.exitCode = await (await import("../commands/local/scrape.ts")).map(url, flags);
  });
}
