import type { NewItem } from "../../engine/frontier.ts";
import type { Probe } from "../../spider/reading.ts";
import type { RequestRow } from "../request-row.ts";
import type { Table } from "../sql/database.ts";
import { ROW_BYTES } from "../tenancy/account.ts";
import type { RunTransaction } from "./run-transaction.ts";

interface ItemRow {
  run_id: number;
  seq: number;
  request_id: number;
  rule: string;
  item_key: Uint8Array;
  content_hash: Uint8Array;
  /** The size of the log before this item, so that readers can bound a page in bytes. */
  offset_bytes: number;
  data: string;
}

const ITEMS: Table<ItemRow> = {
  name: "items",
  key: ["run_id", "seq"],
  fixed: ["request_id", "rule", "item_key", "content_hash", "offset_bytes", "data"],
  mutable: [],
};

/** Appends to the run's item log. */
export async function appendItems(tx: RunTransaction, pages: { row: RequestRow; items: NewItem[] }[]): Promise<void> {
  const { progress } = tx;
  const rows: ItemRow[] = [];
  const before = progress.itemBytes;
  for (const { row, items } of pages) {
    for (const { json, key, contentHash } of items) {
      rows.push({
        run_id: tx.row.id,
        seq: ++progress.last.item,
        request_id: row.id,
        rule: row.rule,
        item_key: Buffer.from(key, "hex"),
        content_hash: Buffer.from(contentHash, "hex"),
        offset_bytes: progress.itemBytes,
        data: json,
      });
      progress.itemBytes += Buffer.byteLength(json);
    }
  }
  progress.storedBytes += progress.itemBytes - before + rows.length * ROW_BYTES.item;
  await tx.sql.insert(ITEMS, rows);
}

export function countFills({ progress: { fills } }: RunTransaction, rule: string, probes: Probe[]): void {
  for (const { path, tried, found } of probes) {
    const fill = fills.find((known) => known.path === path && known.rule === rule);
    if (fill) Object.assign(fill, { tried: fill.tried + tried, found: fill.found + found });
    else fills.push({ rule, path, tried, found });
  }
}
