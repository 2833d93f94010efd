// Sites with traps, and real sites that look like them. A real page has a heading that begins with "Real".
import { createHash } from "node:crypto";

/** Answers with a page's HTML, or with nothing for a 404. */
export type Serve = (url: URL) => string | undefined;
export interface Sample {
  serve: Serve;
  /** How many real pages it has. */
  real: number;
}

const DAY_MS = 86_400_000;
const START = Date.UTC(2026, 5, 15);
const range = (count) => Array.from({ length: count }, (_, n) => n);
const link = (href, text = "more") => `<a href="${href.replaceAll("&", "&amp;")}">${text}</a> `;
const html = (title, body) => `<!doctype html><title>${title}</title><h1>${title}</h1>${body}`;
const iso = (ms) => new Date(ms).toISOString().slice(0, 10);
const hex = (seed) => createHash("md5").update(String(seed)).digest("hex");
const prose = (seed) =>
  `<p>Of ${hex(seed).slice(0, 6)} there is this to say, that it follows ${hex(seed).slice(6, 12)}.</p>`;
const format = (locale, options) => new Intl.DateTimeFormat(locale, { ...options, timeZone: "UTC" });
const LONG_DATE = format("en-US", { dateStyle: "full" });
const MONTH = format("en", { month: "long", year: "numeric" });
const GERMAN_DATE = format("de", { dateStyle: "full" });
let visits = 0;

/** 25 real pages, and a trap that the home page leads to. */
function withTrap(entry: string, trap: Serve, more = 0): Sample {
  const serve = (url) => {
    const n = Number(/^\/page\/(\d+)\.html$/.exec(url.pathname)?.[1]);
    if (n < 24) return html(`Real ${n}`, prose(n) + link("/") + (n < 23 ? link(`/page/${n + 1}.html`) : ""));
    return url.pathname + url.search === "/" ? html("Real home", link("/page/0.html") + link(entry)) : trap(url);
  };
  return { serve, real: 25 + more };
}

function monthGrid(year, month, cell = (day) => String(day)) {
  const first = Date.UTC(year, month - 1, 1);
  const days = range(42).map((n) => new Date(first + (n - new Date(first).getUTCDay()) * DAY_MS));
  const cells = days.map((day, n) => `${n % 7 ? "" : "<tr>"}<td>${cell(day.getUTCDate(), day.getTime())}`);
  return `<table><tr><th>Sun<th>Mon<th>Tue<th>Wed<th>Thu<th>Fri<th>Sat${cells.join("")}</table>`;
}

function byDay(href: (ms: number) => string, read: (url: URL) => number, body = (_ms) => "<p>No events.</p>"): Sample {
  return withTrap(href(START), (url) => {
    const ms = read(url);
    return html(LONG_DATE.format(ms), body(ms) + link(href(ms - DAY_MS), "Before") + link(href(ms + DAY_MS), "After"));
  });
}

const EVENTS = new Map([-700, -40, 3, 200, 900].map((days, n) => [START + days * DAY_MS, n]));

const FACETS = {
  color: ["red", "green", "blue", "black", "white", "pink"],
  size: ["xs", "s", "m", "l", "xl"],
  brand: ["acme", "bolt", "core", "dune", "echo", "rare"],
  fabric: ["wool", "silk", "linen", "denim"],
  sort: ["price", "name", "newest"],
};
const PRODUCTS = range(120).map((id) => ({
  id,
  color: FACETS.color[id % 6],
  size: FACETS.size[id % 5],
  brand: id === 119 ? "rare" : FACETS.brand[(id >> 2) % 5],
  fabric: FACETS.fabric[(id >> 3) % 4],
}));

type Filters = [name: string, value: string][];

