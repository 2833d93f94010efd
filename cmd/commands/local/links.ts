// `spinneret links`: crawls a site, and lists its broken links with the pages that hold them.
import { counted } from "../../../engine/log.ts";
import { isFinished } from "../../../engine/ports/run.ts";
import type { ReadingThreads } from "../../../engine/read/threads.ts";
import { type LocalRun, openLocalRun } from "../../../library/local/run.ts";
import { plainProgram } from "../../../library/program.ts";
import { type RequestReport, type RunReport, reportRequest } from "../../../service/reports/runs.ts";
import { parseTask } from "../../../spider/task/parse.ts";
import { linkCheckTask } from "../../../spider/task/site.ts";
import { loadConfigured } from "../../arguments/configured.ts";
import { type SiteFlags, siteSettings } from "../../arguments/site.ts";
import { createLog, type LogLevel } from "../../logger.ts";
import { showProgress } from "../../print/progress.ts";
import { requestLines } from "../../print/story.ts";
import { printLines, StatusLine, writeOut } from "../../print/terminal.ts";
import { INTERRUPTED, stopSignal } from "../../signals.ts";

export interface LinksFlags extends SiteFlags {
  outside?: boolean;
  data: string;
  config?: string;
  fresh?: boolean;
  json?: boolean;
  logLevel?: LogLevel;
}

type Verdict = "broken" | "unchecked";

/** The site turned the crawler away, or sent what it could not read. A browser may well get the page. */
const INCONCLUSIVE = /^(blocked|http_(401|403|429|999)|retry_after|robots_unavailable|too_\w+|read_\w+|no_chrome)$/;
/** The reasons to skip a link that leave it untested. */
const UNTESTED = ["robots", "max_pages", "max_depth", "trap", "action", "logout", "url_too_long"];
const PAGE_SIZE = 1000;

export async function links(url: string, flags: LinksFlags, threads: ReadingThreads): Promise<number> {
  const stop = stopSignal();
  const origin = "the command line";
  const task = parseTask({ ...linkCheckTask(url, flags.scope, flags.outside), ...siteSettings(flags) }, origin);
  const { program, config } = await loadConfigured(plainProgram(task, origin), flags.config);
  const { data, fresh = false, json = false } = flags;
  const line = new StatusLine();
  const log = createLog({ level: flags.logLevel ?? "warn", json, write: (text) => line.say(text) });
  const local = await openLocalRun(program, { data, fresh, log, config: config ?? undefined, threads });
  try {
    const over = new AbortController();
    const crawling = local.crawl(stop).finally(() => over.abort());
    await Promise.all([crawling, json || showProgress(() => local.report(), line, over.signal)]);
    const report = await local.report();
    if (!isFinished(report.status)) {
      line.say("Stopped, and nothing is lost. The same command resumes the check.");
      return INTERRUPTED;
    }
    const counts = await printDeadLinks(local, json);
    if (!json) line.say(...(await summaryLines(local, report, counts)));
    return counts.broken > 0 || report.status !== "SUCCEEDED" ? 1 : 0;
  } finally {
    await local.close();
  }
}

/** Written page by page, since there may be millions. */
async function printDeadLinks({ store, runId }: LocalRun, json: boolean): Promise<Record<Verdict, number>> {
  const counts = { broken: 0, unchecked: 0 };
  for (let after = ""; ; ) {
    const listed = await store.ledger.requests(runId, { state: "dead" }, { after, limit: PAGE_SIZE });
    if (listed.length === 0) return counts;
    after = listed.at(-1)!.cursor;
    for (const { request } of listed) {
      const link = reportRequest(request);
      const verdict = INCONCLUSIVE.test(link.reason) ? "unchecked" : "broken";
      counts[verdict] += 1;
      const { url, linked_from, reason, detail, http_status, final_url } = link;
      if (json)
        await writeOut(`${JSON.stringify({ verdict, url, linked_from, reason, detail, http_status, final_url })}\n`);
      else await printLines(linkLines(link, verdict));
    }
  }
}

function linkLines({ url, linked_from: page, reason, final_url: end }: RequestReport, verdict: Verdict): string[] {
  return [`${verdict}  ${url}  ${reason}${end && ` at ${end}`}`, ...(page ? [`  linked from ${page}`] : [])];
}

async function summaryLines(local: LocalRun, report: RunReport, counts: Record<Verdict, number>): Promise<string[]> {
  const { pages_done: done, skipped } = report;
  if (done === 0) {
    const [seed] = await local.store.ledger.requests(local.runId, {}, { after: "", limit: 1 });
    return [
      "No page was read, so no link was checked",
      ...(seed ? requestLines(reportRequest(seed.request)).slice(0, 2) : []),
    ];
  }
  const working = done + (skipped.unsupported_content ?? 0);
  const untested = UNTESTED.flatMap((reason) => (skipped[reason] ? `${reason} ${skipped[reason]}` : []));
  return [
    `${report.name}: ${counted(counts.broken, "broken link")}, ${working} working, ${counts.unchecked} unchecked`,
    ...(untested.length > 0 ? [`  not requested: ${untested.join(", ")}`] : []),
    ...(skipped.out_of_scope
      ? [`  ${counted(skipped.out_of_scope, "link")} to other sites; --outside checks those too`]
      : []),
  ];
}
