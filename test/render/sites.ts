import { readdirSync, readFileSync } from "node:fs";
import { json, page, redirect } from "../support/site.ts";

const shell = (script: string) => `<!doctype html><title>Shop</title><div id="app"></div><script>${script}</script>`;
const drawFrom = (url: string, markup: string) =>
  shell(`fetch(${url}).then((r) => r.json()).then((d) => { app.innerHTML = ${markup}; });`);

export const numbered = (word: string, count: number) => Array.from({ length: count }, (_, n) => `${word} ${n}`).sort();

/** A list and products that exist only once their scripts have run, and as many plain notes, which have a script too. */
export function scriptShop(count: number) {
  return ({ path }: { path: string }) => {
    const [, kind, id] = path.split("/");
    if (path === "/")
      return drawFrom(
        "'/api/list'",
        "d.map((n) => `<a href='/product/${n}'>p</a><a href='/note/${n}'>n</a>`).join('')",
      );
    if (path === "/api/list") return json(Array.from({ length: count }, (_, n) => n));
    if (kind === "product") return drawFrom(`'/api/${id}'`, "`<h1>${d.name}</h1>`");
    if (kind === "api") return json({ name: `Product ${id}` });
    if (kind === "note") return `${page(`Note ${id}`)}<script>window.visits = 1</script>`;
    return undefined;
  };
}

export const SHOP_RULES = {
  list: { follow: "a" },
  product: { match: "/product/", fields: { title: "h1" } },
  note: { match: "/note/", fields: { title: "h1" } },
};

/** Rows come ten at a time as the page is scrolled. */
export function endlessList(count: number) {
  const script = `let next = 0, busy = false;
    async function more() {
      if (busy || innerHeight + scrollY < document.body.scrollHeight - 200) return;
      busy = true;
      const rows = await (await fetch('/rows/' + next)).json();
      next += rows.length;
      for (const row of rows) app.insertAdjacentHTML('beforeend', '<p class="row" style="height:200px">' + row + '</p>');
      busy = false;
    }
    onscroll = more; more();`;
  return ({ path }: { path: string }) => {
    if (path === "/") return shell(script);
    const from = Number(/^\/rows\/(\d+)$/.exec(path)?.[1]);
    return from >= 0
      ? json(Array.from({ length: Math.min(10, count - from) }, (_, n) => `Row ${from + n}`))
      : undefined;
  };
}

/** Pages behind a form with a token. A session lasts for `pagesPerSession` pages. */
export function members(count: number, pagesPerSession: number) {
  const sessions = new Map<string, number>();
  const form = `<form method="post" action="/session"><input type="hidden" name="token" value="t0">
    <input name="user"><input name="password" type="password"><button>Go</button></form>`;
  const handler = ({ path, headers, body }) => {
    if (path === "/robots.txt")
      return { headers: { "content-type": "text/plain" }, body: "User-agent: *\nDisallow: /login" };
    if (path.startsWith("/login")) return form;
    if (path === "/session") {
      if (!body.startsWith("token=t0&user=ada&password=s3cret")) return redirect("/login?wrong");
      const id = `s${sessions.size}`;
      sessions.set(id, pagesPerSession);
      return { status: 303, headers: { location: "/welcome", "set-cookie": `sid=${id}; HttpOnly; Path=/` } };
    }
    if (path === "/welcome") return page("Welcome");
    if (!/^\/($|m\/|logout)/.test(path)) return undefined;
    const id = /sid=(\w+)/.exec(headers.cookie ?? "")?.[1] ?? "";
    if (!sessions.get(id)) return redirect("/login?next=here");
    sessions.set(id, path === "/logout" ? 0 : sessions.get(id)! - 1);
    return path === "/"
      ? page("Home", ["/logout", ...Array.from({ length: count }, (_, n) => `/m/${n}`)])
      : page(`Member ${path.slice(3)}`);
  };
  return { handler, logins: () => sessions.size };
}

export const MEMBER_RULES = { home: { follow: "a" }, member: { match: "/m/", fields: { title: "h1" } } };

function statOf(pid: number | string) {
  try {
    const [state, parent] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1)!.split(" ");
    return state === "Z" ? null : { pid: Number(pid), parent: Number(parent) };
  } catch {
    return null;
  }
}

export const isAlive = (pid: number) => statOf(pid) !== null;

/** The processes that descend from one that the test started, parents first. */
export function descendantsOf(root: number) {
  const all = readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) && statOf(name)) || []);
  const found = [root];
  for (const pid of found) found.push(...all.filter(({ parent }) => parent === pid).map((child) => child.pid));
  return found.slice(1);
}
