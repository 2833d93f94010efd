// Who crawls the manuals. Each entry installs what it needs, or throws, and gives a `label` and a `crawl`. That takes
// `{ site, connections, folder, nodeFlags }` and resolves to the cost, once the items have proved right.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { requireProgram } from "../scripts/servers/daemon.mjs";
import { checkItems, readItems } from "./items.mjs";
import { measureCommand } from "./measure/command.mjs";
import { ROOT } from "./paths.mjs";
import { installFromConda, installFromDebian, installFromNpm } from "./peers/install.mjs";
import { readPage } from "./sites/manual.mjs";
import { crawlOnCluster, installCluster } from "./spinneret/cluster.mjs";
import { crawlLocally } from "./spinneret/local.mjs";
import { taskFor } from "./spinneret/task.mjs";

const CRAWLEE = "3.18.1";
const WGET_SAW_AN_ERROR_PAGE = 8;

const peer = (file) => join(ROOT, "bench/peers", file);
const versionOf = (program, flag) => /\d[\d.]+/.exec(execFileSync(program, [flag], { encoding: "utf8" }))[0];
const manualTask = ({ site, connections }) =>
  taskFor({ seeds: site.seeds, host_concurrency: connections, respect_robots_txt: false });

/** For a peer whose command writes JSON Lines to `out`. */
const writingItems =
  (command) =>
  async ({ site, connections, folder }) => {
    const out = join(folder, "items.jsonl");
    const cost = await measureCommand(command({ origin: site.origin, seeds: site.seeds, connections, out }), {
      folder,
    });
    await checkItems(readItems(out), site);
    return cost;
  };

function scrapyWith(settings, note) {
  const scrapy = installFromConda("scrapy");
  const crawl = writingItems(({ connections, out, ...job }) => [
    ...[
      scrapy,
      "runspider",
      peer("scrapy_spider.py"),
      "-a",
      `job=${JSON.stringify({ ...job, ...settings })}`,
      "-O",
      out,
    ],
    ...["-s", `CONCURRENT_REQUESTS=${connections}`, "-s", `CONCURRENT_REQUESTS_PER_DOMAIN=${connections}`],
  ]);
  return { label: `Scrapy ${versionOf(scrapy, "version")}${note}`, crawl };
}

export const CONTENDERS = {
  spinneret: () => ({ label: "Spinneret, SQLite", crawl: (job) => crawlLocally(manualTask(job), job) }),
  mariadb() {
    installCluster();
    return { label: "Spinneret, MariaDB", crawl: (job) => crawlOnCluster(manualTask(job), job) };
  },
  scrapy: () => scrapyWith({ ownFilter: false }, ""),
  "scrapy-filtered": () => scrapyWith({ ownFilter: true }, ", with a link filter of its own"),
  crawlee() {
    const from = installFromNpm({ "@crawlee/cheerio": CRAWLEE });
    const crawl = writingItems((job) => [process.execPath, peer("crawlee.mjs"), JSON.stringify({ ...job, from })]);
    return { label: `Crawlee ${CRAWLEE}, with a link filter of its own`, crawl };
  },
  wget() {
    installFromDebian("wget");
    const wget = requireProgram("wget");
    async function crawl({ site, folder }) {
      const command = [
        ...[wget, "--no-config", "--quiet", "--recursive", "--level=inf", "--follow-tags=a", "--no-host-directories"],
        ...["--no-cookies", "--execute=robots=off", "--max-redirect=0", `--accept-regex=^${site.origin}/`],
        ...site.seeds,
      ];
      const cost = await measureCommand(command, { folder, statuses: [0, WGET_SAW_AN_ERROR_PAGE] });
      const saved = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(".html"));
      const titleIn = (path) => readPage(readFileSync(join(folder, path), "utf8").split("</head>")[0]).title;
      const items = saved.map((path) => ({ _url: `${site.origin}/${path}`, title: titleIn(path) }));
      await checkItems(items, site);
      return cost;
    }
    return { label: `wget ${versionOf(wget, "--version")} -r (one connection)`, crawl };
  },
  floor: () => ({
    label: "undici, fetching only",
    crawl({ site: { origin, pages }, connections, folder }) {
      const list = join(folder, "pages.json");
      writeFileSync(list, JSON.stringify(pages));
      const job = JSON.stringify({ origin, list, connections });
      return measureCommand([process.execPath, peer("floor.mjs"), job], { folder });
    },
  }),
};
