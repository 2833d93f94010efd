// The index of a run's archive: a row for each record, and an alias for each other spelling of its request.
import { archiveKey, type Asked, askedOf, type Entry, type Place } from "../../engine/archive/archives.ts";
import { createFetcherChoice } from "../../spider/fetcher-choice.ts";
import type { Link } from "../../spider/request.ts";
import type { Task } from "../../spider/task/task.ts";
import type { RunTransaction } from "../frontier/run-transaction.ts";
import { hopOf, linkOf, type RequestRow } from "../request-row.ts";
import { allIn, type Sql, type Table } from "../sql/database.ts";

export interface ResponseRow {
  run_id: number;
  seq: number;
  archive_key: Uint8Array;
  is_alias: number;
  served: number;
  fetcher: string;
  /** Only to choose between two records of one request. */
  rule: string;
  segment: string;
  offset_bytes: number;
  size_bytes: number;
}

const RESPONSES: Table<ResponseRow> = {
  name: "responses",
  key: ["run_id", "seq"],
  fixed: ["archive_key", "is_alias", "served", "fetcher", "rule", "segment", "offset_bytes", "size_bytes"],
  mutable: [],
};
const ROW_BYTES = 150;
const choices = new WeakMap<Task["rules"], ReturnType<typeof createFetcherChoice>>();

export async function indexResponses(tx: RunTransaction, entries: { asked: Asked; entry: Entry }[]): Promise<void> {
  const { progress } = tx;
  const rows: ResponseRow[] = [];
  for (const { asked, entry } of entries) {
    const link = askedOf(asked);
    // A redirect settles the page without the parameters that the task drops, and nobody fetches that again.
    const plain = entry.served && asked.hop && archiveKey(asked.hop.link);
    const keys = new Set([archiveKey(link), entry.maskedKey, plain].filter((key) => typeof key === "string"));
    for (const [index, key] of [...keys].entries()) {
      rows.push({
        run_id: tx.row.id,
        seq: ++progress.last.response,
        archive_key: Buffer.from(key, "hex"),
        is_alias: Number(index > 0),
        served: Number(entry.served),
        fetcher: entry.fetcher,
        rule: link.rule,
        segment: entry.segment,
        offset_bytes: entry.offset,
        size_bytes: entry.sizeBytes,
      });
    }
    progress.storedBytes += entry.sizeBytes + keys.size * ROW_BYTES;
  }
  await tx.sql.insert(RESPONSES, rows);
}

/** For each request, the row that answers it best. */
export async function findResponses(
  sql: Sql,
  runId: number,
  task: Task,
  requests: Asked[],
): Promise<(ResponseRow | undefined)[]> {
  const links = requests.map(askedOf);
  const keys = links.map(archiveKey);
  const text = `SELECT * FROM responses ${sql.dialect.useIndex("responses_by_key")} WHERE run_id = ? AND archive_key IN (?)`;
  const list = [...new Set(keys)].map((key) => Buffer.from(key, "hex"));
  const byKey = new Map<string, ResponseRow[]>();
  for (const row of await allIn<ResponseRow>(sql, text, [runId], list)) {
    const key = Buffer.from(row.archive_key).toString("hex");
    byKey.set(key, [...(byKey.get(key) ?? []), row]);
  }
  return links.map((link, index) => {
    const rows = byKey.get(keys[index]!) ?? [];
    return rows.length > 1 ? bestOf(rows, link, task) : rows[0];
  });
}

/** The places of those requests that a run has archived. */
export async function archivedOf(
  tx: RunTransaction,
  runId: number,
  rows: RequestRow[],
): Promise<Map<RequestRow, Place>> {
  const asked = rows.map((row) => ({ link: linkOf(row), hop: hopOf(row) }));
  const found = await findResponses(tx.sql, runId, tx.task, asked);
  return new Map(found.flatMap((response, index) => (response ? [[rows[index]!, placeOf(response)]] : [])));
}

export function placeOf(row: ResponseRow): Place {
  return { runId: row.run_id, segment: row.segment, offset: row.offset_bytes, sizeBytes: row.size_bytes };
}

/** A request may have been retried, or made for several rules. Under `auto` a rendering came about because it was needed. */
function bestOf(rows: ResponseRow[], link: Link, task: Task): ResponseRow | undefined {
  const choose = choices.get(task.rules) ?? createFetcherChoice(task);
  choices.set(task.rules, choose);
  const fetcher = choose(link).fetcher === "http" ? "http" : "chrome";
  const merit = (row: ResponseRow): number =>
    8 * row.served + 4 * Number(row.fetcher === fetcher) + 2 * (1 - row.is_alias) + Number(row.rule === link.rule);
  return rows.toSorted((a, b) => merit(b) - merit(a) || b.seq - a.seq)[0];
}
