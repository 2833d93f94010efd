// `spinneret run`: a local run, with its progress, its output and advice on what to do next.
import { existsSync } from "node:fs";
import { counted, withFields } from "../../../engine/log.ts";
import type { ReadingThreads } from "../../../engine/read/threads.ts";
import { FAILED_CHECKS, isFinished } from "../../../engine/ports/run.ts";
import { writtenRedactor } from "../../../engine/secrets/written.ts";
import { DEFAULT_TENANT } from "../../../engine/ports/tenancy.ts";
import { type RunReport, reportRequest } from "../../../service/reports/runs.ts";
import { isWarc } from "../../../spider/formats.ts";
import { InputError } from "../../../spider/input-error.ts";
import { isSiteRoot } from "../../../spider/task/kind-task.ts";
import { notesOf } from "../../../spider/task/notes.ts";
import { withoutPasswords } from "../../../spider/url.ts";
import { dataFlag, StatusLine, shellCommand, writeOut } from "../../print/terminal.ts";
import { checkOutput, outputOfTask } from "../../arguments/output.ts";
import type { Reextraction } from "../../../library/local/options.ts";
import { type LocalRun, openLocalRun } from "../../../library/local/run.ts";
import { createLog, type LogLevel } from "../../logger.ts";
import { showProgress, summaryLines } from "../../print/progress.ts";
import { sinkAdvice, hasSinkFailed } from "../../print/sink-lines.ts";
import { requestLines } from "../../print/story.ts";
import { loadConfigured } from "../../arguments/configured.ts";
import { asksForKind, type SiteFlags, siteProgram, siteWords } from "../../arguments/site.ts";
import { type Move, moveOf } from "../../arguments/moved-site.ts";
import type { RunOutput } from "../../output/s3.ts";
import { INTERRUPTED, stopSignal } from "../../signals.ts";
import { followItems } from "../../../engine/delivery/item-log.ts";

export interface RunFlags extends SiteFlags {
  data: string;
  config?: string;
  out?: string;
  fresh?: boolean;
  json?: boolean;
  logLevel?: LogLevel;
  reextraction?: Reextraction;
  /** In milliseconds. */
  sinkWait?: number;
}

/** A run of a URL stops at the first redirect to another host, so a chain of them takes a run each. */
const MAX_MOVES = 3;

interface Attempt {
  /** A crawl closes them, so later attempts start their own. */
  threads: ReadingThreads | undefined;
  load: (file: string, config: string | undefined) => ReturnType<typeof loadConfigured>;
  stop: AbortSignal;
  mayMove: boolean;
  /** How many items of the first page the attempt before has printed. */
  printed: number;
}

export async function run(
  file: string,
  flags: RunFlags,
  threads: ReadingThreads,
  load: Attempt["load"] = loadConfigured,
): Promise<number> {
  const first = { threads, load, stop: stopSignal(), mayMove: true, printed: 0 };
  let end = await runOnce(file, flags, first);
  for (let moves = 1; typeof end !== "number"; moves++) {
    const attempt = { ...first, threads: undefined, mayMove: moves < MAX_MOVES, printed: end.items };
    end = await runOnce(end.address, { ...flags, scope: end.folder }, attempt);
  }
  return end;
}

