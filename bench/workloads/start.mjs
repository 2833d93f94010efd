// The whole of a crawl that has next to nothing to do.
import { takeTurns } from "../measure/rounds.mjs";
import { bars, describeRounds, figure, megabytes } from "../report.mjs";
import { withWeb } from "../sites/generated.mjs";
import { crawlLocally } from "../spinneret/local.mjs";
import { taskFor } from "../spinneret/task.mjs";

const MOST_SECONDS = 0.7;

export async function start({ rounds = 11, nodeFlags, ...options }) {
  const describe = ({ seconds }) => `${figure(seconds, 3)} s`;
  const results = await withWeb({ pages: 1 }, (site) => {
    // With the default rate limit, as a first task has it.
    const task = taskFor({ seeds: site.seeds, rate_limit: undefined });
    const measure = (_name, folder) => crawlLocally(task, { site, folder, nodeFlags });
    return takeTurns({ ...options, rounds }, ["spinneret"], measure, describe);
  });
  const [cost] = results.values();
  return [
    `\`run\` on a site of one page and its robots.txt, with the default limits and a new data folder. ` +
      `${describeRounds(rounds)} It takes ${figure(cost.cpuSeconds, 2)} CPU seconds and ${megabytes(cost.peakBytes)} MB.`,
    bars([["from start to exit", describe(cost), `under ${MOST_SECONDS} s`, cost.seconds < MOST_SECONDS]]),
  ];
}
