// A manual on disk, served by nginx under several prefixes.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Parser } from "htmlparser2";
import { daemon, requireProgram } from "../../scripts/servers/daemon.mjs";
import { freePort } from "../../scripts/servers/free-port.mjs";

export function readPage(html) {
  const hrefs = new Set();
  let [title, text] = [undefined, ""];
  new Parser({
    onopentag(name, { href }) {
      text = "";
      if (name === "a" && href) hrefs.add(href.split("#")[0]);
    },
    ontext: (part) => (text += part),
    onclosetag: (name) => name === "title" && (title ??= text),
  }).end(html);
  return { title, hrefs };
}

/** What a crawl must find, worked out from the files and by none of the contenders. */
function walk(root, within) {
  const base = "http://manual/prefix/";
  const pages = [];
  const names = new Set([`${within}index.html`]);
  for (const name of names) {
    if (!name.startsWith(within) || !name.endsWith(".html") || !existsSync(join(root, name))) continue;
    const bytes = readFileSync(join(root, name));
    const { title, hrefs } = readPage(bytes.toString());
    pages.push({ name, title, sizeBytes: bytes.length });
    for (const href of hrefs) {
      const url = URL.parse(href, base + name)?.href;
      if (url?.startsWith(base)) names.add(url.slice(base.length));
    }
  }
  return pages;
}

const nginxConfig = ({ root, within, port }) => `
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
  ${["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path temp;`).join(" ")}
  access_log off;
  log_not_found off;
  sendfile on;
  tcp_nopush on;
  keepalive_requests 1000000;
  charset utf-8;
  server {
    listen 127.0.0.1:${port};
    location ~ ^/copy\\d+/(${within}.*\\.html)$ { alias ${root}/$1; }
    location / { return 404; }
  }
}`;

/** Only the HTML is served, and of that only the subfolder `within`, if one is given with its final slash. */
export async function serveManual({ root, within = "", copies }, folder) {
  const files = walk(root, within);
  if (!files.length) throw new Error(`there is no manual in ${root}`);
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const prefixes = Array.from({ length: copies }, (_, index) => `/copy${index}/`);
  const pages = prefixes.flatMap((prefix) => files.map(({ name, ...page }) => ({ path: prefix + name, ...page })));
  const titles = new Map(pages.map(({ path, title }) => [origin + path, title]));
  const seeds = prefixes.map((prefix) => `${origin}${prefix}${within}index.html`);
  writeFileSync(join(folder, "nginx.conf"), nginxConfig({ root, within, port }));
  const nginx = daemon({
    program: requireProgram("nginx"),
    args: ["-p", folder, "-c", "nginx.conf", "-e", "stderr"],
    log: join(folder, "nginx.log"),
    answers: async () => (await fetch(seeds[0], { method: "HEAD" })).ok,
  });
  await nginx.start();
  return { origin, seeds, pages, count: pages.length, titleOf: (url) => titles.get(url), stop: () => nginx.kill() };
}
