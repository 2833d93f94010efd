import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startSite } from "../support/site.ts";
import { project, titleTask } from "./project.ts";

const MANUAL = "/usr/share/doc/postgresql-doc-15/html";
const ENTITIES = { "&lt;": "<", "&gt;": ">", "&amp;": "&" };

function titleIn(html: string) {
  const raw = /<title>(.*?)<\/title>/s.exec(html)![1];
  return raw.replace(/&(lt|gt|amp);/g, (entity) => ENTITIES[entity]).replace(/[ \t\r\n]+/g, " ");
}

test("the PostgreSQL manual gives every page once, with its title", async () => {
  expect(existsSync(MANUAL), "This test needs Debian's package postgresql-doc-15").toBe(true);
  const names = readdirSync(MANUAL).filter((name) => name.endsWith(".html"));
  const files = new Map(names.map((name) => [`/${name}`, readFileSync(join(MANUAL, name), "utf8")]));
  const site = await startSite(({ path }) => files.get(path));
  const folder = project(titleTask(site.url("/index.html")));
  await folder.crawl();

  expect(files.size).toBeGreaterThan(1000);
  const expected = [...files].map(([path, html]) => `${site.url(path)} ${titleIn(html)}`);
  const found = folder.items().map(({ _url, title }) => `${_url} ${title}`);
  expect(found.sort()).toEqual(expected.sort());
  expect(site.log.length).toBe(new Set(site.log.map(({ path }) => path)).size);
});
