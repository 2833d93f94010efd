import { chmodSync } from "node:fs";
import pg from "pg";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { createGuard } from "../../engine/guard.ts";
import { startPostgres } from "../../scripts/servers/index.mjs";
import { openPostgresSink } from "../../storage/sinks/postgres.ts";
import { startRelay } from "../store/mysql/relay.ts";
import { scratch } from "../support/scratch.ts";
import { openSink, parcel } from "./contract.ts";
import { sqlContract } from "./sql-contract.ts";

let server;
let admin;
const query = async (statement: string) => (await admin.query(statement)).rows;
const open = (url: string, guard?) => openSink(openPostgresSink, { url, table: "plain" }, guard);
const loopback = createGuard(["127.0.0.1"]);

beforeAll(async () => {
  server = await startPostgres();
  const getTypeParser = (oid) => ([114, 3802].includes(oid) ? String : pg.types.getTypeParser(oid));
  admin = new pg.Client({ connectionString: `${server.url}postgres`, types: { getTypeParser } });
  await admin.connect();
  // A sink must not depend on the server's own settings.
  await query(
    "ALTER ROLE spinneret SET standard_conforming_strings = off; ALTER ROLE spinneret SET extra_float_digits = 0",
  );
});
afterAll(async () => {
  await admin?.end();
  await server?.stop();
});
afterEach(() => vi.unstubAllEnvs());

const { here } = sqlContract({
  type: "postgres",
  open: openPostgresSink,
  port: () => server.port,
  url: (address) => `postgres://spinneret:spinneret@${address}/postgres`,
  query,
  columns: (table) =>
    query(`SELECT attname AS name, atttypid::regtype::text AS type, coalesce(col_description(attrelid, attnum), '') AS comment
           FROM pg_attribute WHERE attrelid = to_regclass('${table}') AND attnum > 0 ORDER BY attnum`),
  types: { boolean: "boolean", integer: "bigint", decimal: "double precision", text: "text", json: "jsonb" },
});

test("TLS checks the certificate and the host", async () => {
  const trusting = `${here()}?sslmode=require&sslrootcert=${server.ca}`;
  const elsewhere = await startRelay(server.port, "127.0.0.2");

  expect(await (await open(trusting)).write([parcel(1, { n: 1 })])).toEqual([]);
  await expect(open(`${here()}?sslmode=require`)).rejects.toThrow(/certificate/);
  await expect(open(trusting.replace(`127.0.0.1:${server.port}`, `127.0.0.2:${elsewhere.port}`))).rejects.toThrow(
    /altnames/,
  );
  expect(await (await open(`${here()}?sslmode=no-verify`, loopback)).write([parcel(1, { n: 1 })])).toEqual([]);
});

test("the operator may use a Unix socket and files, and a task under a guard may not", async () => {
  const sockets = [`${here()}?host=${server.folder}`, here().replace("127.0.0.1", encodeURIComponent(server.folder))];
  for (const url of sockets) {
    expect(await (await open(url)).write([parcel(1, { n: 1 })])).toEqual([]);
    await expect(open(url, loopback)).rejects.toThrow(/may not use a Unix socket/);
  }
  for (const name of ["sslrootcert", "sslcert", "sslkey"])
    await expect(open(`${here()}?${name}=${server.ca}`, loopback)).rejects.toThrow(
      /may not use a certificate or key file/,
    );
});

test("nothing comes from the environment or a password file", async () => {
  const passwords = scratch({ pgpass: "*:*:*:*:spinneret\n" })("pgpass");
  const anonymous = here().replace(":spinneret@", "@");
  chmodSync(passwords, 0o600);
  vi.stubEnv("PGPASSFILE", passwords);
  await expect(open(anonymous, loopback)).rejects.toThrow(/password/);
  vi.stubEnv("PGPASSWORD", "spinneret");
  await expect(open(anonymous, loopback)).rejects.toThrow(/password/);
  vi.stubEnv("PGOPTIONS", "-c default_transaction_read_only=on");
  vi.stubEnv("PGSSLMODE", "require");
  expect(await (await open(here(), loopback)).write([parcel(1, { n: 1 })])).toEqual([]);
});

test("the search path picks the schema", async () => {
  await query("CREATE SCHEMA crawl");
  await (await open(`${here()}?options=-c%20search_path=crawl`)).write([parcel(1, { title: "there" })]);
  expect(await query("SELECT title FROM crawl.plain")).toEqual([{ title: "there" }]);
});
