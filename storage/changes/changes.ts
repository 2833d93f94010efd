// A run is compared with what its base knew: the base's own items, and those that it held. A key may have several
// contents. Each content that is new to it is one change, so the answer does not depend on the order of the log.
import type { Change, ChangePage, Changes } from "../../engine/changes.ts";
import { type Cursor, StateError } from "../../engine/store.ts";
import type { RunLocker } from "../frontier/run-transaction.ts";
import { allIn, type Sql } from "../sql/database.ts";
import { isReckoned, reckon } from "./hold.ts";
import { indexItems } from "./item-keys.ts";
import { baseOf, findRun, type KnownRun } from "./reckoning.ts";

const PAGE_BYTES = 2 * 1024 * 1024;
const MAX_ROWS = 5000;

/** A change before its texts are read. Items are named by their number in the log, and held ones by its negative. */
interface Found {
  /** The cursor that leads past it. */
  at: number;
  item: number;
  item_key: Uint8Array;
  rule: string;
  was: number | null;
}

export function sqlChanges(locker: RunLocker): Changes {
  return {
    ofItems: (runId, page) => ofItems(locker, runId, page),
    removed: (runId, page) => removed(locker, runId, page),
  };
}

async function ofItems(locker: RunLocker, runId: number, { after, limit }: Cursor): Promise<ChangePage> {
  const { db } = locker;
  const run = await existing(db, runId);
  const last = Math.min(after + Math.min(limit, MAX_ROWS), run.progress.last.item);
  if (last <= after) return { changes: [], last: after };
  const baseId = (await readyBase(locker, run))?.row.id ?? 0;
  await indexItems(locker, run, last);
  const earlier = (table: string): string =>
    `(SELECT b.seq FROM ${table} b WHERE b.run_id = ? AND b.item_key = i.item_key ORDER BY b.content_hash LIMIT 1)`;
  const found = await db.all<Found>(
    `SELECT i.seq AS at, i.seq AS item, i.item_key, i.rule, COALESCE(${earlier("itemkeys")}, -${earlier("helditems")}) AS was
     FROM items i WHERE i.run_id = ? AND i.seq > ? AND i.seq <= ?
     AND i.seq = (SELECT k.seq FROM itemkeys k WHERE k.run_id = i.run_id AND ${ALIKE})
     AND ${none("itemkeys", ALIKE)} AND ${none("helditems", ALIKE)} ORDER BY i.seq`,
    [baseId, baseId, runId, after, last, baseId, baseId],
  );
  const page = await withTexts(db, found, last, runId, baseId);
  await baseOf(db, run);
  return page;
}

/** The cursor counts through the base's own items, and on through those that it held. */
async function removed(locker: RunLocker, runId: number, { after, limit }: Cursor): Promise<ChangePage> {
  const { db } = locker;
  const nothing = { changes: [], last: after };
  const run = await existing(db, runId);
  const base = run.row.status === "SUCCEEDED" ? await readyBase(locker, run) : null;
  if (!base) return nothing;
  const own = base.progress.last.item;
  const last = Math.min(
    after + Math.min(limit, MAX_ROWS),
    after < own ? own : own + (base.progress.holding?.items ?? 0),
  );
  if (last <= after) return nothing;
  await reckon(locker, run);
  await indexItems(locker, run);

  const first = (table: string, order: string): string =>
    `i.seq = (SELECT k.seq FROM ${table} k WHERE k.run_id = i.run_id AND ${SAME_KEY} ORDER BY ${order} LIMIT 1)`;
  const lacking = `i.run_id = ? AND i.seq > ? AND i.seq <= ?
    AND ${none("itemkeys", SAME_KEY)} AND ${none("helditems", SAME_KEY)}`;
  const found =
    after < own
      ? await db.all<Found>(
          `SELECT i.seq AS at, i.seq AS item, i.item_key, i.rule, NULL AS was FROM items i
           WHERE ${lacking} AND ${first("itemkeys", "k.content_hash")} ORDER BY i.seq`,
          [base.row.id, after, last, runId, runId],
        )
      : await db.all<Found>(
          `SELECT i.seq + ? AS at, -i.seq AS item, i.item_key, i.rule, NULL AS was FROM helditems i
           WHERE ${lacking} AND ${none("itemkeys", SAME_KEY)} AND ${first("helditems", "k.content_hash, k.seq")}
           ORDER BY i.seq`,
          [own, base.row.id, after - own, last - own, runId, runId, base.row.id],
        );
  const page = await withTexts(db, found, last, base.row.id, base.row.id);
  // Either run may have been pruned meanwhile, and this one reopened.
  const now = await existing(db, runId);
  await baseOf(db, now);
  if (now.row.status !== "SUCCEEDED") return nothing;
  if (!isReckoned(now) || now.progress.last.lease !== run.progress.last.lease)
    return removed(locker, runId, { after, limit });
  return { ...page, changes: page.changes.map((change) => ({ ...change, kind: "removed" })) };
}

