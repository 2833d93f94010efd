// The commands of docs/backup.md, run as they stand there.
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { createConnection } from "mysql2/promise";
import { expect, onTestFinished, test } from "vitest";
import { startMariaDb } from "../../scripts/servers/index.mjs";
import { cli, jsonLines, until } from "../support/cli.ts";
import { linkedPages, linkedTitles, startSite } from "../support/site.ts";
import { readFixture, restored } from "./fixture.ts";
import { installation, PATIENT } from "./installation.ts";

const PAGES = 100;
const PRIVILEGES = /GRANT (.*) ON crawler/.exec(
  readFileSync(new URL("../../docs/database.md", import.meta.url), "utf8"),
)[1];

/** Two databases, each with a user who has the documented privileges alone. */
async function twoDatabases() {
  const server = await startMariaDb();
  const admin = await createConnection(server.url);
  onTestFinished(() => admin.end().finally(() => server.stop()));
  const urls = [];
  for (const name of ["old", "new"]) {
    await admin.query(`CREATE USER ${name}_user@'127.0.0.1' IDENTIFIED BY 'secret'`);
    await admin.query(`GRANT ${PRIVILEGES} ON ${name}_place.* TO ${name}_user@'127.0.0.1'`);
    urls.push(`mysql://${name}_user:secret@127.0.0.1:${server.port}/${name}_place`);
  }
  return urls;
}

test.each(["a data folder", "MariaDB"])("%s is backed up in mid-crawl, and the crawl ends elsewhere", async (kind) => {
  const urls = kind === "MariaDB" ? await twoDatabases() : [null, null];
  const [old, elsewhere] = await Promise.all(urls.map((url) => installation(url)));
  const [pages, parcels] = [linkedPages(PAGES), []];
  let release;
  const backedUp = new Promise((resolve) => (release = resolve));
  const site = await startSite(async (hit) => {
    if (hit.path === "/sink") return parcels.push(...JSON.parse(hit.body).items) && "";
    // However slow the backup is, the crawl outlasts it.
    await (site.log.length > 0.8 * PAGES ? backedUp : sleep(60));
    return hit.headers["x-api-key"] === "a-saved-secret" ? pages(hit) : { status: 404 };
  });
  await old.start();
  await old.call("PUT /api/secrets/TOKEN", { value: "a-saved-secret" });
  await old.call("POST /api/tasks", {
    name: "shop",
    seeds: [site.url("/p/0")],
    headers: { "X-Api-Key": "${secret:TOKEN}" },
    rate_limit: "none",
    timeout: "5m",
    archive: true,
    sinks: { type: "webhook", url: site.url("/sink"), batch_size: 20, batch_wait: "100ms" },
    rules: { page: { fields: { title: "h1" }, follow: [{ selector: "a" }] } },
  });
  await until(() => parcels.length >= 10, PATIENT);
  await old.runDocumented(old.mysql ? "mysqldump" : "spinneret backup");
  release();
  await until(() => new Set(parcels.map(({ id }) => id)).size === PAGES, PATIENT);
  await old.kill();

  if (old.mysql) {
    for (const name of ["crawler.sql", "blobs-copy"]) cpSync(old.path(name), elsewhere.path(name), { recursive: true });
    await elsewhere.runDocumented("CREATE DATABASE");
  } else cpSync(old.path("backups/monday"), elsewhere.path(".spinneret"), { recursive: true });
  rmSync(old.blobs, { recursive: true });
  const db = await elsewhere.database();
  onTestFinished(() => db.close());
  const titles = async (): Promise<string[]> =>
    (await db.all("SELECT title FROM shop_page ORDER BY title")).map(({ title }) => title);
  const kept = await titles();
  expect([kept.length >= 10, kept.length < PAGES]).toEqual([true, true]);
  const [asked, delivered] = [site.log.length, parcels.splice(0)];

  await elsewhere.start();
  const end = await elsewhere.when("/api/tasks/shop/status", ({ sinks }) => sinks[0].state === "done");
  expect(end).toMatchObject({ status: "SUCCEEDED", items: PAGES, sinks: [{ delivered: PAGES }] });
  expect(await titles()).toEqual(linkedTitles(PAGES));
  const fetched = site.log.slice(asked).flatMap(({ path }) => (path.startsWith("/p/") ? `Page ${path.slice(3)}` : []));
  expect([...kept, ...new Set(fetched)].sort()).toEqual(linkedTitles(PAGES));
  const named = (list) => list.map(({ id, data }) => `${id} ${data.title}`);
  expect(parcels.length).toBeGreaterThanOrEqual(PAGES - kept.length);
  expect(named(delivered)).toEqual(expect.arrayContaining(named(parcels)));
  const warc = await elsewhere.command("export", "shop", "--format", "warc");
  expect(new Set(warc.stdout.match(/<h1>Page \d+/g)).size).toBe(PAGES);
});

test("a backup overwrites nothing, leaves out half-written blobs, and is private", async () => {
  const { path } = await restored(readFixture(1, "sqlite"));
  const backup = (...args) => cli(["backup", ...args], { cwd: path() });
  const blobsIn = (folder) => readdirSync(path(`${folder}/blobs`), { recursive: true, encoding: "utf8" }).sort();
  const blobs = blobsIn(".spinneret");
  writeFileSync(path(".spinneret/blobs/1/archive/.half.partial"), "");
  mkdirSync(path("copy"));
  expect(jsonLines((await backup("copy/", "--json")).stdout.replaceAll("\n", ""))).toMatchObject([{ folder: "copy/" }]);
  expect(blobsIn("copy")).toEqual(blobs);
  expect(statSync(path("copy")).mode & 0o777).toBe(0o700);

  for (const name of ["disk", "here"]) mkdirSync(path(name));
  symlinkSync("disk", path("link"));
  expect(await backup("link")).toMatchObject({ code: 0 });
  expect(blobsIn("disk")).toEqual(blobs);

  const before = readdirSync(path());
  const here = cli(["backup", ".", "--data", "../.spinneret"], { cwd: path("here") });
  const wrong = await Promise.all([backup("copy"), backup("other", "--data", "absent"), backup("config.toml"), here]);
  expect(wrong).toMatchObject([
    { code: 2, stderr: expect.stringContaining("copy is not empty") },
    { code: 2, stderr: expect.stringContaining("absent holds no crawl") },
    { code: 2, stderr: expect.stringContaining("config.toml is a file") },
    { code: 2, stderr: expect.stringContaining(". is the working folder") },
  ]);
  expect(readdirSync(path())).toEqual(before);
});

test("a store of a newer release is refused and left as it is, and can still be backed up", async () => {
  const place = await restored(readFixture(1, "sqlite"));
  const db = await place.database();
  await db.run("INSERT INTO migrations (version, oldest_code, applied_at) VALUES (1000, 1000, 0)");
  await db.close();
  const stored = () => readFileSync(place.path(".spinneret/spinneret.db"));
  const before = stored();
  const refusal = { code: 1, stderr: expect.stringMatching(/^spinneret: the store was written by a newer .*Upgrade/) };
  expect(await place.command("serve", "--http", "127.0.0.1:0", "--grpc", "127.0.0.1:0")).toMatchObject(refusal);
  expect(await place.command("cancel", "halfway")).toMatchObject(refusal);
  await place.runDocumented("spinneret backup");
  expect(stored().equals(before)).toBe(true);
});