/** The last product is listed only under its brand. */
function shop(
  write: (filters: Filters, page: number) => string,
  read: (url: URL) => Filters,
  options: Partial<Record<"carries" | "naive" | "addOnly" | "many" | "endless", boolean>> = {},
): Sample {
  const serve = (url) => {
    const product = PRODUCTS[/^\/product\/(\d+)$/.exec(url.pathname)?.[1] ?? -1];
    if (product) return html(`Real product ${product.id}`, prose(product.id) + link("/"));
    const page = Number(/page[=/](\d+)/.exec(url.href)?.[1] ?? 1);
    const filters = read(url).filter(([name]) => name in FACETS);
    const has = (name, value) => filters.some((filter) => filter[0] === name && filter[1] === value);
    const found = PRODUCTS.filter((one) =>
      filters.every(([name, value]) => name === "sort" || value === "any" || one[name] === value),
    );
    const listed = found.filter(({ brand }) => brand !== "rare" || has("brand", "rare"));
    if (has("sort", "newest")) listed.reverse();
    const cards = listed.slice(10 * page - 10, 10 * page).map(({ id }) => {
      const carried = options.carries ? url.search : "";
      return `<li>${link(`/product/${id}${carried}`, `Shirt ${id}`)} <b>$${20 + id}.99</b>`;
    });
    const offers = Object.entries(FACETS).flatMap(([name, values]) =>
      values.flatMap((value) => {
        if ((has(name, value) && !options.naive) || (options.addOnly && filters.some(([other]) => other === name)))
          return [];
        const kept = options.many ? filters : filters.filter(([other]) => other !== name);
        const count = found.filter((one) => one[name] === value).length;
        return link(write([...kept, [name, value]], 1), `${value} (${count})`);
      }),
    );
    const next = options.endless || listed.length > 10 * page ? link(write(filters, page + 1), "Next") : "";
    const title = `Shirts: ${filters.map(([, value]) => value.toUpperCase()).join(", ")}, page ${page}`;
    return html(title, `<p>${listed.length} results</p><ul>${cards.join("")}</ul>${offers.join("")}${next}`);
  };
  return withTrap(write([], 1), serve, PRODUCTS.length);
}

const inQuery = (filters, page) =>
  `/shop?${new URLSearchParams(page > 1 ? [...filters, ["page", page]] : filters)}`.replace(/\?$/, "");
const ofQuery = (url) => [...url.searchParams];
const inPath = (spell) => (filters, page) =>
  `/shop/${[...filters.map(spell), ...(page > 1 ? [`page/${page}`] : [])].join("/")}`;
const ofPath = (url) =>
  url.pathname.split(/[/-]/).flatMap((word) =>
    Object.keys(FACETS)
      .filter((name) => FACETS[name].includes(word))
      .map((name) => [name, word]),
  );
const sorted = (write) => (filters, page) => write(filters.toSorted(), page);

/** 25 real pages, each with a menu of them all, whose links carry an id. */
export function withIds(spell: (path: string, id: string) => string, idOf = (_url: URL) => hex(visits++)): Sample {
  const serve = (url) => {
    const n = Number(/(?:topic|show=)(\d+)/.exec(url.href)?.[1] ?? 0);
    const id = idOf(url);
    const menu = range(25).map((to) => link(spell(to ? `/topic${to}` : "/", id), `Topic ${to}`));
    return html(`Real ${n}`, prose(n) + `<p>See also ${menu[3]}</p><nav>${menu.join("")}</nav>`);
  };
  return { serve, real: 25 };
}

