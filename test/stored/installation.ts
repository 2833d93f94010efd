// One installation in a folder of its own: `serve` on a data folder, or a master and a worker on a database.
import { readFileSync, writeFileSync } from "node:fs";
import { onTestFinished } from "vitest";
import { freePort, startEtcd } from "../../scripts/servers/index.mjs";
import { openMysql, parseMysqlUrl } from "../../storage/sql/mysql.ts";
import { openSqlite } from "../../storage/sql/sqlite.ts";
import { cli, jsonLines, MAIN, startCli, startProcess, until } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";

/** The fixtures were written with these. */
export const ADMIN_KEY = "the-admin-key-of-the-fixtures";
export const SECRET_KEY = "the-secret-key-of-the-fixtures-0123456789";

export const PATIENT = { everyMs: 100, timeoutMs: 90_000 };
const BLOCKS = [
  ...readFileSync(new URL("../../docs/backup.md", import.meta.url), "utf8").matchAll(/```\w+\n(.*?)```/gs),
];
const documented = (words: string) => BLOCKS.find(([, block]) => block.includes(words))[1];

/** `sqlUrl` names a database; without it the store is the data folder. */
export async function installation(sqlUrl: string | null = null) {
  const path = scratch();
  const here = { cwd: path() };
  const [http, mysql] = [`127.0.0.1:${await freePort()}`, sqlUrl && parseMysqlUrl(sqlUrl)];
  const config = `[auth]\nadmin_key = "${ADMIN_KEY}"\nsecret_key = "${SECRET_KEY}"\n[egress]\nallow = ["127.0.0.0/8"]\n${
    sqlUrl ? `[storage]\nsqlURL = "${sqlUrl}"\n[blobs]\ndir = "blobs"\n` : ""
  }`;
  writeFileSync(path("config.toml"), config);
  const call = caller(`http://${http}`);
  let nodes = [];

  return {
    path,
    mysql,
    call,
    workerId: sqlUrl ? "w1" : "local",
    blobs: path(sqlUrl ? "blobs" : ".spinneret/blobs"),
    /** Straight on the store. */
    command: (...args) => cli([...args, "--config", "config.toml"], here),
    startCommand: (...args) => startCli([...args, "--config", "config.toml"], here),
    database: () => (mysql ? openMysql(mysql) : openSqlite(path(".spinneret/spinneret.db"))),
    async when(route, fits, key = ADMIN_KEY) {
      let last;
      const ask = async () => fits((last = await call(`GET ${route}`, undefined, key)));
      await until(ask, PATIENT).catch((cause) => {
        throw new Error(`${route} still answers ${JSON.stringify(last)}`, { cause });
      });
      return last;
    },
    kill: () => Promise.all(nodes.map((node) => node.kill())),

    async start() {
      const start = async (address, ...args) =>
        startCli(
          [...args, "--config", "config.toml", "--http", address, "--grpc", `127.0.0.1:${await freePort()}`],
          here,
        );
      if (sqlUrl) {
        const etcd = await startEtcd();
        onTestFinished(() => etcd.stop());
        writeFileSync(
          path("config.toml"),
          `${config}[MasterServer]\nRegistryAddress = ${JSON.stringify(etcd.endpoints)}\n`,
        );
        nodes = [
          await start(http, "master", "--id", "m1"),
          await start(`127.0.0.1:${await freePort()}`, "worker", "--id", "w1"),
        ];
      } else nodes = [await start(http, "serve")];
      await until(() => {
        for (const { child, output } of nodes) if (child.exitCode !== null) throw new Error(output.stderr);
        return fetch(`http://${http}/readyz`).then(
          ({ ok }) => ok,
          () => false,
        );
      }, PATIENT);
    },

    /** Runs the block of docs/backup.md that has these words, with this installation's database for its `crawler`. */
    async runDocumented(words: string) {
      let script = `spinneret() { "$NODE" "$MAIN" "$@"; }\n${documented(words)}`;
      if (mysql) {
        const own = { port: mysql.port, user: mysql.user, password: mysql.password };
        const options = documented("[client]").replace(
          /^(port|user|password) = .*/gm,
          (_, key) => `${key} = ${own[key]}`,
        );
        writeFileSync(path("db.cnf"), options);
        script = script.replace(/\bcrawler\b(?!\.)/g, mysql.database);
      }
      const env = { NODE: process.execPath, MAIN };
      const { code, stderr } = await startProcess("bash", ["-eo", "pipefail", "-c", script], { ...here, env }).ended;
      if (code !== 0) throw new Error(`${script}\n${stderr}`);
    },
  };
}

/** Calls a route such as "GET /api/tasks". An export is taken as JSON Lines. */
function caller(url: string) {
  return async (route: string, body?: unknown, key = ADMIN_KEY, headers = {}) => {
    const [method, path] = route.split(" ");
    const response = await fetch(url + path, {
      method,
      headers: { authorization: `Bearer ${key}`, ...headers },
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${route}: ${response.status} ${text}`);
    return path.includes("/export") ? jsonLines(text) : JSON.parse(text);
  };
}
