import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { onTestFinished } from "vitest";
import { freePort } from "../../scripts/servers/free-port.mjs";
import { startMicrosocks, startTinyproxy } from "../../scripts/servers/proxies.mjs";
import { listen } from "../http/servers.ts";
import { scratch } from "../support/scratch.ts";

let made;

/** One certificate for 127.0.0.1, which is its own authority. */
export function keys() {
  if (made) return made;
  const path = scratch();
  const options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test".split(" ");
  const files = ["-keyout", path("key"), "-out", path("cert")];
  execFileSync("openssl", [...options, "-addext", "subjectAltName=IP:127.0.0.1", ...files], { stdio: "pipe" });
  made = { key: readFileSync(path("key"), "utf8"), cert: readFileSync(path("cert"), "utf8") };
  return made;
}

export const REAL = ["tinyproxy", "microsocks"];

export async function realProxy(name, options = {}) {
  const proxy = await (name === "tinyproxy"
    ? startTinyproxy({ user: "crawler", password: "s3cret", ...options })
    : startMicrosocks({ user: "crawler", password: "s3cret p@ss:/%" }));
  onTestFinished(proxy.stop);
  return { ...proxy, wrongUrl: proxy.url.replace("s3cret", "s3cret-not") };
}

export const closedUrl = async (scheme = "http") => `${scheme}://127.0.0.1:${await freePort()}/`;

export function secureSite() {
  return listen(
    createSecureServer(keys(), (request, response) => response.end(`secure ${request.url}`)),
    "https",
  );
}

/** What the real ones are not: it keeps connections, can speak TLS, and logs credentials. It answers plain requests itself. */
export async function mockProxy(scheme = "http") {
  const asked: string[] = [];
  const note = ({ method, url, headers }) =>
    asked.push(`${method} ${url} ${atob(headers["proxy-authorization"]?.slice(6) ?? "")}`.trim());
  const server = scheme === "https" ? createSecureServer(keys()) : createServer();
  server.on("request", (request, response) => {
    note(request);
    response.end("forwarded");
  });
  server.on("connect", (request, client) => {
    note(request);
    const site = connect(Number(request.url.split(":")[1]), "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
    pipeline(client, site, client, () => {});
  });
  return { ...(await listen(server, scheme)), asked };
}
