// The site that the fixtures crawled, and the receiver of their sinks. Old fixtures go on crawling it, so only add to it.
// Their tasks reach it as a proxy whose address is a secret, so no stored URL holds a port that has to be free.
import { page, redirect, startSite } from "../support/site.ts";

/** Nothing connects to it. */
export const SHOP = "http://127.0.0.9:81";
export const TOKEN = "a-token-for-the-shop-0001";
export const LEAFLET = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
const SESSION = "sid=session0of0the0shop";

export const shelfTitles = (shelf: string) => [shelf, ...[1, 2, 3, 4, 5, 6].map((n) => `${shelf} ${n}`)];

/** A shelf, such as /shelf/paused, has six pages. They want the secret token and the cookie that the shelf has set. */
export const shelfTask = (name: string, settings = {}) => ({
  name,
  seeds: [`${SHOP}/shelf/${name}`],
  proxy: "${secret:PROXY}",
  headers: { "X-Api-Key": "${secret:TOKEN}" },
  rate_limit: "none",
  host_concurrency: 32,
  timeout: "5m",
  rules: { page: { fields: { title: "h1" }, follow: [{ selector: "a" }] } },
  ...settings,
});

export const sinkOf = (name: string, settings = {}) => ({
  name,
  type: "webhook",
  url: "${secret:RECEIVER}",
  batch_wait: "10ms",
  ...settings,
});

/** In the second edition a price has changed, a page fails and one is gone. In the third the failing one is back. */
function product(n: number, edition: number) {
  if (n === 3 && edition === 2) return { status: 500 };
  if (n === 4 && edition > 1) return { status: 404 };
  const price = n === 2 && edition > 1 ? 19.5 : n * 10;
  const leaflet = n === 1 ? '<a class="leaflet" href="/leaflet.pdf">leaflet</a>' : "";
  return { body: `<h1>Lampe n° ${n} 灯 💡 "\\'</h1><b>${price} €</b>${leaflet}`, headers: { etag: `"${n}-${price}"` } };
}

/** Three list pages, of which the first two overlap and the third is the first again. In later editions the entries slip. */
function listPage(n: number, edition: number) {
  const entries = ["a", "b", "c", "d"].slice((edition > 1 ? 1 : 0) + ((n - 1) % 2));
  return (
    page("List") +
    entries
      .slice(0, 2)
      .map((entry) => `<li>${entry}</li>`)
      .join("")
  );
}

export async function startShop({ edition, stalls }: { edition: number; stalls: boolean }) {
  const state = { edition, stalls, refuses: stalls, receiverIsDown: false };
  const received = [];
  const links = [1, 2, 3, 4, 5].map((n) => `/p/${n}`).concat("/moved", "/gone", "/private", "mailto:a@shop.test");
  const fixed = {
    "/robots.txt": { headers: { "content-type": "text/plain" }, body: "User-agent: *\nDisallow: /private\n" },
    "/": { body: page("Shop", links), headers: { etag: '"home"', "set-cookie": "theme=dark" } },
    "/moved": redirect("/p/6"),
    "/leaflet.pdf": { body: LEAFLET, headers: { "content-type": "application/pdf", etag: '"leaflet"' } },
  };

  function shelved(shelf: string, n: string | undefined, headers) {
    if (headers["x-api-key"] !== TOKEN || (n && !headers.cookie?.includes(SESSION))) return { status: 403 };
    // The later pages stay in hand until the process is killed.
    if (Number(n) > 3 && state.stalls) return new Promise(() => {});
    if (n) return page(`${shelf} ${n}`);
    const pages = [1, 2, 3, 4, 5, 6].map((each) => `/shelf/${shelf}/${each}`);
    return { body: page(shelf, pages), headers: { "set-cookie": `${SESSION}; Path=/` } };
  }

  function receive({ task, items = [] }) {
    if (state.receiverIsDown) return { status: 503 };
    if (state.refuses && items.some(({ data }) => data.price === 50 && !data._change))
      return { status: 422, body: "too dear" };
    received.push(...items.map(({ id, data }) => ({ task, id, title: data.title })));
    return {};
  }

  const site = await startSite(({ path: target, headers, body }) => {
    const path = new URL(target, SHOP).pathname;
    const [, kind, name, n] = path.split("/");
    if (kind === "receiver") return receive(JSON.parse(body));
    if (kind === "list") return listPage(Number(name), state.edition);
    if (kind === "shelf") return shelved(name, n, headers);
    const reply = kind === "p" ? product(Number(name), state.edition) : fixed[path];
    return reply?.headers?.etag && reply.headers.etag === headers["if-none-match"] ? { status: 304 } : reply;
  });
  const addresses = { PROXY: site.origin, RECEIVER: site.url("/receiver") };
  const asked = () => site.log.filter(({ path }) => path.startsWith(SHOP)).map(({ path }) => path.slice(SHOP.length));
  return { state, received, addresses, asked, url: site.url };
}
