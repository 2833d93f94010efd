// An HTTP proxy on loopback that passes everything on to the real one, because Chrome cannot log in to SOCKS5.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import type { Duplex } from "node:stream";
import type { FetchFailure } from "../fetcher.ts";
import { failureOf } from "../http/failure.ts";
import { MAX_HEAD_BYTES } from "../http/response-parser.ts";
import { endpointOf, type ProxyAddress, requireProxy } from "./address.ts";
import { dialTunnel } from "./dial.ts";
import { Forwarder } from "./forwarder.ts";

export interface Relay {
  /** For Chrome's `proxyServer`. It needs no credentials. */
  server: string;
  /** The latest failure of the proxy itself, if that was at or after `at`, by `performance.now()`. */
  failureSince(at: number): FetchFailure | null;
  close(): Promise<void>;
}

/** `ca` holds the PEM certificates to trust for an https:// proxy, instead of the usual authorities. */
export async function startRelay(proxyUrl: string, { ca }: { ca?: string } = {}): Promise<Relay> {
  const proxy = requireProxy(proxyUrl);
  let latest: { at: number; failure: FetchFailure } | null = null;
  const note = (error: unknown): void => {
    const failure = failureOf(error);
    if (failure.reason === "proxy") latest = { at: performance.now(), failure };
  };
  const forwarder = new Forwarder(proxy, ca, note);
  const clients = new Set<Socket>();
  const server = createServer({ maxHeaderSize: MAX_HEAD_BYTES, requestTimeout: 0, keepAliveTimeout: 0 });
  server.on("connection", (client) => clients.add(client.on("close", () => clients.delete(client))));
  server.on("request", (request, response) => forwarder.forward(request, response));
  // Browsers send WebSockets this way too, encrypted or not.
  server.on("connect", ({ url = "" }, client, early) => {
    tunnel(proxy, ca, url, client, early).catch((error) => {
      note(error);
      client.end("HTTP/1.1 502 Bad Gateway\r\nconnection: close\r\ncontent-length: 0\r\n\r\n", () => client.destroy());
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    server: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    failureSince: (at) => (latest && latest.at >= at ? latest.failure : null),
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      for (const client of clients) client.destroy();
      forwarder.close();
      await closed;
    },
  };
}

async function tunnel(
  proxy: ProxyAddress,
  ca: string | undefined,
  authority: string,
  client: Duplex,
  early: Buffer,
): Promise<void> {
  const gone = new AbortController();
  const leave = (): void => gone.abort();
  client.on("error", leave).on("close", leave).on("end", leave);
  if (early.length) client.unshift(early);
  const site = await dialTunnel(proxy, endpointOf(new URL(`http://${authority}`)), { signal: gone.signal, ca });
  client.write("HTTP/1.1 200 Connection established\r\n\r\n");
  client.on("close", () => site.destroy());
  // What the site sent last must still be written out.
  site.on("close", () => client.end(() => client.destroy()));
  client.pipe(site).pipe(client);
}
