// A whole cluster on loopback: etcd, MariaDB, two masters and two workers. It crawls the bundled shop, then stays
// up to be played with until Ctrl-C.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createConnection } from "mysql2/promise";
import { startShop } from "../examples/shop/site.mjs";
import { daemon, makeFolder, removeFolder } from "./servers/daemon.mjs";
import { freePort, startEtcd, startMariaDb } from "./servers/index.mjs";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const MAIN = "dist/cmd/main.js";
const DATABASE = "crawler";
const QUERY = "SELECT sku, title, price, stock FROM shop_product ORDER BY sku LIMIT 5";

const interrupted = new AbortController();
const { signal } = interrupted;
for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => interrupted.abort());
/** Run in reverse order at the end. */
const closers = [];

/** Waits for every one even if some fail, so that nothing is still starting when we clean up. */
async function together(starts) {
  const results = await Promise.allSettled(starts);
  signal.throwIfAborted();
  const failure = results.find(({ status }) => status === "rejected");
  if (failure) throw failure.reason;
  return results.map(({ value }) => value);
}

function owned(server) {
  closers.push(server.stop);
  return server;
}

function writeConfig(folder, etcd, database) {
  const path = join(folder, "config.toml");
  const registry = `RegistryAddress = "${etcd.endpoints[0]}"`;
  const tables = {
    storage: `sqlURL = "${database.url}${DATABASE}"`,
    // The bundled shop is on loopback.
    egress: 'allow = ["127.0.0.0/8"]',
    auth: `secret_key = "${randomBytes(24).toString("hex")}"`,
    blobs: 'dir = "blobs"',
    MasterServer: registry,
    GRPCServer: registry,
  };
  writeFileSync(
    path,
    Object.entries(tables)
      .map(([name, keys]) => `[${name}]\n${keys}\n`)
      .join("\n"),
  );
  return path;
}

async function startNode(role, id, folder, config) {
  const [http, grpc] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
  const node = daemon({
    program: process.execPath,
    args: [join(ROOT, MAIN), role, "--config", config, "--id", id, "--http", http, "--grpc", grpc],
    log: join(folder, `${id}.log`),
    answers: async () => signal.aborted || (await fetch(`http://${http}/readyz`, { signal })).ok,
  });
  closers.push(() => node.kill());
  await node.start();
  return { id, pid: node.pid, http, grpc };
}

async function command(args, env = {}) {
  const settings = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  console.log(`\n$ ${[...settings, "node", MAIN, ...args].join(" ")}`);
  const options = { cwd: ROOT, env: { ...process.env, SPINNERET_KEY: "", ...env }, stdio: "inherit", signal };
  const [status] = await once(spawn(process.execPath, [MAIN, ...args], options), "exit");
  if (status !== 0) throw new Error(`\`${args[0]}\` failed`);
}

async function showRows(database) {
  const connection = await createConnection(database.url + DATABASE);
  try {
    const [rows] = await connection.query(QUERY);
    console.log(`\n> ${QUERY};`);
    console.table(rows);
  } finally {
    await connection.end();
  }
}

function explain({ nodes, database, etcd, folder, shop }) {
  const [first, second] = nodes;
  const { username, password, port } = new URL(database.url);
  console.log(`
The cluster is running. Its configuration and logs are in ${folder}

${nodes.map(({ id, pid, http, grpc }) => `  ${id}  pid ${pid}  http://${http}  gRPC ${grpc}`).join("\n")}
  etcd      pid ${etcd.pid}  ${etcd.endpoints[0]}
  MariaDB   pid ${database.pid}  127.0.0.1:${port}

The console is at http://${first.http}/. Any master takes any call. From another terminal, in this folder:

  node ${MAIN} status shop --server http://${first.http}
  SHOP_URL=${shop.origin} node ${MAIN} submit examples/shop/shop.toml --wait --server http://${second.http}
  curl http://${first.http}/openapi.json
  grpcurl -plaintext ${first.grpc} list
  mariadb -h 127.0.0.1 -P ${port} -u ${username} -p${password} ${DATABASE} -e 'SELECT title, price FROM shop_product'

Kill a master or a worker by its pid, and watch \`nodes\` on a master that is left.
Ctrl-C stops everything and removes its data.`);
}

async function main() {
  const folder = makeFolder("cluster");
  closers.push(() => removeFolder(folder));
  console.log("Starting etcd and MariaDB");
  const [etcd, database] = await together([startEtcd, startMariaDb].map((start) => start({ dir: folder }).then(owned)));
  const shop = await startShop();
  closers.push(shop.close);

  console.log("Starting two masters and two workers");
  const config = writeConfig(folder, etcd, database);
  const nodes = await together(
    ["master", "worker"].flatMap((role) =>
      [1, 2].map((number) => startNode(role, `${role}-${number}`, folder, config)),
    ),
  );
  const server = ["--server", `http://${nodes[0].http}`];
  await command(["submit", "examples/shop/shop.toml", "--wait", ...server], { SHOP_URL: shop.origin });
  await command(["nodes", ...server]);
  await showRows(database);
  explain({ nodes, database, etcd, folder, shop });
  if (!signal.aborted) await once(signal, "abort");
}

try {
  await main();
} catch (error) {
  if (!signal.aborted) {
    console.error(error.message);
    process.exitCode = 1;
  }
} finally {
  for (const close of closers.toReversed()) await close();
  console.log("\nThe cluster has stopped.");
}
