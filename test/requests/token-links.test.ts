// Sites that put the login's token into their own links, forms and redirects.
import { randomBytes } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { run, scrape } from "../../library/index.ts";
import { listChanges } from "../../service/reports/changes.ts";
import { Inspector } from "../../service/reports/inspector.ts";
import { openDataFolder } from "../../storage/data-folder.ts";
import { contentsOf, crawlWith, ref } from "../secrets/support.ts";
import { scratch } from "../support/scratch.ts";
import { json, page, redirect, startSite } from "../support/site.ts";
import { crawled, TITLES } from "./support.ts";

const PAGES = [1, 2, 3, 4, 5, 6];
const base64 = (token) => Buffer.from(token).toString("base64url");

/** Only "/" takes the token from a header. Each token is good for `uses` requests, and has signs that need escaping. */
async function startPortal({ uses = 99, more = (_token): string[] => [] } = {}) {
  const tokens: string[] = [];
  let left = 0;
  const site = await startSite(({ path, headers, body }) => {
    const { pathname, searchParams } = new URL(path, "http://site");
    if (pathname === "/login") {
      left = uses;
      tokens.push(`${randomBytes(12).toString("hex")}+a/b==`);
      return redirect(`/welcome?t=${encodeURIComponent(tokens.at(-1)!)}`, 303);
    }
    const token = tokens.at(-1)!;
    if (pathname === "/welcome") return json({ access_token: token });
    const given = [...searchParams.values(), new URLSearchParams(body).get("t")];
    const isKnown = given.includes(token) || given.includes(base64(token));
    if (!(pathname === "/" ? headers.authorization === `Bearer ${token}` : isKnown) || left-- <= 0)
      return { status: 401 };
    const query = `?token=${encodeURIComponent(token)}`;
    if (pathname === "/moved") return redirect(`/landed${query}`);
    if (pathname === "/gone") return undefined;
    if (pathname === "/file.txt") return { headers: { "content-type": "text/plain" }, body: "text" };
    const inEntities = query.replace("token", "t").replace(/\d/g, (digit) => `&#${digit.charCodeAt(0)};`);
    const links = [...PAGES.map((n) => `/p/${n}${query}`), `/moved${query}`, `/gone${query}`, ...more(token)];
    const form = `<form method="post" action="/find"><input type="hidden" name="t" value="${token}"></form>`;
    const odd = [`/entities${inEntities}`, `/packed?packed=${base64(token)}`];
    return `${page(pathname, [...links, ...odd])}${form}<img src="/file.txt${query}">`;
  });
  const fields = { title: "title", first: { selector: "a", type: "url" }, file: { selector: "img", type: "file" } };
  const task = {
    seeds: site.url(),
    login: { url: site.url("/login"), json: { user: "ada" } },
    rules: { page: { fields, follow: ["a", { submit: "form" }] } },
  };
  /** The hex digits, which every spelling but base64 keeps. */
  const leaksIn = (text) => tokens.filter((token) => text.includes(token.slice(0, 24)) || text.includes(base64(token)));
  return { site, tokens, task, leaksIn };
}

const ALL_TITLES = ["/", "/entities", "/find", "/landed", ...PAGES.map((n) => `/p/${n}`), "/packed"];
const titlesOf = (items) => items.map(({ title }) => title as string).sort();
const FAST = { name: "site", rate_limit: "none", respect_robots_txt: false };

test("queued links outlast each renewal, no page comes twice, and no token is stored or shown", async () => {
  const { site, tokens, task, leaksIn } = await startPortal({ uses: 4 });
  const login = { ...task.login, json: { password: ref("pw") } };
  const { data, ...shown } = await crawlWith({ pw: "a long password" }, { ...task, login, archive: true });
  expect(titlesOf(shown.items)).toEqual(ALL_TITLES);
  expect([shown.report.failed, tokens.length > 2]).toEqual([{ http_404: 1 }, true]);
  expect(shown.items[0].first).toBe(site.url("/p/1?token=***"));
  expect(shown.requests.map(({ url }) => url)).toContain(site.url("/p/1?token=MASKEDLOGINTOKEN"));
  expect(leaksIn(JSON.stringify(shown) + contentsOf(data))).toEqual([]);
  const afterLogin = site.log.filter(({ path }) => !path.startsWith("/welcome"));
  expect(leaksIn(afterLogin.map(({ headers }) => headers.referer).join())).toEqual([]);
});

test("with no key, the ledger has no token, and the next run's token changes no item", async () => {
  const { task, tokens, leaksIn } = await startPortal();
  const data = scratch()();
  await run({ ...FAST, ...task }, { data });
  expect([(await run({ ...FAST, ...task }, { data })).items, tokens.length]).toEqual([ALL_TITLES.length, 2]);
  const store = await openDataFolder(data, { create: false });
  onTestFinished(() => store.close());
  const inspector = new Inspector(store, "default");
  const { requests } = await inspector.listRequests({ name: "site" });
  const compared = await listChanges(store, await inspector.run({ name: "site" }), {
    cursor: "",
    limit: 0,
    change: "",
  });
  expect(compared).toMatchObject({ changes: [], base_run_id: 1, next_cursor: "" });
  expect(leaksIn(JSON.stringify(requests))).toEqual([]);
});

test("a scrape shows no token", async () => {
  const { site, task, leaksIn } = await startPortal();
  const { rules: _rules, ...settings } = { ...FAST, ...task };
  const scraped = await scrape(site.url(), { task: settings, formats: ["links", "raw_html"] });
  expect(scraped.links).toContain(site.url("/p/1?token=***"));
  expect(leaksIn(JSON.stringify(scraped))).toEqual([]);
});

