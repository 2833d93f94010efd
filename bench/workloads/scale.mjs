// More workers on a site whose latency, with each worker's limit on requests in flight, sets the pace.
import { watchMachine } from "../measure/machine.mjs";
import { takeTurns } from "../measure/rounds.mjs";
import { describeRounds, figure, percent, table, verdict } from "../report.mjs";
import { rateOf, withWeb } from "../sites/generated.mjs";
import { crawlOnCluster, installCluster, MARIADB_SETTINGS } from "../spinneret/cluster.mjs";
import { taskFor } from "../spinneret/task.mjs";

const MAX_REQUESTS = 16;
const LATENCY_MS = 200;
const IDEAL_RATE = (1000 * MAX_REQUESTS) / LATENCY_MS;
const LEAST_SHARE = 0.85;
const CPU_FULL = 0.9;

async function crawl({ site, workers, folder, nodeFlags }) {
  const machine = watchMachine();
  try {
    const task = taskFor({ seeds: site.seeds, host_concurrency: 1000 });
    const cluster = { site, folder, nodeFlags, workers, workerConfig: { max_requests: MAX_REQUESTS } };
    const { seconds } = await crawlOnCluster(task, cluster);
    // At first there are too few links to go round, and at last too few pages.
    const [times] = await site.log();
    const middle = times.slice(times.length * 0.1, times.length * 0.9);
    return { rate: rateOf(middle), wholeRate: site.count / seconds, busy: machine.busyShare(middle[0], middle.at(-1)) };
  } finally {
    machine.stop();
  }
}

export async function scale({ rounds = 1, quick, nodeFlags, ...options }) {
  installCluster();
  const [counts, idealSeconds] = quick ? [[1, 2], 4] : [[1, 2, 4, 8], 25];
  const measure = (workers, folder) =>
    withWeb({ pages: workers * IDEAL_RATE * idealSeconds, latencyMs: LATENCY_MS }, (site) =>
      crawl({ site, workers, folder, nodeFlags }),
    );
  const describe = ({ rate, busy }) => `${figure(rate)} pages/s, the machine ${percent(busy)} busy`;
  const results = await takeTurns({ ...options, rounds }, counts, measure, describe);
  const rows = [...results].map(([workers, { rate, wholeRate, busy }]) => {
    const share = rate / (workers * results.get(1).rate);
    const result = share < LEAST_SHARE && busy >= CPU_FULL ? "the CPU is full" : verdict(share >= LEAST_SHARE);
    const judged = workers === 1 ? ["", ""] : [`at least ${100 * LEAST_SHARE}%`, result];
    return [workers, figure(rate), figure(wholeRate), percent(busy), percent(share), ...judged];
  });
  return [
    `One site that answers after ${LATENCY_MS} ms, and workers with \`max_requests = ${MAX_REQUESTS}\`, which allows each ` +
      `${IDEAL_RATE} pages/s. The site has ${figure(IDEAL_RATE * idealSeconds)} pages for each worker. Speed and CPU use ` +
      `are over the middle 80% of the site's log; the CPU counts as full from ${100 * CPU_FULL}%. ` +
      `${describeRounds(rounds)} ${MARIADB_SETTINGS}`,
    table(["workers", "pages/s", "from submit to end", "machine's CPU", "of linear", "bar", "result"], rows),
  ];
}
