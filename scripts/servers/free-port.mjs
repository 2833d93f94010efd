import { randomInt } from "node:crypto";
import { createServer } from "node:net";

const given = new Set();

const canListen = (port) =>
  new Promise((resolve) => {
    const server = createServer().on("error", () => resolve(false));
    server.listen(port, "127.0.0.1", () => server.close(() => resolve(true)));
  });

/** It lies below the ports that the kernel hands out, so no connection takes it while its server is down. */
export async function freePort() {
  for (;;) {
    const port = randomInt(12_000, 32_000);
    if (given.has(port)) continue;
    given.add(port);
    if (await canListen(port)) return port;
  }
}