test("another origin gets no token, whether its link holds one or only the placeholder", async () => {
  const other = await startSite(() => page("Other"));
  const more = (token) => [other.url(`/a?t=${encodeURIComponent(token)}`), other.url("/b?t=MASKEDLOGINTOKEN")];
  const { task } = await startPortal({ more });
  const { report } = await crawled({ ...task, rules: TITLES, allowed_domains: "*" });
  // The link with the token fails, and the one that spells the placeholder is skipped.
  expect([report.failed.fetch_error, other.log]).toEqual([1, []]);
});

test("a site that shows its token nowhere cannot be made to get it in a link that a visitor wrote", async () => {
  const token = randomBytes(12).toString("hex");
  const posted = ["MASKEDLOGINTOKEN", "&#77;ASKEDBASE64TOKEN", "%4DASKEDLOGINTOKEN"].map(
    (word, n) => `/relay/${n}/${word}`,
  );
  const site = await startSite(({ path }) => {
    if (path === "/login") return json({ access_token: token });
    if (path === "/out") return redirect("/relay/3/MASKEDLOGINTOKEN");
    return page(path, path === "/" ? [...posted, "/out", "/plain"] : []);
  });
  const task = { seeds: site.url(), login: { url: site.url("/login"), json: { user: "ada" } } };
  const { items, report } = await crawled({ ...task, rules: TITLES });
  expect(site.log.filter(({ path }) => path.includes(token) || path.includes(base64(token)))).toEqual([]);
  expect([titlesOf(items).includes("/plain"), report.failed]).toEqual([true, { bad_redirect: 1 }]);

  const own = { page: { follow: { selector: "title", url: "/own?t=MASKEDLOGINTOKEN" } } };
  await crawled({ ...task, rules: { page: { ...TITLES.page, ...own.page } } });
  expect(site.log.map(({ path }) => path).filter((path) => path.includes(token))).toEqual([`/own?t=${token}`]);
});

test("nor can a site that puts its token into its links, on the same page as the visitor's", async () => {
  const token = randomBytes(12).toString("hex");
  const posted = ["/relay/0/MASKEDLOGINTOKEN", `/relay/1/&#77;ASKEDBASE64TOKEN?t=${token}`];
  const site = await startSite(({ path }) => {
    if (path === "/login") return json({ access_token: token });
    if (path === "/") return page("home", [...posted, "/in/MASKEDLOGINTOKEN/list", `/in/${token}/list`]);
    // A relative link takes the token from the page's own address.
    return path.endsWith("/list") ? page("list", [...posted, "entry"]) : page("entry", []);
  });
  const task = { seeds: site.url(), login: { url: site.url("/login"), json: { user: "ada" } } };
  const { items, report } = await crawled({ ...task, rules: TITLES });
  expect(site.log.filter(({ path }) => path.startsWith("/relay"))).toEqual([]);
  expect(report.skipped).toEqual({ forged_token: 2 });
  expect(site.log.map(({ path }) => path)).toContain(`/in/${token}/entry`);
  expect(titlesOf(items).toSorted()).toEqual(["entry", "home", "list"]);
});

test("a task's scripts may write the placeholder, but cannot be made to decode a visitor's", async () => {
  const token = randomBytes(12).toString("hex");
  const backwards = "NEKOTNIGOLDEKSAM";
  const site = await startSite(({ path }) => {
    if (path === "/login") return json({ access_token: token });
    if (path === "/bounce") return redirect(`/relay/MASKEDLOGINTOKEN?t=${token}`);
    return page(backwards, path === "/" ? ["/relay/MASKEDLOGINTOKEN", `/unwrap/${backwards}`, "/sign", "/bounce"] : []);
  });
  const script = `
    follow("/own?t=MASKEDLOGINTOKEN");
    follow("/relay/" + [...$("title").text()].reverse().join(""));`;
  const hook = `
    request.url = request.url.replace(/unwrap.(.*)/, (_, text) => "relay/" + [...text].reverse().join(""));
    if (request.url.endsWith("/sign")) request.url += "?t=MASKEDLOGINTOKEN&n=" + Math.random();`;
  const { report } = await crawled({
    seeds: site.url(),
    login: { url: site.url("/login"), json: { user: "ada" } },
    hooks: { pre_request: hook },
    rules: { page: { ...TITLES.page, script } },
  });
  const withToken = site.log.filter(({ path }) => path.includes(token)).map(({ path }) => path.split("?")[0]);
  expect(withToken.toSorted()).toEqual(["/own", "/sign"]);
  expect([report.skipped, report.failed]).toEqual([{ forged_token: 2 }, { bad_redirect: 1 }]);
});

test.each([
  ["k3x9q2", "t", "***"],
  ["42", "access_token", "42"],
])("the short token %s is masked in links, and not where it may be data", async (token, name, title) => {
  const site = await startSite(({ path }) => {
    if (path === "/login") return json({ access_token: token });
    return page(token, path === "/" ? [`/next?${name}=${token}&page=42`] : []);
  });
  const fields = { title: "title", next: { selector: "a", type: "url" } };
  const task = { seeds: site.url(), login: { url: site.url("/login"), json: { user: "ada" } } };
  const { items } = await crawled({ ...task, rules: { page: { fields, follow: ["a"] } } });
  expect(items[0]).toMatchObject({ title, next: expect.stringContaining(`${name}=***`) });
  expect(items[0].next).toContain("page=42");
  expect(site.log.at(-1).path).toContain(`${name}=${token}`);
});
