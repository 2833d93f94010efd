// A Galera cluster of MariaDB nodes. It has the timeouts that docs/database.md recommends, and small buffers.
import { execFile } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { createConnection } from "mysql2/promise";
import { daemon, makeFolder, ordinaryUser, removeFolder, requireProgram } from "./daemon.mjs";
import { freePort } from "./free-port.mjs";

const run = promisify(execFile);
const PROVIDER = "/usr/lib/galera/libgalera_smm.so";
const ACCOUNT = "'spinneret'@'127.0.0.1'";
const SYNCED = "4";
const SETTINGS = {
  "bind-address": "127.0.0.1",
  "skip-name-resolve": 1,
  "max-connections": 500,
  "innodb-buffer-pool-size": "64M",
  "innodb-log-file-size": "16M",
  "innodb-flush-log-at-trx-commit": 2,
  "innodb-use-native-aio": 0,
  "key-buffer-size": "1M",
  "aria-pagecache-buffer-size": "8M",
  "binlog-format": "ROW",
  "innodb-autoinc-lock-mode": 2,
};
const TIMEOUTS = [
  "evs.suspect_timeout=PT3S",
  "evs.inactive_timeout=PT6S",
  "evs.install_timeout=PT3S",
  "evs.keepalive_period=PT0.5S",
  "evs.join_retrans_period=PT0.5S",
].join(";");
/** As Debian's service does: after a crash, asks InnoDB how far it got, so that the node is sent only what it lacks. */
const RECOVER_AND_RUN = `
  state=$1; shift
  if grep -qs 'seqno: *-1' "$state"; then
    position=$("$@" --wsrep-recover 2>&1 | sed -n 's/.*Recovered position: *//p')
  fi
  exec "$@" \${position:+--wsrep-start-position=$position}`;

async function query(port, text) {
  const account = { host: "127.0.0.1", port, user: "spinneret", password: "spinneret" };
  const connection = await createConnection({ ...account, connectTimeout: 2000, multipleStatements: true });
  connection.on("error", () => {});
  try {
    return (await connection.query({ sql: text, timeout: 30_000 }))[0];
  } finally {
    connection.destroy();
  }
}

/**
 * `url` names all nodes, and ends in a slash for a database's name to follow. Each of `nodes` is a daemon with `port`,
 * `query(text)` and `isSynced()`. One that is started again rejoins, as long as a majority has kept running.
 * `placeOf(index)` may give a node a `disk`, which is a folder for its data, and an `env`.
 */
export async function startGalera({ dir, count = 3, placeOf = (_index) => ({}) } = {}) {
  if (!existsSync(PROVIDER))
    throw new Error("galera-4 is not installed; `node scripts/system-packages.mjs` installs it");
  const folder = makeFolder("galera", dir);
  chmodSync(folder, 0o755);
  const places = [];
  for (let index = 0; index < count; index++) {
    const { disk = join(folder, `node${index}`), env } = placeOf(index);
    mkdirSync(disk, { recursive: true });
    const ports = { port: await freePort(), group: await freePort(), ist: await freePort(), sst: await freePort() };
    // A transfer of the whole state goes through rsync's daemon, which does not write as root.
    places.push({ ...ports, disk, env, user: ordinaryUser(disk), data: join(disk, "data") });
  }
  const nodes = places.map((place, index) => makeNode(place, join(folder, `node${index}`)));

  async function stop() {
    await Promise.all(nodes.map((node) => node.kill()));
    removeFolder(folder);
  }
  try {
    await found(places, nodes);
  } catch (error) {
    await stop();
    throw error;
  }
  const url = `mysql://spinneret:spinneret@${places.map(({ port }) => `127.0.0.1:${port}`).join(",")}/`;
  return { url, nodes, stop };
}

function makeNode(place, prefix) {
  const { port, data, env, user } = place;
  place.config = `${prefix}.cnf`;
  async function isSynced() {
    const [state] = await query(port, "SHOW STATUS LIKE 'wsrep_local_state'").catch(() => []);
    return state?.Value === SYNCED;
  }
  const command = [requireProgram("mariadbd"), `--defaults-file=${place.config}`];
  const node = daemon({
    program: "sh",
    args: ["-c", RECOVER_AND_RUN, "sh", join(data, "grastate.dat"), ...command],
    env,
    user,
    log: `${prefix}.log`,
    answers: isSynced,
  });
  return Object.assign(node, { port, isSynced, query: (text) => query(port, text) });
}

/** With no `peers`, the node founds the cluster. */
function configure({ config, disk, data, port, group, ist, sst }, peers) {
  const settings = {
    ...SETTINGS,
    port,
    datadir: data,
    tmpdir: disk,
    socket: join(disk, "socket"),
    "wsrep-on": "ON",
    "wsrep-provider": PROVIDER,
    "wsrep-cluster-name": "spinneret",
    "wsrep-cluster-address": `gcomm://${peers.map((peer) => `127.0.0.1:${peer.group}`).join(",")}`,
    "wsrep-node-name": `node-${port}`,
    "wsrep-node-address": `127.0.0.1:${group}`,
    "wsrep-sst-receive-address": `127.0.0.1:${sst}`,
    "wsrep-provider-options": `"gmcast.listen_addr=tcp://127.0.0.1:${group};ist.recv_addr=127.0.0.1:${ist};gcache.size=32M;gcache.page_size=8M;${TIMEOUTS}"`,
  };
  const lines = Object.entries(settings).map(([name, value]) => `${name} = ${value}\n`);
  writeFileSync(config, `[mysqld]\n${lines.join("")}`, { mode: 0o644 });
}

/** Every node begins with a copy of one data folder, which is quicker than Galera's own transfer. */
async function found(places, nodes) {
  const [first, ...others] = places;
  const init = join(first.disk, "init.sql");
  const grant = `GRANT ALL ON *.* TO ${ACCOUNT} IDENTIFIED BY 'spinneret' WITH GRANT OPTION;`;
  writeFileSync(init, `FLUSH PRIVILEGES;\n${grant}\n`, { mode: 0o644 });
  const flags = ["--no-defaults", `--datadir=${first.data}`, `--tmpdir=${first.disk}`, "--innodb-log-file-size=16M"];
  const asOwner = { ...first.user, cwd: first.disk };
  await run(requireProgram("mariadb-install-db"), [...flags, "--skip-test-db", `--extra-file=${init}`], asOwner);
  configure(first, []);
  await nodes[0].start();
  await nodes[0].kill("SIGTERM");
  for (const { data } of others) {
    await run("cp", ["-a", first.data, data]);
    rmSync(join(data, "galera.cache"));
  }
  await nodes[0].start();
  for (const place of places) configure(place, places);
  await Promise.all(nodes.map((node) => node.start()));
}