export const TRAPS: Record<string, Sample> = {
  "days in the path": byDay(
    (ms) => `/events/${iso(ms).replaceAll("-", "/")}`,
    (url) => Date.parse(url.pathname.slice(8).replaceAll("/", "-")),
  ),
  "days in the query, with a random quote": byDay(
    (ms) => `/whatson?on=${iso(ms)}`,
    (url) => Date.parse(url.searchParams.get("on")),
    (ms) =>
      `<p>Call 555 12 24.</p><p>${GERMAN_DATE.format(ms)}</p><aside>${prose(visits++)}</aside><p>Generated in 0.${visits} s</p>`,
  ),
  timestamps: byDay(
    (ms) => `/view.php?t=${ms / 1000 + 7}`,
    (url) => 1000 * (Number(url.searchParams.get("t")) - 7),
    (ms) => `<p>${ms / 1000 + 7}</p>`,
  ),
  "compact dates and a login link": byDay(
    (ms) => `/day-${iso(ms).replaceAll("-", "")}.html`,
    (url) => Date.parse(/(\d{4})(\d\d)(\d\d)/.exec(url.pathname).slice(1).join("-")),
    (ms) => link(`http://social.test/share?u=${encodeURIComponent(`/day-${iso(ms).replaceAll("-", "")}.html`)}`),
  ),
  "months as offsets": withTrap("/calendar?offset=0", (url) => {
    const n = Number(url.searchParams.get("offset"));
    return html(
      MONTH.format(Date.UTC(2026, n)),
      monthGrid(2026, n + 1) + link(`?offset=${n - 1}`) + link(`?offset=${n + 1}`),
    );
  }),
  "months with days and a few events": withTrap(
    "/diary?y=2026&m=6",
    (url) => {
      if (url.pathname.startsWith("/event/")) return html(`Real ${url.pathname}`, prose(url.pathname));
      const event = (ms) => (EVENTS.has(ms) ? link(`/event/${EVENTS.get(ms)}`, "Concert") : "");
      const day = url.searchParams.get("date");
      if (day)
        return html(`Diary for ${day}`, event(Date.parse(day)) + link(`/diary?date=${iso(Date.parse(day) + DAY_MS)}`));
      const [y, m] = ["y", "m"].map((name) => Number(url.searchParams.get(name)));
      const step = (by) => new Date(Date.UTC(y, m - 1 + by));
      const steps = [-12, -1, 1, 12]
        .map(step)
        .map((to) => link(`/diary?y=${to.getUTCFullYear()}&m=${to.getUTCMonth() + 1}`, MONTH.format(to)));
      const cell = (n, ms) =>
        link(`/diary?date=${iso(ms)}`, n) + event(ms) + (new Date(ms).getUTCDay() === 2 ? "Choir 19:30" : "");
      return html(MONTH.format(step(0)), monthGrid(y, m, cell) + steps.join(""));
    },
    EVENTS.size,
  ),
  "months with filters": withTrap("/whatson?month=2026-06", (url) => {
    const set = (name, value) =>
      link(`?${new URLSearchParams({ ...Object.fromEntries(url.searchParams), [name]: value })}`, value);
    const ms = Date.parse(`${url.searchParams.get("month")}-15`);
    const steps = [-30, 30].map((days) => set("month", iso(ms + days * DAY_MS).slice(0, 7)));
    const filters = ["room", "kind", "view"].flatMap((name) =>
      ["one", "two", "three"].map((value) => set(name, value)),
    );
    return html(MONTH.format(ms), [...steps, ...filters].join(""));
  }),
  "years in the path": withTrap("/calendar/2026/", ({ pathname }) => {
    const year = Number(pathname.split("/")[2]);
    return html(`The year ${year}`, link(`../${year - 1}/`, `${year - 1}`) + link(`../${year + 1}/`, `${year + 1}`));
  }),

  PHPSESSID: withIds((path, id) => `${path}?PHPSESSID=${id}`),
  jsessionid: withIds((path, id) => `${path};jsessionid=${id.toUpperCase()}.node1`),
  "ASP.NET ids": withIds((path, id) => `/(S(${id.slice(0, 24)}))${path}`),
  sid: withIds((path, id) => `/index.php?show=${path.slice(6)}&sid=${id}`),
  "ids by an unknown name": withIds((path, id) => `${path}?visit=${id.slice(0, 12)}`),
  "an id for each link": withIds((path) => `${path}?ref=${hex(visits++)}`),
  "ids that count up": withIds((path) => `${path}?v=${visits++}`),
  "ids in the path": withIds((path, id) => `/s/${id}${path}`),
  "unnamed ids in the path": withIds((path, id) => `${path.replace(/\/$/, "")}/${id}`),

  "two links that grow": withTrap("/archive/", () => html("Archive", link("archive/") + link("help/"))),
  "one link that grows": withTrap("/archive/", ({ pathname }) =>
    html(`You are at ${pathname}`, link(pathname.endsWith("help/") ? "archive/" : "help/")),
  ),
  "a menu that grows": withTrap("/docs/", ({ pathname }) =>
    html(
      `About ${pathname.split("/").at(-2)}`,
      `<p>${pathname}</p>${Object.values(FACETS)
        .flat()
        .map((name) => link(`${name}/`, name))
        .join("")}`,
    ),
  ),
  "absolute links that grow": withTrap("/a/", ({ pathname }) =>
    html(`Index of ${pathname}`, link(`${pathname}a/`) + link(`${pathname}b/`)),
  ),

  "filters in any order": shop(inQuery, ofQuery),
  "filters with several values, and endless paging": shop(sorted(inQuery), ofQuery, { many: true, endless: true }),
  "filters that products carry along": shop(inQuery, ofQuery, { carries: true }),
  "filters that are all set": shop(
    (filters, page) =>
      inQuery(
        Object.entries({
          color: "any",
          size: "any",
          brand: "any",
          fabric: "any",
          sort: "any",
          ...Object.fromEntries(filters),
        }),
        page,
      ),
    ofQuery,
  ),
  "filters as folders": shop(
    inPath((filter) => filter.join("-")),
    ofPath,
    { addOnly: true },
  ),
  "filters as pairs of folders": shop(sorted(inPath((filter) => filter.join("/"))), ofPath),
  "filters as bare words": shop(
    inPath(([, value]) => value),
    ofPath,
    { many: true, naive: true },
  ),
};

