// One tenant's small run, alone and while another floods the same cluster.
import { median } from "../measure/rounds.mjs";
import { peakResidentBytes } from "../measure/proc.mjs";
import { bars, describeRounds, figure, megabytes, table } from "../report.mjs";
import { withWeb } from "../sites/generated.mjs";
import { installCluster, MARIADB_SETTINGS, startCluster } from "../spinneret/cluster.mjs";
import { taskFor } from "../spinneret/task.mjs";
import { addTenant } from "../spinneret/tenant.mjs";

const LATENCY_MS = 25;
const MOST_TIMES = 2.5;
const FLOOD_CONCURRENCY = 256;
const SCRIPT_PAGES = 2000;
const SCRIPTS = {
  looping: "for (;;) {}",
  eating: "const kept = []; for (;;) kept.push(new Array(100000).fill(kept.length));",
};
const FLOODS = ["urls", ...Object.keys(SCRIPTS)];

function floodTask(name, site) {
  const count = name === "urls" ? site.count : Math.min(SCRIPT_PAGES, site.count);
  const task = taskFor({ name, seeds: [site.urlOf(0, `{0..${count - 1}}`)], host_concurrency: FLOOD_CONCURRENCY });
  return name === "urls" ? task : { ...task, rules: { page: { script: SCRIPTS[name] } } };
}

async function round({ modest, flooder, site, floodSite }) {
  const crawl = () => modest.crawl(taskFor({ seeds: site.seeds }), site);
  const alone = await crawl();

  for (const name of Object.keys(SCRIPTS)) await flooder.submit(floodTask(name, floodSite));
  for (const name of Object.keys(SCRIPTS)) await flooder.when(name, ({ pages_failed }) => pages_failed > 0);
  await flooder.submit(floodTask("urls", floodSite));
  const seeding = await crawl();

  const before = await flooder.when("urls", ({ pages_done }) => pages_done >= FLOOD_CONCURRENCY);
  const startedAt = performance.now();
  const flooded = await crawl();
  const after = await Promise.all(FLOODS.map((name) => flooder.status(name)));
  const floodRate = (1000 * (after[0].pages_done - before.pages_done)) / (performance.now() - startedAt);
  if (floodRate === 0 || after.some(({ status }) => status !== "RUNNING"))
    throw new Error(`the flood did not last: ${JSON.stringify(after)}`);
  const reasons = after.slice(1).map(({ failed }) => Object.keys(failed).join());
  if (!reasons.every((reason) => /^(script_\w+,?)+$/.test(reason)))
    throw new Error(`the scripts' pages failed for other reasons: ${reasons.join("; ")}`);

  for (const name of FLOODS) await flooder.cancel(name);
  return { alone, seeding, flooded, floodRate };
}

export async function tenants({ rounds = 3, quick, folder, nodeFlags, own }) {
  installCluster();
  const [pages, floodPages] = quick ? [200, 20_000] : [500, 100_000];
  const closers = [];
  own({ stop: () => closers.reduceRight((done, close) => done.then(() => close()), Promise.resolve()) });
  const cluster = await startCluster({ folder, nodeFlags }, closers);
  const [modest, flooder] = [await addTenant(cluster, "modest"), await addTenant(cluster, "flooder")];

  const results = await withWeb({ pages, latencyMs: LATENCY_MS }, (site) =>
    withWeb({ pages: floodPages }, async (floodSite) => {
      // Cold code would make the first time alone longer, and the bar easier.
      await modest.crawl(taskFor({ seeds: site.seeds }), site);
      const all = [];
      while (all.length < rounds) {
        all.push(await round({ modest, flooder, site, floodSite }));
        const figures = Object.entries(all.at(-1)).map(([key, value]) => `${key} ${figure(value, 2)}`);
        console.error(`tenants, round ${all.length}: ${figures.join(", ")}`);
      }
      return all;
    }),
  );
  const of = (key) => median(results.map((result) => result[key]));
  const timesBar = (what, key) => {
    const times = of(key) / of("alone");
    return [what, `${figure(times, 2)} times as long`, `under ${MOST_TIMES}`, times < MOST_TIMES];
  };
  // Nothing starts a worker again, and a process that has ended has no memory.
  const peakBytes = peakResidentBytes(cluster.pids.at(-1));
  return [
    `One tenant crawls ${pages} pages of a site that answers after ${LATENCY_MS} ms, with the default \`host_concurrency\` ` +
      `and no rate limit. Another, with no quota, has three runs with ${FLOOD_CONCURRENCY} connections each on a site ` +
      `that answers at once: ${figure(floodPages)} URLs, a script that loops, and one that eats memory. Both scripts ` +
      `have made dead letters before a time is taken, and all three runs outlast it. One master and one worker. ` +
      `Times are from the submit to the run's end. ${describeRounds(rounds)} ${MARIADB_SETTINGS}`,
    table(
      ["seconds alone", "while the seeds load", "while they are crawled", "the flood's pages/s", "worker's peak MB"],
      [
        [
          ...["alone", "seeding", "flooded"].map((key) => figure(of(key), 2)),
          figure(of("floodRate")),
          megabytes(peakBytes),
        ],
      ],
    ),
    bars([
      timesBar("while the flood's seeds load", "seeding"),
      timesBar("while the flood is crawled", "flooded"),
      ["workers that died", Number(peakBytes === 0), "none", peakBytes > 0],
    ]),
  ];
}
