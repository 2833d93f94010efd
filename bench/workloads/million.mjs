// One site at two sizes: neither the crawl, nor questions to its store, nor the export may grow dearer with size.
import { rmSync } from "node:fs";
import { checkItems, readItems } from "../items.mjs";
import { takeTurns } from "../measure/rounds.mjs";
import {
  bars,
  COST_HEAD,
  costCells,
  describeCost,
  describeRounds,
  figure,
  megabytes,
  percent,
  table,
} from "../report.mjs";
import { withWeb } from "../sites/generated.mjs";
import { crawlLocally, dataIn, itemsIn, measureSpinneret } from "../spinneret/local.mjs";
import { timeQuestions } from "../spinneret/questions.mjs";
import { TASK_NAME, taskFor } from "../spinneret/task.mjs";

const CONNECTIONS = 32;
/** A dead letter and a skipped request at the ledger's far end, where a scan would come to them last. */
const LAST_LINKS = ["/missing", "/private"];
const BAR = { slowdown: 0.25, peakBytes: 400 * 2 ** 20, growth: 0.2, answerMs: 100 };

export async function million({ rounds = 1, quick, nodeFlags, ...options }) {
  const sizes = quick ? [500, 5000] : [100_000, 1_000_000];
  let questions;
  const measure = (pages, folder) =>
    withWeb({ pages, lastLinks: LAST_LINKS }, async (site) => {
      const task = taskFor({ seeds: site.seeds, host_concurrency: CONNECTIONS });
      const cost = await crawlLocally(task, { site, folder, nodeFlags });
      const times = await timeQuestions(dataIn(folder), site.urlOf(0, pages - 1));
      questions = Object.keys(times);
      rmSync(itemsIn(folder));
      const exported = await measureSpinneret(["export", TASK_NAME], { folder, nodeFlags });
      await checkItems(readItems(itemsIn(folder)), site);
      return { ...cost, ...times, exportSeconds: exported.seconds, exportPeakBytes: exported.peakBytes };
    });
  const results = await takeTurns({ ...options, rounds }, sizes, measure, describeCost);
  const [small, large] = results.values();
  const rowOf = ([pages, cost]) => [
    figure(pages),
    ...costCells(cost),
    figure(cost.exportSeconds, 2),
    megabytes(cost.exportPeakBytes),
  ];
  return [
    `One generated site with ${CONNECTIONS} connections. A page has 1.3 KB, an item and on average seven links, six of ` +
      `them known. ${describeRounds(rounds)} A list is timed to its first page, on a newly opened store.`,
    table(["pages", ...COST_HEAD, "export, seconds", "export, peak MB"], [...results].map(rowOf)),
    table(
      ["question", ...sizes.map((pages) => `ms at ${figure(pages)}`)],
      questions.map((label) => [label, figure(small[label], 1), figure(large[label], 1)]),
    ),
    judge(small, large, questions),
  ];
}

function judge(small, large, questions) {
  const share = (key) => large[key] / small[key];
  const growth = (what, key) => [
    what,
    percent(share(key)),
    `at most ${100 + 100 * BAR.growth}%`,
    share(key) <= 1 + BAR.growth,
  ];
  const [slowest] = questions.toSorted((a, b) => large[b] - large[a]);
  return bars([
    [
      "pages/s, large against small",
      percent(share("rate")),
      `at least ${100 - 100 * BAR.slowdown}%`,
      share("rate") >= 1 - BAR.slowdown,
    ],
    [
      "peak memory",
      `${megabytes(large.peakBytes)} MB`,
      `under ${megabytes(BAR.peakBytes)} MB`,
      large.peakBytes < BAR.peakBytes,
    ],
    growth("peak memory, large against small", "peakBytes"),
    growth("the export's peak memory, large against small", "exportPeakBytes"),
    [
      `the slowest question: ${slowest}`,
      `${figure(large[slowest], 1)} ms`,
      `under ${BAR.answerMs} ms`,
      large[slowest] < BAR.answerMs,
    ],
  ]);
}
