// The site and the webhook's receiver, in a process that no fault touches. It prints a JSON line for each request.
import { writeSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { pagesOf, ROBOTS_TXT } from "./pages.mjs";

const origins = JSON.parse(process.argv[2]);
const DELAY_MS = 30;
const now = () => performance.timeOrigin + performance.now();
const tasks = new Map();
const asked = new Set();
/** By task: the one session that its pages may be read in. */
const sessions = new Map();
let sessionCount = 0;

// A request is stamped when this process gets round to it. It cannot have been waiting since before the last few
// turns of the event loop, so the log has both times, and a stall here is not blamed on the crawler.
const turns = [now(), now(), now()];
setInterval(() => {
  turns.shift();
  turns.push(now());
}, 4);

function replyTo({ url, task }, { cookie }) {
  if (url.endsWith("/robots.txt")) return { body: () => ROBOTS_TXT };
  if (!tasks.has(task)) tasks.set(task, pagesOf(task, origins));
  const page = tasks.get(task).get(url);
  if (!page?.reply) return { status: 404 };
  if (page.opensSession) {
    const session = `visit=${(sessionCount += 1)}; Path=/${task}/`;
    return { ...page.reply, headers: { ...page.reply.headers, "set-cookie": session } };
  }
  if (!sessions.has(task)) sessions.set(task, cookie);
  if (!cookie || cookie !== sessions.get(task)) return { status: 403 };
  const mishap = asked.has(url) ? undefined : page.first;
  asked.add(url);
  return mishap === "error" ? { status: 500 } : { ...page.reply, mishap };
}

function serve(host, request, response) {
  const { headers } = request;
  const hit = { host, url: origins[host] + request.url, task: headers["user-agent"] };
  Object.assign(hit, { earliest: turns[0], at: now() });
  const log = (more) => writeSync(1, `${JSON.stringify({ ...hit, end: now(), ...more })}\n`);
  if (host === "hook" && request.method === "POST") {
    const take = ({ task, items }) => log({ task, delivered: items.map(({ data }) => data) }) && response.end();
    return void json(request).then(take, () => {});
  }
  if (host === "hook") return log({ status: 404 }) && response.writeHead(404).end();

  const { status = 200, delayMs = DELAY_MS, mishap, ...reply } = replyTo(hit, headers);
  const hungUp = () => {
    clearTimeout(timer);
    log({ status: 0 });
  };
  const timer = setTimeout(() => {
    response.off("close", hungUp);
    // Before the answer, so that the next request on this connection cannot seem to overlap it.
    log({ status: mishap ? 0 : status });
    if (mishap === "hang_up") return response.destroy();
    const body = Buffer.from(reply.body?.() ?? "");
    response.writeHead(status, { ...reply.headers, "content-length": body.length });
    if (mishap === "cut_short") response.write(body.subarray(0, body.length >> 1), () => response.destroy());
    else response.end(body);
  }, delayMs);
  response.on("close", hungUp);
}

for (const [host, origin] of Object.entries(origins)) {
  const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => serve(host, request, response));
  server.listen(Number(new URL(origin).port), "127.0.0.1");
}