/** Returns the exit code, or else where to begin again because the URL has moved. */
async function runOnce(
  file: string,
  flags: RunFlags,
  { threads, load, stop, mayMove, printed }: Attempt,
): Promise<number | (Move & { items: number })> {
  const site = flags.reextraction ? null : siteProgram(file, flags);
  if (flags.printTask && site?.text) {
    await writeOut(site.text);
    return 0;
  }
  const { program, config } = await (site ? loadConfigured(site.program, flags.config) : load(file, flags.config));
  const line = new StatusLine();
  const plain = createLog({
    level: flags.logLevel ?? config?.logLevel ?? "info",
    json: flags.json ?? false,
    write: (text) => line.say(text),
  });
  let opened: { runId: number } | undefined;
  const about = {
    tenant: DEFAULT_TENANT,
    task: program.task.name,
    get run() {
      return opened?.runId;
    },
  };
  const log = flags.json ? withFields(plain, about) : plain;
  const output = outputOfTask(program.task, flags.out);
  if (isWarc(output.format) && !program.task.archive && !flags.reextraction)
    throw new InputError(
      `${withoutPasswords(file)}: a WARC file holds a run's archive, so the task needs \`archive = true\``,
    );
  await checkOutput(output);
  if (site?.scope === null)
    log.info("Taking this page or what it lists; --scope / takes the whole site", { task: program.task.name });
  else if (site)
    log.info("Following the links within one folder, which --scope can change", {
      folder: site.scope,
      task: program.task.name,
    });

  for (const note of notesOf(program.task.definition, DEFAULT_TENANT)) log.info("A note on the task", { note });

  let bucket: RunOutput | undefined;
  const local = await openLocalRun(program, {
    async beforeStart({ secrets }) {
      if (!output.object) return;
      const source = { secrets, vault: config?.vault ?? null, tenant: DEFAULT_TENANT };
      bucket = (await import("../../output/s3.ts")).runOutput(output.object, program.task, source, config);
      await bucket.check();
    },
    data: flags.data,
    fresh: flags.fresh ?? false,
    log,
    config: config ?? undefined,
    threads,
    reextraction: flags.reextraction,
    sinkWaitMs: flags.sinkWait,
  });
  opened = local;
  try {
    const streams = output.path === null && output.format === "jsonl";
    do {
      const over = new AbortController();
      const crawling = local.crawl(stop).finally(() => over.abort());
      const watchers = [
        flags.json || showProgress(() => local.report(), line, over.signal),
        streams && streamItems(local, line, over.signal, printed),
      ];
      const results = await Promise.allSettled([crawling, ...watchers]);
      for (const result of results) if (result.status === "rejected") throw result.reason;
    } while (await local.again(stop));

    const report = await local.report();
    const move = site && isFinished(report.status) ? await moveOf(local, report, file, flags) : null;
    if (move && !move.needsConsent && mayMove) {
      log.info("The URL has moved, so the crawl begins again there", { url: withoutPasswords(move.address) });
      return { ...move, items: report.items };
    }
    // A site that is down or broken for a night must not cost the user the last good file.
    const isBad = report.failed_checks.length > 0 || (report.status === "FAILED" && report.items === 0);
    const spared = bucket ? report.status !== "SUCCEEDED" : output.path !== null && isBad && existsSync(output.path);
    if (!streams && !spared)
      await (await import("../../output/items.ts")).writeItems(local, report, output, flags, bucket);
    const where =
      output.path === null
        ? []
        : [
            spared
              ? `${output.path} is left as it was`
              : `The ${isWarc(output.format) ? "responses" : "items"} are in ${output.path}`,
          ];
    const cause = report.status === "FAILED" && !report.pages_done ? await causeLines(local) : [];
    if (move) {
      const words = siteWords({ ...flags, scope: move.folder });
      cause.push(
        `To crawl where the URL leads: ${shellCommand(["spinneret", "run", withoutPasswords(move.address), ...words])}`,
      );
    }
    line.say(
      ...(flags.json
        ? [JSON.stringify(report)]
        : [...summaryLines(report), ...cause, ...where, ...adviceLines(report, file, flags)]),
    );
    if (!isFinished(report.status)) return INTERRUPTED;
    return report.status === "SUCCEEDED" && !hasSinkFailed(report) ? 0 : 1;
  } finally {
    await local.close();
  }
}

/** When no page was read, the outcome of the first seed nearly always explains why. */
async function causeLines({ store, runId }: LocalRun): Promise<string[]> {
  const requests = await store.ledger.requests(runId, {}, { after: "", limit: 1 });
  const { hide } = writtenRedactor(await store.runs.definition(runId));
  return requests.flatMap(({ request }) => requestLines(reportRequest(request)).slice(0, 2).map(hide));
}

function adviceLines(report: RunReport, file: string, flags: RunFlags): string[] {
  const lines = isFinished(report.status) ? sinkAdvice(report, file, flags) : [];
  if (asksForKind(flags) && isFinished(report.status) && report.pages_done > 0 && report.items === 0)
    lines.push(noneFoundLine(flags.as, report, file, flags));
  if (report.pages_failed)
    lines.push(`See what failed with: ${shellCommand(["spinneret", "failures", report.name, ...dataFlag(flags)])}`);
  if (report.failure.startsWith(FAILED_CHECKS))
    lines.push(
      `If the result is right, let it stand with: ${shellCommand(["spinneret", "accept", report.name, ...dataFlag(flags)])}`,
    );
  if (!isFinished(report.status)) {
    const out = flags.out === undefined ? [] : ["--out", flags.out];
    if (flags.config !== undefined) out.push("--config", flags.config);
    if (flags.reextraction?.runId) out.push("--run", String(flags.reextraction.runId));
    lines.push(
      `Stopped, and nothing is lost. Resume with: ${shellCommand(["spinneret", flags.reextraction ? "reextract" : "run", withoutPasswords(file), ...siteWords(flags), ...dataFlag(flags), ...out])}`,
    );
  }
  return lines;
}

function noneFoundLine(kind: string, report: RunReport, url: string, { fetcher, scope }: RunFlags): string {
  return [
    `No ${kind.trim().toLowerCase().replace(/s?$/, "s")} were found on ${counted(report.pages_done, "page")}.`,
    ...(report.skipped.max_pages ? ["A higher --max-pages may reach some."] : []),
    ...(scope === undefined && !isSiteRoot(new URL(url)) ? ["To search the whole site, add --scope /."] : []),
    ...(fetcher === undefined ? ["If scripts draw the site, add --fetcher chrome."] : []),
  ].join(" ");
}

async function streamItems(local: LocalRun, line: StatusLine, over: AbortSignal, printed: number): Promise<void> {
  let toSkip = printed;
  for await (const batch of followItems(local.store.ledger, local.runId, over)) {
    const fresh = batch.slice(toSkip);
    toSkip -= batch.length - fresh.length;
    if (process.stdout.isTTY) line.clear();
    if (fresh.length) await writeOut(`${fresh.join("\n")}\n`);
  }
}