const SAME_KEY = "k.item_key = i.item_key";
const ALIKE = `${SAME_KEY} AND k.content_hash = i.content_hash`;

/** Not NOT EXISTS, for which MySQL may read all of a run's rows into a table of its own. */
function none(table: string, condition: string): string {
  return `(SELECT 1 FROM ${table} k WHERE k.run_id = ? AND ${condition} LIMIT 1) IS NULL`;
}

async function existing(sql: Sql, runId: number): Promise<KnownRun> {
  const run = await findRun(sql, runId);
  if (!run) throw new StateError(`run ${runId} does not exist`);
  return run;
}

async function readyBase(locker: RunLocker, run: KnownRun): Promise<KnownRun | null> {
  const base = await baseOf(locker.db, run);
  if (!base) return null;
  await indexItems(locker, base);
  if (isReckoned(base)) return base;
  await reckon(locker, base);
  return baseOf(locker.db, run);
}

/** Ends the page early where its texts are long. */
async function withTexts(sql: Sql, found: Found[], last: number, runId: number, baseId: number): Promise<ChangePage> {
  const read = async <Value>(what: string, changes: Found[]): Promise<[Value, Value | undefined][]> => {
    const items = await column<Value>(
      sql,
      what,
      runId,
      changes.map(({ item }) => item),
    );
    const earlier = await column<Value>(
      sql,
      what,
      baseId,
      changes.flatMap(({ was }) => was ?? []),
    );
    return changes.map(({ item, was }) => [items.get(item)!, earlier.get(was ?? 0)]);
  };
  let sizeBytes = 0;
  const sizes = await read<number>("OCTET_LENGTH(data)", found);
  const full = sizes.findIndex(([now, before = 0]) => (sizeBytes += now + before) >= PAGE_BYTES);
  const fitting = full < 0 ? found : found.slice(0, full + 1);
  const changes = (await read<string>("data", fitting)).map(([json, before = null], index): Change => {
    const { item_key, rule } = fitting[index]!;
    return {
      kind: before === null ? "added" : "changed",
      key: Buffer.from(item_key).toString("hex"),
      rule,
      json,
      before,
    };
  });
  return { changes, last: full < 0 ? last : found[full]!.at };
}

async function column<Value>(sql: Sql, what: string, runId: number, items: number[]): Promise<Map<number, Value>> {
  const values = new Map<number, Value>();
  for (const [table, sign] of [
    ["items", 1],
    ["helditems", -1],
  ] as const) {
    const text = `SELECT seq, ${what} AS value FROM ${table} WHERE run_id = ? AND seq IN (?)`;
    const numbers = [...new Set(items)].map((item) => sign * item).filter((seq) => seq > 0);
    for (const { seq, value } of await allIn<{ seq: number; value: Value }>(sql, text, [runId], numbers))
      values.set(sign * seq, value);
  }
  return values;
}
