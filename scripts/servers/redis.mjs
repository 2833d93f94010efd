import { join } from "node:path";
import { Redis } from "ioredis";
import { daemon, makeFolder, removeFolder, requireProgram } from "./daemon.mjs";
import { freePort } from "./free-port.mjs";

/**
 * A Redis whose data outlives a kill. `client` is an ioredis connection to it, which `stop` ends. With `certificates`
 * (from makeCertificates) it speaks TLS too, on `tlsPort`. `args` are further options of redis-server.
 */
export async function startRedis({ dir, password, certificates, args = [] } = {}) {
  const program = requireProgram("redis-server");
  const folder = makeFolder("redis", dir);
  const [port, tlsPort] = [await freePort(), certificates && (await freePort())];
  const options = {
    bind: "127.0.0.1",
    port,
    dir: folder,
    save: "",
    appendonly: "yes",
    appendfsync: "no",
    ...(password && { requirepass: password }),
    ...(certificates && {
      "tls-port": tlsPort,
      "tls-cert-file": certificates.cert,
      "tls-key-file": certificates.key,
      "tls-auth-clients": "no",
    }),
  };
  const client = new Redis({
    host: "127.0.0.1",
    port,
    password,
    protocol: 2,
    lazyConnect: true,
    retryStrategy: () => 20,
  });
  client.on("error", () => {});
  const server = daemon({
    program,
    args: [...Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)]), ...args],
    log: join(folder, "server.log"),
    answers: async () => (await client.ping()) === "PONG",
  });
  async function stop() {
    client.disconnect();
    await server.kill();
    removeFolder(folder);
  }
  await server.start().catch(async (error) => {
    await stop();
    throw error;
  });
  const url = `redis://${password ? `:${encodeURIComponent(password)}@` : ""}127.0.0.1:${port}`;
  return Object.assign(server, { url, port, tlsPort, client, stop });
}
