// Many hosts with one large page each: memory must not follow the number of downloads under way.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { freePort } from "../../scripts/servers/free-port.mjs";
import { takeTurns } from "../measure/rounds.mjs";
import { bars, COST_HEAD, costCells, describeCost, describeRounds, megabytes, table } from "../report.mjs";
import { addressOf } from "../sites/pages.mjs";
import { crawlLocally } from "../spinneret/local.mjs";
import { taskFor } from "../spinneret/task.mjs";

const PAGE_BYTES = 8 * 2 ** 20;
const MOST_BYTES = 700 * 2 ** 20;
const TITLE = "A large page";
const PARAGRAPH = `<p>${"A line of text, such as any page has, that the crawl must read past. ".repeat(4)}</p>\n`;

/** The headers and bytes of each way to send the page. Without a length, Node sends it in chunks. */
function variants() {
  const page = Buffer.alloc(PAGE_BYTES, PARAGRAPH);
  page.write(`<!doctype html><title>${TITLE}</title>`);
  return {
    "with a length": [{ "content-length": page.length }, page],
    chunked: [{}, page],
    gzip: [{ "content-encoding": "gzip" }, gzipSync(page)],
  };
}

async function withSite(count, [headers, bytes], use) {
  const port = await freePort();
  const answer = (request, response) => {
    if (request.url === "/robots.txt") response.writeHead(404).end();
    else response.writeHead(200, { "content-type": "text/html; charset=utf-8", ...headers }).end(bytes);
  };
  const servers = Array.from({ length: count }, (_, host) => createServer(answer).listen(port, addressOf(host)));
  const seeds = servers.map((_, host) => `http://${addressOf(host)}:${port}/`);
  try {
    await Promise.all(servers.map((server) => once(server, "listening")));
    return await use({ seeds, count, titleOf: (url) => (seeds.includes(url) ? TITLE : undefined) });
  } finally {
    for (const server of servers) server.close().closeAllConnections();
  }
}

export async function large({ rounds = 3, quick, nodeFlags, ...options }) {
  const hosts = quick ? 20 : 200;
  const ways = variants();
  const measure = (name, folder) =>
    withSite(hosts, ways[name], (site) => {
      writeFileSync(join(folder, "seeds.txt"), site.seeds.join("\n"));
      return crawlLocally(taskFor({ seeds_file: "seeds.txt" }), { site, folder, nodeFlags });
    });
  const costs = [...(await takeTurns({ ...options, rounds }, Object.keys(ways), measure, describeCost))];
  const peakBytes = Math.max(...costs.flatMap(([, cost]) => cost.runs.map((run) => run.peakBytes)));
  return [
    `${hosts} hosts with one page of ${megabytes(PAGE_BYTES)} MB each. ${describeRounds(rounds)}`,
    table(
      ["sent", ...COST_HEAD],
      costs.map(([name, cost]) => [name, ...costCells(cost)]),
    ),
    bars([["the highest peak, MB", megabytes(peakBytes), `under ${megabytes(MOST_BYTES)}`, peakBytes < MOST_BYTES]]),
  ];
}
