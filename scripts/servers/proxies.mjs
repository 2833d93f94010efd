// Real proxies on free loopback ports. Each has `url` (with its credentials), `kill`, `start`, `stop` and `log()`.
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { daemon, makeFolder, requireProgram, startInFolder } from "./daemon.mjs";
import { freePort } from "./free-port.mjs";

/** Its configuration takes only letters, digits, `-`, `.` and `_` in credentials. With no `connectPorts`, all are open. */
export function startTinyproxy({ user, password, connectPorts = [], dir } = {}) {
  return startProxy("tinyproxy", "http", { user, password, dir }, (port, folder) => {
    const lines = [`Port ${port}`, "Listen 127.0.0.1", "Timeout 60", "MaxClients 200", "LogLevel Connect"];
    if (user) lines.push(`BasicAuth ${user} ${password}`);
    lines.push(...connectPorts.map((allowed) => `ConnectPort ${allowed}`));
    const file = join(folder, "tinyproxy.conf");
    writeFileSync(file, `${lines.join("\n")}\n`);
    return ["-d", "-c", file];
  });
}

export function startMicrosocks({ user, password, dir } = {}) {
  const login = user ? ["-u", user, "-P", password] : [];
  const args = (port) => ["-i", "127.0.0.1", "-p", String(port), ...login];
  return startProxy("microsocks", "socks5", { user, password, dir }, args);
}

async function startProxy(name, scheme, { user, password, dir }, argsFor) {
  const program = requireProgram(name);
  const port = await freePort();
  const folder = makeFolder(name, dir);
  const log = join(folder, "log");
  const server = daemon({ program, args: argsFor(port, folder), log, answers: () => accepts(port) });
  const stop = await startInFolder(server, folder);
  const login = user ? `${encodeURIComponent(user)}:${encodeURIComponent(password)}@` : "";
  return {
    url: `${scheme}://${login}127.0.0.1:${port}`,
    kill: (signal) => server.kill(signal),
    start: () => server.start(),
    stop,
    log: () => readFileSync(log, "utf8"),
  };
}

async function accepts(port) {
  const socket = connect(port, "127.0.0.1");
  await once(socket, "connect");
  socket.destroy();
  return true;
}
