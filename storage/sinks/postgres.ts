import { readFile } from "node:fs/promises";
import { Socket } from "node:net";
import type { Client } from "pg";
import type { Sink, SinkContext } from "../../engine/delivery/sink.ts";
import { parsePostgresUrl } from "../../spider/postgres-url.ts";
import type { DatabaseSink } from "../../spider/task/schema/sink-databases.ts";
import { notThroughApi, opening, readSetting } from "./database-opening.ts";
import type { Column, SqlDatabase, TableShape } from "./sql/database.ts";
import { postgresDialect as dialect } from "./sql/postgres-dialect.ts";
import { sqlSink } from "./sql/sink.ts";
import { digestOf } from "./targets.ts";
import { containThrows, limitAnswers } from "./wary.ts";

const MAX_STATEMENT_BYTES = 256 * 1024 * 1024;
const COLUMNS = `
  SELECT c.column_name::text AS name, c.data_type::text AS type, coalesce(col_description(t.oid, a.attnum), '') AS comment,
    c.character_maximum_length::int AS "maxLength", c.numeric_scale::int AS scale,
    c.is_nullable = 'NO' AND c.column_default IS NULL AND c.is_identity = 'NO' AND c.is_generated = 'NEVER' AS required,
    EXISTS (SELECT FROM pg_index i WHERE i.indrelid = t.oid AND i.indisunique AND i.indnkeyatts = 1
      AND i.indkey[0] = a.attnum AND i.indpred IS NULL) AS "unique"
  FROM pg_class t JOIN pg_namespace n ON n.oid = t.relnamespace JOIN pg_attribute a ON a.attrelid = t.oid
  JOIN information_schema.columns c ON (c.table_schema, c.table_name, c.column_name) = (n.nspname, t.relname, a.attname)
  WHERE t.oid = $1 ORDER BY a.attnum`;

export async function openPostgresSink(settings: DatabaseSink<"postgres">, context: SinkContext): Promise<Sink> {
  const { reach, signal, task } = context;
  const { host, port, user, password, database, tls, files, options } = readSetting(
    "url",
    parsePostgresUrl,
    settings.url,
  );
  const isLocal = host.startsWith("/");
  if (reach.guard && isLocal) throw notThroughApi("a Unix socket");
  if (reach.guard && Object.values(files).some(Boolean)) throw notThroughApi("a certificate or key file");
  const [ca, cert, key] = await Promise.all(
    [files.ca, files.cert, files.key].map(async (path) => path && readFile(path)),
  );
  const { default: pg } = await import("pg");

  const place = isLocal ? { path: `${host}/.s.PGSQL.${port}` } : reach.to(host, port);
  const socket = new Socket();
  const connect = socket.connect.bind(socket);
  socket.connect = () => connect(place);
  // The driver fills whatever is missing or empty from PG* variables and ~/.pgpass, so nothing is left to it.
  const client = new pg.Client({
    stream: () => socket,
    host,
    port,
    user,
    database,
    password: () => password,
    ssl: tls !== "off" && { ca, cert, key, rejectUnauthorized: tls === "verified" },
    sslnegotiation: "postgres",
    application_name: "spinneret",
    client_encoding: "utf8",
    keepAlive: true,
  });
  Object.assign(Reflect.get(client, "connectionParameters") as object, { options, replication: undefined });
  // The next query fails with it.
  client.on("error", () => {});
  const fail = (error: Error): void => void socket.destroy(error);
  limitAnswers(socket);
  containThrows(socket, "emit", fail);
  client.connection.once("sslconnect", () => containThrows(client.connection.stream, "emit", fail));
  async function close(): Promise<void> {
    // The goodbye keeps a complaint out of the server's log. Nothing waits for an answer.
    void client.end();
    socket.destroy();
  }
  const abandon = (): unknown => socket.destroy();

  await opening(signal, abandon, () => client.connect());
  const db: SqlDatabase = {
    dialect,
    maxStatementBytes: MAX_STATEMENT_BYTES,
    run: (statement) => client.query(statement),
    describe: (table) => describe(client, table),
    async exclusively(table, work) {
      // A change that waits for a long reader makes every other reader wait, so it gives up.
      await client.query("BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '20s'");
      await client.query("SELECT pg_advisory_xact_lock($1)", [Number.parseInt(digestOf(table), 16)]);
      await work();
      await client.query("COMMIT");
    },
    close,
  };
  return sqlSink(db, task, settings.table);
}

async function describe(client: Client, table: string): Promise<TableShape | null> {
  // Unlike to_regclass, this sees a table that another sink made while this transaction waited.
  const find = "SELECT oid, relkind FROM pg_class WHERE relname = $1 AND pg_table_is_visible(oid)";
  const [found] = (await client.query<{ oid: number; relkind: string }>(find, [table])).rows;
  if (!found) return null;
  return { isView: /[vm]/.test(found.relkind), columns: (await client.query<Column>(COLUMNS, [found.oid])).rows };
}
