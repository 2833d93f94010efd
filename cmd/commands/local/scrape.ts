// `scrape` and `map`, here or on a server. Both give the answer of their RPC, so one printer serves each.
import { writeFile } from "node:fs/promises";
import { extname } from "node:path";
import { DEFAULT_TENANT } from "../../../engine/ports/tenancy.ts";
import type { LocalScraper } from "../../../library/local/scrape.ts";
import type { Program } from "../../../library/program.ts";
import type { MapResult, ScrapeResult } from "../../../library/scrape-types.ts";
import type { MapRequest, ScrapeRequest } from "../../../proto/messages.ts";
import { choiceOf } from "../../../service/scrape/checks.ts";
import { InputError } from "../../../spider/input-error.ts";
import { SCRAPE_FORMATS, type ScrapeFormat } from "../../../spider/page/scrape/formats.ts";
import { quote } from "../../../spider/task/problem.ts";
import { secretUses } from "../../../spider/task/secrets.ts";
import { durationMs } from "../../../spider/task/units.ts";
import { withoutPasswords } from "../../../spider/url.ts";
import type { ServerFlags } from "../../client/rpc.ts";
import { printable, printJson, printLines, StatusLine, writeOut } from "../../print/terminal.ts";
import { INTERRUPTED, stopSignal } from "../../signals.ts";

interface FetchFlags extends ServerFlags {
  header?: string[];
  timeout?: string;
  task?: string;
  config?: string;
  data: string;
}

export interface ScrapeFlags extends FetchFlags {
  format?: string[];
  wholePage?: boolean;
  include?: string[];
  exclude?: string[];
  chunkSize?: string;
  screenshot?: string;
  fullPage?: boolean;
  fetcher?: string;
  wait?: string;
  waitFor?: string;
  maxAge?: string;
  rule?: string;
}

export interface MapFlags extends FetchFlags {
  limit?: string;
  search?: string;
  scope?: string;
  subdomains?: boolean;
  sitemap?: string;
  maxPages?: string;
  ignoreQuery?: boolean;
}

const CUT_SHORT: Record<string, string> = {
  limit: "The site has more URLs than --limit allows.",
  max_pages: "Not all pages were read for their links, so the site may have more; raise --max-pages.",
  timeout: "The time ran out, so the site may have more; raise --timeout.",
  rate_limit: "The host's next turn was too far off, so the site may have more.",
};

export async function scrape(url: string, flags: ScrapeFlags): Promise<number> {
  const { screenshot: file } = flags;
  if (flags.maxAge !== undefined && flags.server === undefined)
    throw new InputError("--max-age goes only with --server, which keeps the copies");
  if (file !== undefined && extname(file).toLowerCase() !== ".png")
    throw new InputError("--screenshot: the file's name must end in .png");
  const typed = (flags.format ?? []).flatMap((names) => names.split(","));
  const printed = new Set(typed.map((name) => choiceOf(SCRAPE_FORMATS, "--format", name)));
  if (flags.chunkSize !== undefined) printed.add("chunks");
  const request: Partial<ScrapeRequest> = {
    ...commonRequest(url, flags),
    formats: file === undefined ? [...printed] : [...printed, "screenshot"],
    whole_page: flags.wholePage,
    include: flags.include,
    exclude: flags.exclude,
    chunk_size: countOf("--chunk-size", flags.chunkSize),
    full_page: flags.fullPage,
    fetcher: flags.fetcher,
    wait_ms: timeOf("--wait", flags.wait),
    wait_for: flags.waitFor,
    max_age_ms: timeOf("--max-age", flags.maxAge),
    rule: flags.rule,
  };
  const page = await (flags.server === undefined
    ? here(flags, (scraper, program, signal) => scraper.scrape(request, program, signal))
    : callServer<ScrapeResult>("scrape", request, flags));
  if (!page) return INTERRUPTED;

  if (file !== undefined && page.screenshot) await savePicture(file, page.screenshot);
  const shown = printed.has("screenshot") ? page : { ...page, screenshot: "" };
  // With no format named, the answer has the one that the task calls for.
  if (!request.formats!.length) printed.add(page.items.length ? "items" : "markdown");
  if (flags.json || printed.size > 1) await printJson(shown);
  else for (const format of page.reason ? [] : printed) await printFormat(page, format);
  return finish(url, page, []);
}

export async function map(url: string, flags: MapFlags): Promise<number> {
  const request: Partial<MapRequest> = {
    ...commonRequest(url, flags),
    limit: countOf("--limit", flags.limit),
    search: flags.search,
    scope: flags.scope,
    subdomains: flags.subdomains,
    sitemap: flags.sitemap,
    max_pages: countOf("--max-pages", flags.maxPages),
    ignore_query: flags.ignoreQuery,
  };
  const found = await (flags.server === undefined
    ? here(flags, (scraper, program, signal) => scraper.map(request, program, signal))
    : callServer<MapResult>("map", request, flags));
  if (!found) return INTERRUPTED;
  await (flags.json ? printJson(found) : printLines(found.links.map((link) => link.url)));
  return finish(url, found, found.cut_short ? [CUT_SHORT[found.cut_short] ?? found.cut_short] : []);
}

