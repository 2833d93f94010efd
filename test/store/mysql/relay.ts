import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";

/** A relay to a loopback port. After `forget`, it resets each of its connections when the client next speaks. */
export async function startRelay(port, host = "127.0.0.1") {
  const pairs = new Set();
  const server = createServer((client) => {
    const upstream = connect(port, "127.0.0.1");
    for (const socket of [client, upstream]) socket.on("error", () => {});
    client.pipe(upstream).pipe(client);
    pairs.add([client, upstream]);
  });
  await once(server.listen(0, host), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of [...pairs].flat()) socket.destroy();
  });
  function forget() {
    for (const [client, upstream] of pairs) {
      client
        .unpipe(upstream)
        .once("data", () => client.resetAndDestroy())
        .resume();
    }
  }
  return { host, port: server.address().port, forget };
}
