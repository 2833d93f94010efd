// The same crawl of a real manual by every contender.
import { CONTENDERS } from "../contenders.mjs";
import { sum } from "../measure/proc.mjs";
import { takeTurns } from "../measure/rounds.mjs";
import { installFromDebian } from "../peers/install.mjs";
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
import { serveManual } from "../sites/manual.mjs";
import { MARIADB_SETTINGS } from "../spinneret/cluster.mjs";

const CONNECTIONS = 32;
const MARIADB_SHARE = 0.7;

export const postgres = (options) =>
  compare(options, {
    title: "PostgreSQL",
    debianPackage: "postgresql-doc-15",
    root: "/usr/share/doc/postgresql-doc-15/html",
    copies: options.quick ? 1 : 16,
    times: 10,
  });

export const python = (options) =>
  compare(
    { ...options, contenders: options.contenders.filter((name) => name !== "mariadb") },
    {
      title: "Python",
      debianPackage: "python3.11-doc",
      root: "/usr/share/doc/python3.11/html",
      ...(options.quick ? { copies: 1, within: "c-api/" } : { copies: 4 }),
      times: 5,
    },
  );

function prepare(names) {
  const [ready, skipped] = [new Map(), []];
  for (const name of names) {
    try {
      ready.set(name, CONTENDERS[name]());
    } catch (error) {
      skipped.push(`Skipped ${name}: ${error.message}`);
      console.error(skipped.at(-1));
    }
  }
  return { ready, skipped };
}

async function compare({ rounds = 3, ...options }, manual) {
  installFromDebian("nginx", manual.debianPackage);
  const { ready, skipped } = prepare(options.contenders);
  if (!ready.size) return ["None of the chosen contenders runs this workload.", ...skipped];
  const site = options.own(await serveManual(manual, options.folder));
  async function measure(name, folder) {
    const cost = await ready.get(name).crawl({ site, connections: CONNECTIONS, folder, nodeFlags: options.nodeFlags });
    return { ...cost, rate: site.count / cost.seconds };
  }
  const results = await takeTurns({ ...options, rounds }, [...ready.keys()], measure, describeCost);
  const sizeBytes = sum(site.pages.map((page) => page.sizeBytes));
  return [
    `The ${manual.title} manual from nginx: ${figure(site.count)} pages and ${megabytes(sizeBytes)} MB under ` +
      `${manual.copies} ${manual.copies === 1 ? "prefix" : "prefixes"}, with ${CONNECTIONS} connections. ` +
      `${describeRounds(rounds)} Every crawl gave the same items.`,
    costTable(results, ready),
    ...describeCluster(results.get("mariadb")),
    ...judge(results, ready, manual.times),
    ...skipped,
  ];
}

function costTable(results, ready) {
  const ours = results.get("spinneret");
  const rows = [...results].map(([name, cost]) => {
    const rates = cost.runs.map(({ rate }) => rate);
    const range = `${figure(Math.min(...rates))}–${figure(Math.max(...rates))}`;
    const ratios = ours && [ours.rate / cost.rate, ours.cpuSeconds / cost.cpuSeconds, ours.peakBytes / cost.peakBytes];
    return [ready.get(name).label, ...costCells(cost), range, ...(ratios ?? []).map((ratio) => `${figure(ratio, 2)}×`)];
  });
  const ratioHead = ours ? ["Spinneret's speed", "its CPU", "its memory"] : [];
  return table(["crawler", ...COST_HEAD, "range of pages/s", ...ratioHead], rows);
}

function describeCluster(cost) {
  if (!cost) return [];
  return [
    "The MariaDB row covers a master, a worker, etcd and the database, from the submit to the run's end. Of it, the " +
      `database has ${figure(cost.databaseCpuSeconds, 1)} CPU seconds and ${megabytes(cost.databasePeakBytes)} MB. ` +
      MARIADB_SETTINGS,
  ];
}

function judge(results, ready, times) {
  const ratioOf = (one, other) => results.get(one).rate / results.get(other).rate;
  const peers = ["scrapy", "scrapy-filtered", "crawlee"].filter((name) => results.has(name));
  const rows = [];
  if (results.has("spinneret") && peers.length) {
    const [faster] = peers.toSorted((a, b) => ratioOf(b, a) - 1);
    const ratio = ratioOf("spinneret", faster);
    const what = `against the ${peers.length > 1 ? "fastest peer" : "only peer that ran"}: ${ready.get(faster).label}`;
    rows.push([what, `${figure(ratio, 2)}×`, `at least ${times}×`, ratio >= times]);
  }
  if (results.has("spinneret") && results.has("mariadb")) {
    const share = ratioOf("mariadb", "spinneret");
    rows.push(["MariaDB against SQLite", percent(share), `at least ${100 * MARIADB_SHARE}%`, share >= MARIADB_SHARE]);
  }
  return rows.length ? [bars(rows)] : [];
}
