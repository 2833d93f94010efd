// Starts a generated web: `hosts` hosts of `pages` pages each, which answer after `latencyMs`.
import { fork } from "node:child_process";
import { once } from "node:events";
import { freePort } from "../../scripts/servers/free-port.mjs";
import { sum } from "../measure/proc.mjs";
import { addressOf, titleOf } from "./pages.mjs";

/** A host takes a descriptor for its listener and one for each connection; this leaves room under a limit of 4,096. */
const HOSTS_PER_PROCESS = 1250;

function startServer(settings) {
  const child = fork(new URL("server.mjs", import.meta.url), [JSON.stringify(settings)]);
  const ended = once(child, "exit");
  async function next() {
    const [message] = await Promise.race([once(child, "message"), ended.then(() => [])]);
    if (message === undefined) throw new Error("the generated site has ended");
    return message;
  }
  return {
    ready: next(),
    ask(question) {
      child.send(question, () => {});
      return next();
    },
    stop() {
      child.kill();
      return ended;
    },
  };
}

/** Resolves to what `use` does, and then stops the web. */
export async function withWeb({ hosts = 1, pages, ...settings }, use) {
  const port = await freePort();
  const servers = [];
  for (let first = 0; first < hosts; first += HOSTS_PER_PROCESS) {
    servers.push(
      startServer({ ...settings, hosts, pages, port, first, end: Math.min(hosts, first + HOSTS_PER_PROCESS) }),
    );
  }
  const askAll = (question) => Promise.all(servers.map((server) => server.ask(question)));
  const urlOf = (host, n) => `http://${addressOf(host)}:${port}/p/${n}`;
  try {
    await Promise.all(servers.map(({ ready }) => ready));
    return await use({
      urlOf,
      seeds: Array.from({ length: hosts }, (_, host) => urlOf(host, 0)),
      count: hosts * pages,
      titleOf(url) {
        const [, address, itsPort, n] = /^http:\/\/([\d.]+):(\d+)\/p\/(\d+)$/.exec(url) ?? [];
        return Number(itsPort) === port && Number(n) < pages ? titleOf(address, n) : undefined;
      },
      /** For each host, the times of its requests in milliseconds since 1970. */
      log: async () => (await askAll("log")).flat(),
      pagesServed: async () => sum(await askAll("served")),
    });
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
  }
}

/** Requests a second between the first and the last of these times. */
export const rateOf = (times) => (1000 * (times.length - 1)) / (times.at(-1) - times[0]);
