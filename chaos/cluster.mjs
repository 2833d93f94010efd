// Three etcd members, MariaDB, two masters and three workers. Each node reaches each server through a relay of its own.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createConnection } from "mysql2/promise";
import { daemon } from "../scripts/servers/daemon.mjs";
import { startEtcd } from "../scripts/servers/etcd.mjs";
import { freePort } from "../scripts/servers/free-port.mjs";
import { startMariaDb } from "../scripts/servers/mysql.mjs";
import { command, MAIN } from "./command.mjs";
import { DATABASE, MASTERS, MEMBERS, WORKERS } from "./plan.mjs";
import { startRelay } from "./relay.mjs";
import { GUEST } from "./tasks.mjs";
import { installWitness } from "./witness.mjs";

export const KEY = "the-admin-key-of-the-fault-suite";
/** The requests whose answers are worth losing: those that may have changed something. */
const MARKERS = { mariadb: "COMMIT", etcd: "/crawler/" };

/** Its processes and relays end with this process. */
export async function startCluster(folder) {
  /** Each has the node that it is `from`, the server that it leads `to`, and the `link`: mariadb or etcd. */
  const relays = [];
  async function via(from, to, port) {
    const link = to === DATABASE ? "mariadb" : "etcd";
    const relay = await startRelay(port, MARKERS[link]);
    relays.push({ ...relay, from, to, link });
    return relay.port;
  }

  const unnamed = [...MEMBERS];
  const [etcd, database] = await Promise.all([
    startEtcd({ dir: folder, members: MEMBERS.length, peerVia: (port) => via("peers", unnamed.shift(), port) }),
    startMariaDb({ dir: folder }),
  ]);

  async function sql(text, values) {
    const connection = await createConnection({ uri: database.url, multipleStatements: true });
    try {
      await connection.query("CREATE DATABASE IF NOT EXISTS crawl CHARACTER SET utf8mb4; USE crawl");
      return (await connection.query(text, values))[0];
    } finally {
      connection.destroy();
    }
  }

  /** A node has a database user of its own, so that the database can tell who wrote. */
  async function configure(id) {
    await sql(`CREATE USER '${id}'@'127.0.0.1' IDENTIFIED BY 'chaos'; GRANT ALL ON crawl.* TO '${id}'@'127.0.0.1'`);
    const ports = await Promise.all(MEMBERS.map((name, n) => via(id, name, Number(etcd.endpoints[n].split(":")[1]))));
    const path = join(folder, `${id}.toml`);
    writeFileSync(
      path,
      `storage.sqlURL = "mysql://${id}:chaos@127.0.0.1:${await via(id, DATABASE, database.port)}/crawl"
MasterServer.RegistryAddress = ${JSON.stringify(ports.map((port) => `127.0.0.1:${port}`))}
auth.admin_key = "${KEY}"
egress.allow = ["127.0.0.1/32"]
`,
    );
    return path;
  }

  async function makeNode(id) {
    const role = MASTERS.includes(id) ? "master" : "worker";
    const [http, grpc] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
    const [config, log, url] = [await configure(id), join(folder, `${id}.log`), `http://${http}`];
    const node = daemon({
      program: process.execPath,
      args: [MAIN, role, "--config", config, "--id", id, "--http", http, "--grpc", grpc],
      log,
      answers: async () => (await fetch(`${url}/readyz`, { signal: AbortSignal.timeout(5000) })).ok,
    });
    return [id, Object.assign(node, { config, log, url })];
  }

  const nodes = Object.fromEntries(await Promise.all([...MASTERS, ...WORKERS].map(makeNode)));
  await command("tenant", "add", GUEST, "--host-rate-limit", "none", "--config", nodes.m1.config);
  await installWitness(sql);
  await Promise.all(Object.values(nodes).map((node) => node.start()));
  const members = Object.fromEntries(MEMBERS.map((name, n) => [name, etcd.members[n]]));
  return { processes: { ...nodes, ...members, [DATABASE]: database }, relays, sql };
}
