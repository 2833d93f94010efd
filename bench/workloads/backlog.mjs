// A fast host beside a slow one in the same run: the slow one's queue must not hold the fast one back.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { checkItems, readItems } from "../items.mjs";
import { takeTurns } from "../measure/rounds.mjs";
import { bars, describeRounds, figure, percent, table } from "../report.mjs";
import { rateOf, withWeb } from "../sites/generated.mjs";
import { dataIn, itemsIn, measureSpinneret, writeTask } from "../spinneret/local.mjs";
import { withInspector } from "../spinneret/questions.mjs";
import { TASK_NAME, taskFor } from "../spinneret/task.mjs";

const CONNECTIONS = 32;
/** Enough to keep the slow host busy throughout, so that the two crawls differ in its queue alone. */
const SHORT_QUEUE = 1000;
const MOST_LOSS = 0.1;
const POLL_MS = 500;
const INTERRUPTED = 130;

async function interruptWhenServed(site, child) {
  while (child.exitCode === null && child.signalCode === null) {
    const served = await site.pagesServed();
    await sleep(POLL_MS);
    if (served >= site.count) return void child.kill("SIGINT");
  }
}

async function* itemsOf(site, folder) {
  for await (const item of readItems(itemsIn(folder))) if (site.titleOf(item._url)) yield item;
}

async function crawlBoth({ fast, slow, folder, nodeFlags }) {
  // The fast host's seed comes last, so that its log begins when the queue is loaded.
  const queue = Array.from({ length: slow.count }, (_, n) => slow.urlOf(0, n));
  writeFileSync(join(folder, "seeds.txt"), [...queue, ...fast.seeds].join("\n"));
  const config = join(folder, "config.json");
  writeFileSync(config, JSON.stringify({ hosts: { [new URL(slow.seeds[0]).host]: { rate_limit: "1/1s" } } }));
  const task = writeTask(folder, taskFor({ seeds_file: "seeds.txt", host_concurrency: CONNECTIONS }));
  const meanwhile = (child) => interruptWhenServed(fast, child);
  await measureSpinneret(["run", task, "--config", config], { folder, nodeFlags, meanwhile, statuses: [INTERRUPTED] });
  await checkItems(itemsOf(fast, folder), fast);
  const queued = await withInspector(dataIn(folder), async (inspector) => {
    const idOf = async (url) => (await inspector.listRequests({ name: TASK_NAME, url })).requests[0]?.id;
    if (!((await idOf(queue.at(-1))) < (await idOf(fast.seeds[0])))) throw new Error("the queue was not loaded first");
    return (await inspector.getStatus({ name: TASK_NAME })).pages_queued;
  });
  const [[_robots, ...times]] = await fast.log();
  return { rate: rateOf(times), queued, slowPages: await slow.pagesServed() };
}

export async function backlog({ rounds = 3, quick, nodeFlags, ...options }) {
  const [pages, longQueue] = quick ? [3000, 20_000] : [50_000, 1_000_000];
  const measure = (queued, folder) =>
    withWeb({ pages }, (fast) => withWeb({ pages: queued }, (slow) => crawlBoth({ fast, slow, folder, nodeFlags })));
  const describe = ({ rate }) => `${figure(rate)} pages/s on the fast host`;
  const results = await takeTurns({ ...options, rounds }, [SHORT_QUEUE, longQueue], measure, describe);
  const loss = 1 - results.get(longQueue).rate / results.get(SHORT_QUEUE).rate;
  return [
    `A host of ${figure(pages)} pages with no limit, in one run with a host at one request a second. Its speed is from ` +
      `its own log, from the first page to the last, which is after the queue is loaded. ${describeRounds(rounds)}`,
    table(
      ["the slow host's queue", "left at the end", "its pages served", "the fast host's pages/s"],
      [...results].map(([size, { queued, slowPages, rate }]) => [size, queued, slowPages, rate].map((n) => figure(n))),
    ),
    bars([["the fast host's loss", percent(loss), `under ${100 * MOST_LOSS}%`, loss < MOST_LOSS]]),
  ];
}
