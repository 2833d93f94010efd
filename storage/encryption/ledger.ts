// The copies that a run makes of its task's credentials: in requests, cookies, hosts' states and the links kept of each page.
// Such a value is encrypted as it is written and opened as it is read, so the rest of the store sees plain rows.
import type { Hop } from "../../engine/ports/frontier.ts";
import { writtenRedactor } from "../../engine/secrets/written.ts";
import type { Vault } from "../../engine/secrets/vault.ts";
import type { JsonObject } from "../../spider/json.ts";
import { originOf, withoutPasswords } from "../../spider/url.ts";
import type { Database, Sql, Table } from "../sql/database.ts";

/** No URL, JSON text or detail has a control character. */
const MARK = "\u0001";
const BYTES_MARK = Buffer.from("\u0001sealed\u0001");
const LABEL = "ledger";
/** SQL reads other members of a host's state, so only its one URL is encrypted. */
const LAST_PAGE = /(?<="lastPage":)"(?:[^"\\]|\\.)*"/;
const SEALED_LAST_PAGE = `"lastPage":${JSON.stringify(MARK).slice(0, -1)}`;

export const SEALED_COLUMNS: Record<string, string[] | undefined> = {
  requests: ["url", "extras", "hop", "detail"],
  cookies: ["cookie"],
  yields: ["links"],
  run_hosts: ["state"],
};

export type SealedRow = Record<string, unknown> & { lacksKey?: boolean };

/** Returns a column's value as it is to be stored. */
export type Sealer = (column: string, value: unknown) => unknown;

/** An encrypted text is followed by what a reader without the key gets in its place. */
export function sealerFor(vault: Vault, definition: JsonObject): Sealer {
  const redactor = writtenRedactor(definition);
  const seal = (value: string, shown: string): string =>
    `${MARK}${Buffer.from(vault.seal("", LABEL, value)).toString("base64")} ${shown}`;
  const sealer: Sealer = (column, value) => {
    if (value instanceof Uint8Array)
      return redactor.isEmpty ? value : Buffer.concat([BYTES_MARK, vault.seal("", LABEL, value)]);
    if (typeof value !== "string") return value;
    if (column === "cookie") return seal(value, "");
    if (column === "state") return value.replace(LAST_PAGE, (json) => JSON.stringify(sealer("url", JSON.parse(json))));
    let shown = redactor.isEmpty ? value : redactor.hide(value);
    if (column === "url" || column === "detail") {
      if (shown.includes("@")) shown = withoutPasswords(shown);
      return shown === value ? value : seal(value, shown);
    }
    // Any part of a body, and any header, may be a credential.
    // A login may be sent on to a URL with its token, before that is known.
    const isLogin = column === "hop" && value.includes('"kind":"login"');
    if (shown === value && !isLogin && !/"body":"|"headers":\{|:\/\/[^/"]*@/.test(value)) return value;
    if (column === "extras") return seal(value, "");
    // The ledger finds a redirect by the keys in its hop.
    const { link, url, trail } = JSON.parse(value) as Hop;
    const hide = (text: string): string => (isLogin ? originOf(text).origin : withoutPasswords(redactor.hide(text)));
    return seal(value, JSON.stringify({ link: { key: link.key, url: hide(link.url) }, url: hide(url), trail }));
  };
  return sealer;
}

/** Opens a row's encrypted values in place. One that cannot be opened gets its stand-in, and marks the row. */
export function openRow(vault: Vault | null, row: SealedRow): void {
  for (const column of ["url", "extras", "hop", "detail", "cookie"]) {
    const value = row[column];
    if (typeof value !== "string" || value[0] !== MARK) continue;
    const end = value.indexOf(" ");
    const opened = vault?.tryOpen("", LABEL, Buffer.from(value.slice(1, end), "base64"));
    if (!opened) row.lacksKey = true;
    row[column] = opened ? opened.toString() : value.slice(end + 1) || null;
  }
  const { links, state } = row;
  if (typeof state === "string" && state.includes(SEALED_LAST_PAGE))
    row.state = state.replace(LAST_PAGE, (json) => {
      const page: SealedRow = { url: JSON.parse(json) };
      openRow(vault, page);
      return page.lacksKey ? json : JSON.stringify(page.url);
    });
  if (links instanceof Uint8Array && BYTES_MARK.equals(links.subarray(0, BYTES_MARK.length))) {
    row.links = vault?.tryOpen("", LABEL, links.subarray(BYTES_MARK.length)) ?? null;
    if (!row.links) row.lacksKey = true;
  }
}

/** The same database, which carries the key and opens what it reads. */
export function withVault(db: Database, vault: Vault | null): Database {
  const opened = <Found>(rows: Found[]): Found[] => {
    for (const row of rows) openRow(vault, row as SealedRow);
    return rows;
  };
  const opening = (sql: Sql): Sql => ({
    ...statementsOf(sql),
    vault,
    all: async (text, params) => opened(await sql.all(text, params)),
    allEach: async (text, paramSets) => opened(await sql.allEach(text, paramSets)),
  });
  return {
    ...opening(db),
    transaction: (work) => db.transaction((sql) => work(opening(sql))),
    changeSchema: (work) => db.changeSchema((sql) => work(opening(sql))),
    shrink: db.shrink,
    close: () => db.close(),
  };
}

const sealers = new WeakMap<JsonObject, Sealer>();

/** The same connection, which encrypts what it writes for a run of this definition. */
export function sealingFor(sql: Sql, definition: JsonObject): Sql {
  const { vault } = sql;
  if (!vault) return sql;
  const sealed = <Written>(table: Table<Written>, rows: Written[], onlyMutable = false): Written[] => {
    const columns = SEALED_COLUMNS[table.name]?.filter(
      (name) => !onlyMutable || (table.mutable as string[]).includes(name),
    );
    if (!columns || !rows.length) return rows;
    const seal = sealers.get(definition) ?? sealerFor(vault, definition);
    sealers.set(definition, seal);
    return rows.map((row) => {
      let copy = row as SealedRow;
      for (const column of columns) {
        const value = seal(column, copy[column]);
        if (value !== copy[column]) copy = { ...copy, [column]: value };
      }
      return copy as Written;
    });
  };
  return {
    ...statementsOf(sql),
    insert: (table, rows) => sql.insert(table, sealed(table, rows)),
    update: (table, rows) => sql.update(table, sealed(table, rows, true)),
    upsert: (table, rows) => sql.upsert(table, sealed(table, rows)),
  };
}

/** The statements of a connection as a plain object, for a wrapper to spread and override. */
export function statementsOf(sql: Sql): Sql {
  return {
    dialect: sql.dialect,
    vault: sql.vault,
    group: sql.group,
    all: (text, params) => sql.all(text, params),
    allEach: (text, paramSets) => sql.allEach(text, paramSets),
    run: (text, params) => sql.run(text, params),
    execute: (text, params) => sql.execute(text, params),
    insert: (table, rows) => sql.insert(table, rows),
    update: (table, rows) => sql.update(table, rows),
    upsert: (table, rows) => sql.upsert(table, rows),
    now: () => sql.now(),
  };
}
