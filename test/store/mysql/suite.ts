import { readFileSync } from "node:fs";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { migrate } from "../../../storage/sql/migrate.ts";
import { MIGRATIONS } from "../../../storage/sql/migrations.ts";
import { openMysql, parseMysqlUrl } from "../../../storage/sql/mysql.ts";
import { storeContract } from "../contract/suite.ts";
import { viewsContract } from "../views-contract.ts";
import { access } from "./access.ts";
import { faults } from "./faults.ts";
import { statements } from "./statements.ts";

/** Everything that MariaDB and MySQL must both do, on one server whose defaults are as unhelpful as they can be. */
export function mysqlSuite(start, ...ownParts) {
  const place = { server: null, options: null, admin: null, open, withPairs };

  beforeAll(async () => {
    place.server = await start({ tls: true, password: "p@ss:w/rd" });
    place.options = parseMysqlUrl(`${place.server.url}store?charset=utf8`);
    place.admin = await openMysql({ ...place.options, tls: { ca: readFileSync(place.server.ca) } });
    await place.admin.run(
      `SET GLOBAL require_secure_transport = OFF, GLOBAL time_zone = '+05:30', GLOBAL max_allowed_packet = 16777216,
       GLOBAL sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES', GLOBAL innodb_flush_log_at_trx_commit = 0`,
    );
    await migrate(place.admin);
  });

  afterAll(async () => {
    await place.admin?.close();
    await place.server?.stop();
  });

  async function open(changes = {}) {
    const db = await openMysql({ ...place.options, ...changes });
    onTestFinished(() => db.close());
    return db;
  }

  /** A database with the table `pairs`, which has the rows a and b. */
  async function withPairs(changes = {}) {
    const db = await open({ database: "scratch", ...changes });
    const { name, real, text, blob } = db.dialect.types;
    const columns = `name ${name(20)} NOT NULL PRIMARY KEY, amount ${real}, note ${text}, bytes ${blob}`;
    await db.run(`CREATE TABLE IF NOT EXISTS pairs (${columns}) ${db.dialect.tableOptions(true)}`);
    await db.run("DELETE FROM pairs");
    await db.run("INSERT INTO pairs (name, amount) VALUES ('a', 0), ('b', 0)");
    return db;
  }

  /** Emptying the tables is much faster than making them again. */
  async function emptied() {
    const db = await openMysql(place.options);
    const text =
      "SELECT table_name AS name, table_type AS kind FROM information_schema.tables WHERE table_schema = 'store'";
    for (const { name, kind } of await db.all(text)) {
      if (kind === "VIEW") await db.run(`DROP VIEW ${db.dialect.views.identifier(name)}`);
      else if (name === "tenants") await db.run("DELETE FROM tenants WHERE name <> 'default'");
      else await db.run(`DELETE FROM ${name}${name === "migrations" ? ` WHERE version > ${MIGRATIONS.length}` : ""}`);
    }
    await db.run("UPDATE tenants SET quota = '{}', state = '{}'");
    return db;
  }

  storeContract(emptied);
  viewsContract(emptied);
  for (const part of [statements, access, faults, ...ownParts]) part(place);
}
