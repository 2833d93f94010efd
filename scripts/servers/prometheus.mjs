import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { daemon, makeFolder, requireProgram, startInFolder } from "./daemon.mjs";
import { freePort } from "./free-port.mjs";

/**
 * A Prometheus that scrapes `jobs`, lists of host:port by name, every second. It begins about five seconds after its
 * start. `api` answers with the data of a route under /api/v1, and throws where Prometheus refuses.
 */
export async function startPrometheus({ dir, jobs, ruleFiles = [], token }) {
  const program = requireProgram("prometheus");
  const folder = makeFolder("prometheus", dir);
  const address = `127.0.0.1:${await freePort()}`;
  const config = {
    global: { scrape_interval: "1s", evaluation_interval: "1s" },
    rule_files: ruleFiles,
    scrape_configs: Object.entries(jobs).map(([name, targets]) => ({
      job_name: name,
      static_configs: [{ targets }],
      ...(token && { authorization: { credentials: token } }),
    })),
  };
  // JSON is YAML too.
  writeFileSync(join(folder, "prometheus.yml"), JSON.stringify(config));
  const url = `http://${address}`;
  const server = daemon({
    program,
    args: [
      `--config.file=${join(folder, "prometheus.yml")}`,
      `--storage.tsdb.path=${join(folder, "data")}`,
      `--web.listen-address=${address}`,
    ],
    log: join(folder, "server.log"),
    answers: async () => (await fetch(`${url}/-/ready`)).ok,
  });
  async function api(route, params = {}) {
    const { data, error } = await (
      await fetch(`${url}/api/v1/${route}?${new URLSearchParams(params).toString()}`)
    ).json();
    if (error) throw new Error(`${route} ${JSON.stringify(params)}: ${error}`);
    return data;
  }
  const stop = await startInFolder(server, folder);
  return Object.assign(server, { url, api, stop });
}
