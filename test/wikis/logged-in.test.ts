// An administrator's crawl that follows every link, with no setting but the login and the rate.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, onTestFinished, test } from "vitest";
import { startDokuWiki, startMediaWiki, WIKI_USER } from "../../scripts/servers/wikis.mjs";
import { project, titleTask } from "../crawl/project.ts";

const TITLES = ["Logout", "Delete", "Edit", "Cancel", "Login required", "Spiders", "Silk"];
const LINKS = `${TITLES.map((title) => `[[${title}]]`).join(" ")} [[Unwritten]]`;
const textOf = (title: string) => `All about ${title}, and [[Silk]].`;

/** Expects every article under its own URL, and returns the run's report. */
async function crawl(seed: string, login: object, urlOf: (title: string) => string) {
  const rules = { page: { fields: { text: "body" }, follow: ["a[href]"] } };
  const folder = project(titleTask(seed, { login, rules }));
  const report = await folder.crawl();
  const texts = new Map(folder.items().map(({ _url, text }) => [_url, text]));
  for (const title of TITLES) expect(texts.get(urlOf(title)), title).toContain(`All about ${title}`);
  expect(report.failed).not.toHaveProperty("login_failed");
  expect(report.skipped.action).toBeGreaterThan(TITLES.length);
  return report;
}

test("MediaWiki gives every article, and keeps its pages, logs, watchlists and preferences", async () => {
  const articles = Object.fromEntries(TITLES.map((title) => [title, textOf(title)]));
  const wiki = await startMediaWiki({ ...articles, "Main Page": LINKS });
  onTestFinished(wiki.stop);
  const state = () => {
    const database = new DatabaseSync(wiki.database, { readOnly: true });
    const tables = ["revision", "archive", "logging", "recentchanges", "watchlist", "page_restrictions", "ipblocks"];
    const queries = [...tables.map((table) => `* FROM ${table}`), "page_title, page_latest FROM page"];
    const rows = [...queries, "* FROM user_properties"].map((query) => database.prepare(`SELECT ${query}`).all());
    database.close();
    return rows;
  };
  const before = state();
  const form = { wpName: WIKI_USER.name, wpPassword: WIKI_USER.password };
  const urlOf = (title: string) => `${wiki.origin}/index.php/${title.replace(" ", "_")}`;
  await crawl(urlOf("Main Page"), { url: `${wiki.origin}/index.php?title=Special:UserLogin`, form }, urlOf);
  expect(state()).toEqual(before);
  expect(wiki.requests().filter((path) => /[?&](token=|action=(edit|rollback|delete)\b)/.test(path))).toEqual([]);
  expect(wiki.requests().length).toBeLessThan(2000);
});

test("DokuWiki gives every article, keeps its pages, and has no lock", async () => {
  const idOf = (title: string) => title.toLowerCase().replace(" ", "_");
  const articles = Object.fromEntries(TITLES.map((title) => [idOf(title), textOf(title)]));
  const wiki = await startDokuWiki({ ...articles, start: LINKS });
  onTestFinished(wiki.stop);
  const state = () =>
    ["pages", "attic", "locks"].flatMap((part) =>
      readdirSync(join(wiki.data, part)).map((name) => [part, name, readFileSync(join(wiki.data, part, name), "hex")]),
    );
  const before = state();
  const login = { url: `${wiki.origin}/doku.php?do=login`, form: { u: WIKI_USER.name, p: WIKI_USER.password } };
  await crawl(`${wiki.origin}/doku.php`, login, (title) => `${wiki.origin}/doku.php?id=${idOf(title)}`);
  expect(state()).toEqual(before);
  // A lock may have been given back by a later request.
  expect(wiki.requests().filter((path) => /do=(edit|logout)|sectok=\w/.test(path))).toEqual([]);
  expect(wiki.requests().length).toBeLessThan(2000);
});

test.each([
  ["MediaWiki", () => startMediaWiki({ Silk: "A fibre." }), "/index.php/Silk"],
  ["DokuWiki", () => startDokuWiki({ silk: "A fibre." }), "/doku.php?id=silk"],
])("what %s answers to a stale cookie is not stored", async (_name, start, path) => {
  const wiki = await start();
  onTestFinished(wiki.stop);
  const folder = project(titleTask(wiki.origin + path, { cookie: "session=stale" }));
  expect(await folder.command("run", "task.json")).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("login_failed"),
  });
});
