// Many slow hosts, each with a limit: politeness must not cost the whole its speed.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { takeTurns } from "../measure/rounds.mjs";
import { bars, COST_HEAD, costCells, describeCost, describeRounds, figure, table } from "../report.mjs";
import { withWeb } from "../sites/generated.mjs";
import { crawlLocally } from "../spinneret/local.mjs";
import { taskFor } from "../spinneret/task.mjs";

const INTERVAL_MS = 1000;
const LATENCY_MS = 100;
const JITTER_MS = 100;
const LEAST_RATE = 1000;

/** By how much the tightest window is shorter than the T in which `rate × T + 1` allows its requests. */
function shortfallMs(times) {
  let [worst, dueAt] = [0, -Infinity];
  for (const at of times) {
    worst = Math.max(worst, dueAt - at);
    dueAt = Math.max(dueAt, at) + INTERVAL_MS;
  }
  return worst;
}

export async function hosts({ rounds = 3, quick, nodeFlags, ...options }) {
  const web = { hosts: quick ? 500 : 10_000, pages: quick ? 3 : 5, latencyMs: LATENCY_MS };
  const measure = (_name, folder) =>
    withWeb(web, async (site) => {
      writeFileSync(join(folder, "seeds.txt"), site.seeds.join("\n"));
      const task = taskFor({ seeds_file: "seeds.txt", rate_limit: `1/${INTERVAL_MS}ms` });
      const cost = await crawlLocally(task, { site, folder, nodeFlags });
      const shortfalls = (await site.log()).map(shortfallMs);
      return { ...cost, over: shortfalls.filter((ms) => ms > JITTER_MS).length, worstMs: Math.max(...shortfalls) };
    });
  const describe = (run) => `${describeCost(run)}, ${run.over} hosts over, worst by ${figure(run.worstMs)} ms`;
  const [cost] = (await takeTurns({ ...options, rounds }, ["spinneret"], measure, describe)).values();
  const [over, worstMs] = ["over", "worstMs"].map((key) => Math.max(...cost.runs.map((run) => run[key])));
  return [
    `${figure(web.hosts)} hosts of ${web.pages} pages, each limited to one request a second and answering after ` +
      `${LATENCY_MS} ms. ${describeRounds(rounds)} The limit is judged from the site's log, in the worst round: at most ` +
      `T + 1 requests in any T seconds, robots.txt included, with ${JITTER_MS} ms allowed for jitter.`,
    table(COST_HEAD, [costCells(cost)]),
    bars([
      ["pages/s", figure(cost.rate), `at least ${figure(LEAST_RATE)}`, cost.rate >= LEAST_RATE],
      ["hosts over their limit", `${figure(over)} (the most jitter: ${figure(worstMs)} ms)`, "none", over === 0],
    ]),
  ];
}
