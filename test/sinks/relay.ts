import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

/** A relay to a loopback port that can break in the middle of what a client sends. It ends with the test. */
export async function startSinkRelay(port: number) {
  const clients = new Set<Socket>();
  const seen = { connections: 0, broken: false };
  let trap: { how: "cut" | "stall"; marker: string } | null = null;
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port, host: "127.0.0.1", noDelay: true });
    let tail = "";
    seen.connections++;
    clients.add(client);
    for (const socket of [client, upstream]) socket.on("error", () => client.destroy());
    client.on("close", () => clients.delete(client) && upstream.destroy());
    upstream.pipe(client);
    client.on("data", (chunk) => {
      if (trap && !seen.broken) {
        const text = tail + chunk.toString("latin1");
        const at = text.indexOf(trap.marker);
        seen.broken = at >= 0;
        if (seen.broken) upstream.write(chunk.subarray(0, Math.max(0, at - tail.length)));
        tail = text.slice(-trap.marker.length);
      }
      if (!seen.broken) upstream.write(chunk);
      else if (trap.how === "cut") client.resetAndDestroy();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const client of clients) client.destroy();
  });
  return {
    port: server.address().port as number,
    seen,
    openConnections: () => clients.size,
    /** From where a client first sends `marker`, nothing more gets through, on any connection. */
    breakAt(marker: string, how: "cut" | "stall") {
      trap = { how, marker };
    },
    mend() {
      trap = null;
      seen.broken = false;
    },
  };
}
