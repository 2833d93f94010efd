import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Agent, request } from "undici";
import { makeCertificates } from "./certificates.mjs";
import { daemon, makeFolder, removeFolder, requireProgram } from "./daemon.mjs";
import { freePort } from "./free-port.mjs";

/** Calls etcd's JSON gateway, or gets a page if there is no body. */
async function call(url, ca, body) {
  const dispatcher = new Agent({ connect: { ca: ca && readFileSync(ca) } });
  try {
    const signal = AbortSignal.timeout(body ? 5000 : 500);
    const reply = await request(url, { dispatcher, signal, method: body ? "POST" : "GET", body: JSON.stringify(body) });
    const text = await reply.body.text();
    if (reply.statusCode !== 200) throw new Error(`${url} answered ${reply.statusCode}: ${text}`);
    return true;
  } finally {
    await dispatcher.destroy();
  }
}

async function requirePassword(url, ca, password) {
  await call(`${url}/v3/auth/user/add`, ca, { name: "root", password });
  await call(`${url}/v3/auth/role/add`, ca, { name: "root" });
  await call(`${url}/v3/auth/user/grant`, ca, { user: "root", role: "root" });
  await call(`${url}/v3/auth/enable`, ca, {});
}

/**
 * `endpoints` are host:port, or https URLs under `tls`. With `password`, the user is root.
 * `members` has each member's own `pid`, `kill` and `start`, in the order of the endpoints.
 * `peerVia` is given each member's peer port, and answers with the port at which the others are to reach it.
 */
export async function startEtcd({
  dir,
  members: count = 1,
  tls = false,
  password,
  quotaBytes,
  peerVia = (port) => port,
} = {}) {
  const program = requireProgram("etcd");
  const folder = makeFolder("etcd", dir);
  const { ca, cert, key } = tls ? await makeCertificates(folder) : {};
  const places = [];
  for (let index = 0; index < count; index++) {
    const client = `${tls ? "https" : "http"}://127.0.0.1:${await freePort()}`;
    const port = await freePort();
    const [listener, peer] = [port, await peerVia(port)].map((each) => `http://127.0.0.1:${each}`);
    places.push({ name: `member${index}`, client, listener, peer });
  }
  const members = places.map(({ name, client, listener, peer }) => {
    const flags = {
      name,
      "data-dir": join(folder, "data", name),
      "listen-client-urls": client,
      "advertise-client-urls": client,
      "listen-peer-urls": listener,
      "initial-advertise-peer-urls": peer,
      "initial-cluster": places.map((place) => `${place.name}=${place.peer}`).join(),
      "heartbeat-interval": 50,
      "election-timeout": 500,
      "bcrypt-cost": 4,
      logger: "zap",
      ...(quotaBytes && { "quota-backend-bytes": quotaBytes }),
      ...(tls && { "cert-file": cert, "key-file": key }),
    };
    return daemon({
      program,
      args: Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`),
      env: process.arch === "x64" ? {} : { ETCD_UNSUPPORTED_ARCH: process.arch },
      log: join(folder, `${name}.log`),
      answers: () => call(`${client}/health`, ca),
    });
  });

  const kill = (signal) => Promise.all(members.map((member) => member.kill(signal)));
  const start = () => Promise.all(members.map((member) => member.start()));
  async function wipe() {
    await kill();
    removeFolder(join(folder, "data"));
    await start();
    if (password) await requirePassword(places[0].client, ca, password);
  }
  async function stop() {
    await kill();
    removeFolder(folder);
  }

  await wipe().catch(async (error) => {
    await stop();
    throw error;
  });
  return {
    endpoints: places.map(({ client }) => (tls ? client : new URL(client).host)),
    get pid() {
      return members[0].pid;
    },
    members,
    ca,
    cert,
    key,
    kill,
    start,
    wipe,
    stop,
  };
}
