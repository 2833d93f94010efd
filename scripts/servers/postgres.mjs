import { execFile } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { makeCertificates } from "./certificates.mjs";
import { daemon, makeFolder, ordinaryUser, removeFolder } from "./daemon.mjs";
import { freePort } from "./free-port.mjs";

const BIN = "/usr/lib/postgresql/15/bin";
const ACCOUNT = "spinneret";

/** `url` ends in a slash, for a database's name to follow. It takes TLS too, with a certificate signed by `ca`. */
export async function startPostgres({ dir } = {}) {
  if (!existsSync(BIN)) throw new Error("PostgreSQL is not installed; `node scripts/system-packages.mjs` installs it");
  const folder = makeFolder("postgres", dir);
  const [data, password] = [join(folder, "data"), join(folder, "password")];
  const port = await freePort();
  const { ca, cert, key } = await makeCertificates(folder);
  writeFileSync(password, ACCOUNT);
  const user = ordinaryUser(folder, password, cert, key);
  const settings = { listen_addresses: "127.0.0.1", port, unix_socket_directories: folder, fsync: "off" };
  const tls = { ssl: "on", ssl_cert_file: cert, ssl_key_file: key };
  const server = daemon({
    program: join(BIN, "postgres"),
    args: ["-D", data, ...Object.entries({ ...settings, ...tls }).map(([name, value]) => `--${name}=${value}`)],
    user,
    log: join(folder, "server.log"),
    answers: async () => /^ready/m.test(readFileSync(join(data, "postmaster.pid"), "utf8")),
  });
  async function stop() {
    // Unlike a kill, this frees its shared memory.
    await server.kill("SIGQUIT");
    removeFolder(folder);
  }
  try {
    const account = ["--username", ACCOUNT, "--pwfile", password, "--auth", "scram-sha-256"];
    const args = ["-D", data, "--no-sync", "--no-locale", "--encoding", "UTF8", ...account];
    await promisify(execFile)(join(BIN, "initdb"), args, { ...user, cwd: folder, env: {} });
    await server.start();
  } catch (error) {
    await stop();
    throw error;
  }
  return Object.assign(server, { url: `postgres://${ACCOUNT}:${ACCOUNT}@127.0.0.1:${port}/`, port, ca, folder, stop });
}
