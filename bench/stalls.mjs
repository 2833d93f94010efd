// The longest time for which `serve` keeps its main thread on one piece of work, for tasks made to hold it.
// It counts the thread's CPU time, so a busy machine changes little. Linux only.
// Usage, after a build: node bench/stalls.mjs [path of another build's main.js]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "../scripts/servers/free-port.mjs";

const PROBE = `
  const { readFileSync } = require("node:fs");
  if (require("node:worker_threads").isMainThread) {
    const cpuMs = () => Number(readFileSync("/proc/thread-self/schedstat", "utf8").split(" ")[0]) / 1e6;
    let [last, longest] = [cpuMs(), 0];
    const note = (now = cpuMs()) => ([longest, last] = [Math.max(longest, now - last), now]);
    setInterval(note, 5).unref();
    process.on("message", () => (note(), process.send(longest), (longest = 0)));
  }`;

/** Letters in no order, so that a matcher's cache of states does not help. */
function noise(length, seed) {
  let state = seed + 1;
  return Array.from({ length }, () => "ab"[((state = (state * 48_271) % 2_147_483_647) >> 8) & 1]).join("");
}

const site = createServer((request, response) => {
  if (request.url === "/away") response.writeHead(302, { location: `/${noise(4000, 9)}` }).end();
  else response.setHeader("content-type", "text/html").end("<title>A page</title>");
});
await once(site.listen(0, "127.0.0.1"), "listening");
const origin = `http://127.0.0.1:${site.address().port}`;
const list = (count, make) =>
  JSON.stringify(
    Array.from({ length: count }, (_, n) => make(n)),
    null,
    1,
  );
const COSTLY = "a[ab]{999}[ab]{999}[cd]";
const TASKS = {
  "many seeds": `max_pages = 1\nseeds = ${list(20_000, (n) => `${origin}/page/${n}`)}`,
  "large patterns": `seeds = "${origin}/"\ndeny_patterns = ${list(4, (n) => `${"[a-y]{1000}".repeat(20)}z${n}`)}`,
  "slow matches": `seeds = ${list(4, (n) => `${origin}/${n ? noise(4000, n) : "away"}`)}
    deny_patterns = "${COSTLY}"\nurl_fetchers = { pattern = "${COSTLY}x", fetcher = "http" }`,
};

const folder = mkdtempSync(join(tmpdir(), "spinneret-stalls-"));
writeFileSync(join(folder, "probe.cjs"), PROBE);
writeFileSync(join(folder, "config.toml"), `[egress]\nallow = ["127.0.0.1"]\n[auth]\nsecret_key = "${"k".repeat(32)}"`);
const [http, grpc] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
const main = process.argv[2] ?? new URL("../dist/cmd/main.js", import.meta.url).pathname;
const server = spawn(
  process.execPath,
  ["--require=./probe.cjs", main, "serve", "--config", "config.toml", "--http", http, "--grpc", grpc],
  { cwd: folder, stdio: ["ignore", "ignore", "ignore", "ipc"] },
);

async function call(route, body) {
  const post = body && { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`http://${http}/api/${route}`, post);
  if (!response.ok) throw new Error(`${route}: ${await response.text()}`);
  return response.json();
}

async function longestStallMs(work) {
  const take = async () => (server.send("take"), (await once(server, "message"))[0]);
  await take();
  await work();
  return Math.round(await take());
}

async function measure(name, settings) {
  const text = `name = "${name}"\nrate_limit = "none"\nrespect_robots_txt = false\n${settings}\n[rules.page.fields]\ntitle = "title"`;
  const send = (route) =>
    fetch(`http://${http}/api/${route}`, {
      method: "POST",
      headers: { "content-type": "application/toml" },
      body: text,
    }).then(async (response) => response.ok || Promise.reject(new Error(`${route}: ${await response.text()}`)));
  const task = `tasks/${encodeURIComponent(name)}`;
  const run = async () => {
    await call(`${task}/start`, {});
    while (!/SUCCE|FAILED/.test((await call(`${task}/status`)).status)) await sleep(200);
  };
  return {
    check: await longestStallMs(() => send("check")),
    preview: await longestStallMs(() => call("preview", { task: text })),
    submit: await longestStallMs(() => send("tasks?start=false")),
    "start and run": await longestStallMs(run),
    show: await longestStallMs(() => Promise.all([call(task), call(`${task}/requests`)])),
  };
}

try {
  while (!(await call("tasks").catch(() => server.exitCode !== null))) await sleep(200);
  await measure("warm-up", `seeds = "${origin}/"`);
  for (const [name, settings] of Object.entries(TASKS))
    console.log(name, JSON.stringify(await measure(name, settings)));
} finally {
  server.kill("SIGKILL");
  site.close();
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}
