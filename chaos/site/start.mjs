import { once } from "node:events";
import { connect } from "node:net";
import { fileURLToPath } from "node:url";
import { daemon } from "../../scripts/servers/daemon.mjs";
import { freePort } from "../../scripts/servers/free-port.mjs";
import { HOSTS } from "../tasks.mjs";

export async function chooseOrigins() {
  const origins = {};
  for (const host of HOSTS) origins[host] = `http://127.0.0.1:${await freePort()}`;
  return origins;
}

export async function startSite(origins, log) {
  const site = daemon({
    program: process.execPath,
    args: [fileURLToPath(new URL("server.mjs", import.meta.url)), JSON.stringify(origins)],
    log,
    answers: () => Promise.all(Object.values(origins).map(listens)),
  });
  await site.start();
  return site;
}

async function listens(origin) {
  const socket = connect(Number(new URL(origin).port), "127.0.0.1");
  await once(socket, "connect").finally(() => socket.destroy());
}
