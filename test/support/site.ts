// Sites on loopback that keep a log of what they were asked.
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

export interface Hit {
  method: string;
  /** With the query. */
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
  /** When it arrived, by `performance.now()`. */
  at: number;
}

/** A string is an HTML page. */
export type Reply = string | { status?: number; headers?: Record<string, string>; body?: string | Uint8Array };
/** Answers with nothing for a 404, unless it has begun to write `response` itself. */
export type Handler = (hit: Hit, response: ServerResponse) => Reply | undefined | Promise<Reply | undefined>;
export type Routes = Record<string, Reply | Handler>;
export type Site = Awaited<ReturnType<typeof startSite>>;

/** Serves until the test ends. */
export async function startSite(content: Handler | Routes, host = "127.0.0.1") {
  const handler = typeof content === "function" ? content : byPath(content);
  const log: Hit[] = [];
  const open = { now: 0, peak: 0 };
  const server = createServer((request, response) => {
    const { method = "GET", url: path = "/", headers } = request;
    const hit = { method, path, headers, body: "", at: performance.now() };
    log.push(hit);
    open.peak = Math.max(open.peak, ++open.now);
    response.on("close", () => open.now--);
    request.setEncoding("utf8").on("data", (text: string) => (hit.body += text));
    request.on("end", () => void Promise.resolve(handler(hit, response)).then((reply) => send(reply, response)));
  });
  await once(server.listen(0, host), "listening");
  onTestFinished(async () => {
    server.close().closeAllConnections();
    await once(server, "close");
  });
  const origin = `http://${host}:${(server.address() as AddressInfo).port}`;
  const pages = () => log.filter(({ path }) => path !== "/robots.txt");
  return {
    origin,
    url: (path = "/") => origin + path,
    log,
    /** The log without robots.txt. */
    pages,
    paths: () => pages().map(({ path }) => path),
    hits: (path: string) => log.filter((hit) => hit.path === path),
    /** The most requests that were unanswered at one time. */
    peak: () => open.peak,
  };
}

function byPath(routes: Routes): Handler {
  return (hit, response) => {
    const route = routes[hit.path];
    return typeof route === "function" ? route(hit, response) : route;
  };
}

function send(reply: Reply | undefined, response: ServerResponse) {
  if (response.headersSent) return;
  const whole = typeof reply === "string" ? { body: reply } : (reply ?? { status: 404 });
  response.writeHead(whole.status ?? 200, { "content-type": "text/html; charset=utf-8", ...whole.headers });
  response.end(whole.body);
}

export function page(title: string, links: string[] = []) {
  return `<!doctype html><title>${title}</title><h1>${title}</h1>${links.map((to) => `<a href="${to}">on</a>`).join("")}`;
}

export function redirect(location: string, status = 302): Reply {
  return { status, headers: { location } };
}

export function json(value: unknown): Reply {
  return { headers: { "content-type": "application/json" }, body: JSON.stringify(value) };
}

/** The pages /p/0 to /p/(count - 1), titled "Page N": a tree from /p/0, with links back and across. */
export function linkedPages(count: number, fanOut = 8) {
  return ({ path }: Pick<Hit, "path">) => {
    const n = Number(/^\/p\/(\d+)$/.exec(path)?.[1]);
    if (!(n < count)) return undefined;
    const children = Array.from({ length: fanOut }, (_, i) => n * fanOut + i + 1).filter((child) => child < count);
    const links = [...children, 0, Math.max(0, n - 1)].map((to) => `/p/${to}`);
    return page(`Page ${n}`, links);
  };
}

/** The titles of `linkedPages(count)`, sorted as text. */
export function linkedTitles(count: number) {
  return Array.from({ length: count }, (_, n) => `Page ${n}`).sort();
}

/**
 * Describes the window that most exceeds `perSecond × T + 1` requests, or answers null if none does.
 * Each window counts as `jitterMs` longer than it was, since its first request may have been noticed that late.
 */
export function rateBreach(log: Hit[], perSecond: number, jitterMs: number) {
  const times = log.map(({ at }) => at).sort((a, b) => a - b);
  let worst = { excess: 0, text: null as string | null };
  for (const [first, from] of times.entries()) {
    for (const [later, to] of times.slice(first).entries()) {
      const excess = later - (perSecond * (to - from + jitterMs)) / 1000;
      if (excess > worst.excess)
        worst = { excess, text: `${later + 1} requests in ${Math.round(to - from)} ms, from number ${first}` };
    }
  }
  return worst.text;
}

/** Requests a second, from the first to the last. */
export function meanRate(log: Hit[]) {
  return (1000 * (log.length - 1)) / (log.at(-1)!.at - log[0]!.at);
}
