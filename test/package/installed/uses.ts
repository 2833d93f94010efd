// What a user does with an installed command. Between them, these load every package that is loaded late.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Client, credentials } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import { unzipSync } from "fflate";
import { asyncBufferFromFile, parquetReadObjects } from "hyparquet";
import { expect, onTestFinished } from "vitest";
import { freePort } from "../../../scripts/servers/index.mjs";
import { openConsole } from "../../console/support.ts";
import { jsonLines, startProcess, until } from "../../support/cli.ts";
import { scratch } from "../../support/scratch.ts";
import { linkedPages, startSite } from "../../support/site.ts";

export interface Installed {
  command: string;
  /** The package's folder. */
  root: string;
  env: Record<string, string>;
}

export function terminal({ command, env }: Installed, files = {}) {
  const path = scratch(files);
  const start = (...args: string[]) => startProcess(command, args, { cwd: path(), env });
  async function spinneret(...args: string[]) {
    const { code, stdout, stderr } = await start(...args).ended;
    expect(code, stderr).toBe(0);
    expect(stderr).not.toMatch(/warn|\(node:\d+\)/i);
    return stdout;
  }
  return { path, start, spinneret };
}

async function siteTask() {
  const pages = linkedPages(3);
  const site = await startSite((hit) => {
    const page = pages(hit);
    return page && { headers: { "set-cookie": "seen=1" }, body: `${page}<p>Some <b>bold</b> words, and more of them.` };
  });
  const toml = `name = "site"
    seeds = ["${site.url("/p/0")}"]
    rate_limit = "none"
    [rules.page]
    follow = "a"
    script = 'emit({ scripted: $("h1").text().toUpperCase() })'
    [rules.page.fields]
    title = { xpath = "//h1" }
    markdown = { selector = "p", type = "markdown" }
    article = { selector = "body", type = "article" }`;
  return { site, toml };
}

const titlesOf = (items) => items.flatMap(({ title }) => title ?? []).sort();

/** Answers with the titles that were exported. */
export async function crawlAndExport(installed: Installed) {
  const { site, toml } = await siteTask();
  const { path, spinneret } = terminal(installed, { "site.toml": toml });
  await spinneret("run", "site.toml", "--out", "site.xlsx", "--log-level", "debug");
  const workbook = Buffer.concat(Object.values(unzipSync(readFileSync(path("site.xlsx"))))).toString();
  for (const text of ["Page 2", "PAGE 2", "Some **bold** words"]) expect(workbook).toContain(text);
  expect(site.hits("/p/2")[0]!.headers.cookie).toBe("seen=1");

  await spinneret("export", "site", "--out", "site.parquet");
  const rows = await parquetReadObjects({ file: await asyncBufferFromFile(path("site.parquet")) });
  expect(JSON.stringify(rows.map(({ article }) => article))).toContain("**bold**");

  await spinneret("run", site.url("/p/0"), "--out", "pages/", "--fetcher", "chrome");
  const written = readdirSync(path("pages"), { recursive: true, encoding: "utf8" });
  expect(written.filter((name) => name.endsWith(".md"))).toHaveLength(3);
  return titlesOf(rows);
}

/** Answers with the titles that the API gave. */
export async function serveAndCall(installed: Installed) {
  const files = { "site.toml": (await siteTask()).toml, "config.toml": '[egress]\nallow = ["127.0.0.0/8"]\n' };
  const { start, spinneret } = terminal(installed, files);
  const [http, grpc] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
  const url = `http://${http}`;
  const server = start("serve", "--config", "config.toml", "--http", http, "--grpc", grpc);
  await until(async () => server.child.exitCode ?? (await fetch(`${url}/readyz`).catch(() => null))?.ok, {
    everyMs: 100,
    timeoutMs: 120_000,
  });
  expect(server.child.exitCode, server.output.stderr).toBe(null);

  await spinneret("submit", "site.toml", "--wait", "--server", url);
  const items = jsonLines(await (await fetch(`${url}/api/tasks/site/export`)).text());
  expect(await (await fetch(`${url}/openapi.json`)).json()).toHaveProperty(["paths", "/api/tasks"]);
  expect(await listOverGrpc(installed, grpc)).toMatchObject({ tasks: [{ name: "site" }] });

  for (const asset of readdirSync(join(installed.root, "dist/console/assets")))
    expect((await fetch(`${url}/assets/${asset}`, { method: "HEAD" })).status, asset).toBe(200);
  const page = await openConsole(url, "/tasks");
  await page.getByRole("link", { name: "site", exact: true }).first().waitFor();
  await page.close();

  const { code, stderr } = await server.kill("SIGTERM");
  expect(code, stderr).toBe(0);
  expect(jsonLines(stderr).filter(({ level }) => level !== "info")).toEqual([]);
  return titlesOf(items);
}

/** With a client made of the .proto files that were installed. */
function listOverGrpc({ root }: Installed, address: string) {
  const contract = loadSync("spinneret/v1/spinneret.proto", { includeDirs: [join(root, "proto")] });
  const { path, requestSerialize, responseDeserialize } = contract["spinneret.v1.Spinneret"].ListTasks;
  const client = new Client(address, credentials.createInsecure(), { "grpc.enable_http_proxy": 0 });
  onTestFinished(() => client.close());
  return new Promise((resolve, reject) =>
    client.makeUnaryRequest(path, requestSerialize, responseDeserialize, {}, (error, reply) =>
      error ? reject(error) : resolve(reply),
    ),
  );
}

/** How `run` ends for a task with a PostgreSQL sink, whose server hangs up. */
export async function runWithSink(installed: Installed) {
  const { site, toml } = await siteTask();
  const sink = `[[sinks]]\ntype = "postgres"\nurl = "${site.origin.replace("http://", "postgres://me@")}/shop"`;
  const { start } = terminal(installed, { "site.toml": `${toml}\n${sink}` });
  return start("run", "site.toml", "--sink-wait", "1s").ended;
}