function chain(
  real: number,
  href: (n: number) => string,
  body: (n: number) => string,
  title = (n) => `Real ${n}`,
): Sample {
  const numbers = new Map(range(real).map((n) => [n ? href(n) : "/", n]));
  const serve = ({ pathname, search }) => {
    const n = numbers.get(pathname + search);
    return n === undefined ? undefined : html(title(n), body(n) + link("/") + (n + 1 < real ? link(href(n + 1)) : ""));
  };
  return { serve, real };
}

const dayOf = (n) => iso(START - n * DAY_MS);

/** Every path of `names` down to `depth`. */
function tree(names: string[], depth: number, body: (path: string) => string, relative = false): Sample {
  const serve = ({ pathname }) => {
    const below = pathname.split("/").length - 2 < depth ? names : [];
    return html(
      `Real ${pathname}`,
      body(pathname) + below.map((name) => link(`${relative ? "" : pathname}${name}/`, name)).join(""),
    );
  };
  return { serve, real: (names.length ** (depth + 1) - 1) / (names.length - 1) };
}

export const LOOKALIKES: Record<string, Sample> = {
  "a chain of bare pages": chain(
    1200,
    (n) => `/p/${n}`,
    () => "",
  ),
  "a chain of bare pages by id": chain(
    1200,
    (n) => `/view?id=${1500 + n}`,
    () => "",
  ),
  "stories by sid": chain(
    700,
    (n) => `/story?sid=${hex(n)}`,
    (n) => prose(n),
    () => "Real story",
  ),
  "long paging": chain(
    1200,
    (n) => `/list?sort=new&page=${n}`,
    (n) => `<ul><li>Entry ${7 * n}<li>Entry ${7 * n + 1}</ul>`,
    () => "Real list",
  ),
  "a diary": chain(
    1500,
    (n) => `/diary/${dayOf(n).replaceAll("-", "/")}/`,
    prose,
    (n) => `Real ${dayOf(n)}`,
  ),
  "a record of small numbers": chain(
    1500,
    (n) => `/weather?date=${dayOf(n)}`,
    (n) => `<table><tr><td>High<td>${(n * 7) % 23}<tr><td>Rain<td>${n % 3}</table>`,
    (n) => `Real ${dayOf(n)}`,
  ),
  "a record with an empty year": chain(
    1000,
    (n) => `/log/${dayOf(n)}`,
    (n) => (n > 50 && n < 420 ? "<p>Closed.</p>" : prose(n)),
    (n) => `Real ${dayOf(n)}`,
  ),
  "deep folders of one name": chain(300, (n) => `/${"src/".repeat(n)}`, prose),
  "a tree of folders with repeated names": tree(["src", "lib", "test"], 6, prose, true),
  "a bare tree with repeated names": tree(["a", "b", "c", "d"], 5, () => ""),
  "a bare tree of numbers": tree(range(10).map(String), 3, () => ""),
  "a grid of chapters": {
    real: 901,
    serve({ search, searchParams }) {
      const [book, chapter] = ["book", "chapter"].map((name) => searchParams.get(name) ?? 0);
      const others = range(30).map(
        (n) => link(`/read?book=${n}&chapter=${chapter}`) + link(`/read?book=${book}&chapter=${n}`),
      );
      return html(search ? `Real book ${book}, chapter ${chapter}` : "Real books", others.join(""));
    },
  },
  "a manual in many versions": {
    real: 1 + 30 * 43,
    serve({ pathname }) {
      const [, version, part, topic] = pathname.split("/").filter(Boolean);
      const below = !version ? range(30).map((n) => `docs/v${n}`) : !part ? FACETS.color : !topic ? FACETS.brand : [];
      return html("Real manual", prose(`${part} ${topic}`) + below.map((name) => link(`${name}/`, name)).join(""));
    },
  },
};
