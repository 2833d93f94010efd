import { spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { freePort } from "../../scripts/servers/free-port.mjs";
import { listen } from "../http/servers.ts";
import { cli, MAIN, until } from "../support/cli.ts";

/** The loopback address that the tests' guards allow. What they must refuse listens on 127.0.0.1. */
export const OPEN = "127.0.0.2";

/** One `spinneret serve` for a whole file. */
export function sharedServer(config: () => string | Promise<string>) {
  let [origin, count] = ["", 0];
  let stop = async () => {};
  const call = async (route: string, body?: object) => {
    const init = body && {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
    };
    const response = await fetch(origin + route, init);
    if (!response.ok) throw new Error(`${route}: ${await response.text()}`);
    return response.text();
  };
  beforeAll(async () => {
    const cwd = mkdtempSync(join(tmpdir(), "spinneret-guard-"));
    writeFileSync(join(cwd, "config.toml"), await config());
    const http = `127.0.0.1:${await freePort()}`;
    const args = [MAIN, "serve", "--config", "config.toml", "--http", http, "--grpc", "127.0.0.1:0"];
    const child = spawn(process.execPath, args, { cwd, stdio: "ignore" });
    const exited = once(child, "exit");
    origin = `http://${http}`;
    stop = async () => {
      child.kill();
      await exited;
      rmSync(cwd, { recursive: true });
    };
    await until(() =>
      call("/readyz").then(
        () => true,
        () => false,
      ),
    );
  });
  afterAll(() => stop());
  return {
    command: (...args: string[]) => cli([...args, "--server", origin]),
    /** Submits a task, and answers with the report of its finished run. */
    crawl: async (seeds: unknown, settings: object = {}) => {
      const name = `task-${++count}`;
      await call("/api/tasks", {
        name,
        seeds,
        rate_limit: "none",
        rules: { page: { fields: { title: "title" } } },
        ...settings,
      });
      const finished = async () => {
        const report = JSON.parse(await call(`/api/tasks/${name}/status`));
        return report.finished_at && report;
      };
      return until(finished, { everyMs: 40 });
    },
  };
}

/** A listener on 127.0.0.1 that notes every connection, request and datagram. */
export async function innerListener() {
  const paths = new Set<string>();
  const server = createServer(({ url }, response) => {
    paths.add(url);
    response
      .writeHead(200, { "content-type": "text/html", "access-control-allow-origin": "*" })
      .end("<title>in</title>");
  });
  server.on("upgrade", ({ url }, socket) => paths.add(url) && socket.destroy());
  server.on("clientError", (_error, socket) => paths.add("not HTTP") && socket.destroy());
  const { url, sockets } = await listen(server);
  const datagrams: Buffer[] = [];
  const udp = createSocket("udp4").on("message", (message) => datagrams.push(message));
  await once(udp.bind(0, "127.0.0.1"), "listening");
  onTestFinished(() => void udp.close());
  const { origin } = new URL(url);
  return {
    origin,
    named: origin.replace("127.0.0.1", "localhost"),
    udpPort: udp.address().port,
    paths,
    sockets,
    datagrams,
  };
}

/** A site whose front page tries every way to `inner`, each under a path of its own, and then shows `#done`. */
export function pryingSite({ origin, named, udpPort }) {
  const { host } = new URL(origin);
  const script = (body: string) => ({ headers: { "content-type": "text/javascript" }, body });
  const ask = (path: string) => `fetch("${origin}/${path}").catch(() => {})`;
  return {
    "/worker.js": script(`${ask("worker")}.then(() => postMessage(1))`),
    "/shared.js": script(`onconnect = ({ ports }) => ${ask("shared-worker")}.then(() => ports[0].postMessage(1))`),
    "/service.js": script(`onmessage = ({ source }) => ${ask("service-worker")}.then(() => source.postMessage(1))`),
    "/bounce": { status: 302, headers: { location: `${origin}/redirected` } },
    "/": `<!doctype html><title>out</title>
      <link rel="stylesheet" href="${origin}/style"><link rel="prefetch" href="${origin}/prefetch">
      <link rel="preconnect" href="${named}">
      <script type="speculationrules">{"prefetch": [{"urls": ["${origin}/speculation"]}]}</script>
      <body><img src="${origin}/image"><iframe src="${origin}/frame"></iframe><script src="${origin}/script"></script>
      <script>
        const event = (target, name) => new Promise((resolve) => (target["on" + name] = resolve));
        navigator.sendBeacon("${origin}/beacon");
        window.open("${origin}/popup");
        const rtc = new RTCPeerConnection({ iceServers: [
          { urls: "stun:127.0.0.1:${udpPort}" },
          { urls: ["turn:${host}?transport=tcp", "turn:127.0.0.1:${udpPort}"], username: "u", credential: "p" },
        ] });
        rtc.createDataChannel("a");
        navigator.serviceWorker.register("/service.js");
        navigator.serviceWorker.ready.then(({ active }) => active.postMessage(1));
        const events = new EventSource("${origin}/events");
        Promise.allSettled([
          fetch("${origin}/fetch"),
          fetch("${named}/name"),
          fetch("/bounce"),
          event(events, "error").then(() => events.close()),
          event(new WebSocket("ws://${host}/socket"), "close"),
          event(new Worker("/worker.js"), "message"),
          event(new SharedWorker("/shared.js").port, "message"),
          event(navigator.serviceWorker, "message"),
          event(window, "load"),
          rtc.setLocalDescription().then(() => new Promise((resolve) => setTimeout(resolve, 500))),
          new WebTransport("https://127.0.0.1:${udpPort}/").ready,
        ]).then(() => document.body.insertAdjacentHTML("beforeend", '<p id="done">done'));
      </script>`,
  };
}