function commonRequest(url: string, flags: FetchFlags): Partial<ScrapeRequest & MapRequest> {
  const headers = (flags.header ?? []).map((header): [string, string] => {
    const colon = header.indexOf(":");
    if (colon < 1) throw new InputError('--header: write it as "Name: value"');
    return [header.slice(0, colon).trim(), header.slice(colon + 1).trim()];
  });
  const byName = Object.fromEntries(headers);
  if (Object.keys(byName).length < headers.length) throw new InputError("--header: a name is given twice");
  return { url, headers: byName, timeout_ms: timeOf("--timeout", flags.timeout) };
}

function countOf(flag: string, text: string | undefined): number | undefined {
  if (text === undefined || /^[1-9]\d*$/.test(text.trim())) return text === undefined ? undefined : Number(text);
  throw new InputError(`${flag}: ${quote(text)} is not a whole number above 0`);
}

function timeOf(flag: string, text: string | undefined): number | undefined {
  const ms = text === undefined ? undefined : Math.ceil(durationMs(text));
  if (Number.isNaN(ms)) throw new InputError(`${flag}: ${quote(text!)} is not a duration such as "500ms" or "2s"`);
  return ms;
}

async function savePicture(file: string, dataUrl: string): Promise<void> {
  const [type, base64 = ""] = dataUrl.split(";base64,");
  if (type !== "data:image/png") throw new InputError("--screenshot saves a PNG, but the task names another format");
  await writeFile(file, Buffer.from(base64, "base64"));
}

/** Text goes to a file or a pipe exactly as it is. Lists have a line for each entry. */
function printFormat(page: ScrapeResult, format: ScrapeFormat): Promise<void> {
  const value = page[format];
  if (Array.isArray(value))
    return printLines(value.map((entry) => (typeof entry === "string" ? entry : JSON.stringify(entry))));
  if (typeof value !== "string") return printJson(value);
  const text = process.stdout.isTTY ? value.split(/\r?\n/).map(printableLine).join("\n") : value;
  return writeOut(text === "" || text.endsWith("\n") ? text : `${text}\n`);
}

function printableLine(line: string): string {
  return line.split("\t").map(printable).join("\t");
}

/** Standard output is the result alone. Returns the exit code. */
function finish(url: string, { reason, detail, warnings }: ScrapeResult | MapResult, notes: string[]): number {
  const failure = reason ? [`spinneret: ${withoutPasswords(url)}: ${reason}: ${detail}`] : [];
  new StatusLine().say(...warnings.map((warning) => `Warning: ${warning}`), ...notes, ...failure);
  return reason ? 1 : 0;
}

/** Returns null if the user has interrupted it. */
async function here<Result>(
  flags: FetchFlags,
  work: (scraper: LocalScraper, program: Program, signal: AbortSignal) => Promise<Result>,
): Promise<Result | null> {
  const stray = (["key", "tenant"] as const).find((name) => flags[name] !== undefined);
  if (stray) throw new InputError(`--${stray} goes only with --server`);
  const [{ emptyProgram, LocalScraper }, { loadConfigured }, { openDataFolder }] = await Promise.all([
    import("../../../library/local/scrape.ts"),
    import("../../arguments/configured.ts"),
    import("../../../storage/data-folder.ts"),
  ]);
  const { program, config } = await loadConfigured(flags.task ?? emptyProgram(), flags.config);
  const vault = secretUses(program.task.definition).length ? config?.vault : null;
  const store = vault ? await openDataFolder(flags.data, { create: false, vault }) : null;
  const scraper = new LocalScraper({
    chrome: config?.chrome,
    proxyPools: config?.guard.pools,
    capMs: config?.capMs,
    secrets: vault && store ? { secrets: store.secrets, vault, tenant: DEFAULT_TENANT } : undefined,
  });
  const signal = stopSignal();
  try {
    return await work(scraper, program, signal);
  } catch (error) {
    if (signal.aborted) return null;
    throw error;
  } finally {
    await Promise.all([scraper.close(), store?.close()]);
  }
}

async function callServer<Result>(name: "scrape" | "map", request: object, flags: FetchFlags): Promise<Result> {
  const remote = new (await import("../../client/remote.ts")).Remote(flags);
  const task = flags.task && (await (await import("../tasks/submit.ts")).portableText(remote, flags.task));
  return (await remote.call(name, { ...request, task })) as Result;
}
