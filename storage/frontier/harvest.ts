import type { NewItem } from "../../engine/frontier.ts";
import type { Probe } from "../../spider/reading.ts";
import type { RequestRow } from "../request-row.ts";
import type { Table } from "../sql/database.ts";
import { ROW_BYTES } from "../tenancy/account.ts";
import type { RunTransaction } from "./run-transaction.ts";
import type { Yield } from "./yields.ts";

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

const COPY = `INSERT INTO items (run_id, seq, request_id, offset_bytes, rule, item_key, content_hash, data)
  SELECT ?, seq + ?, ?, offset_bytes + ?, rule, item_key, content_hash, data FROM items
  WHERE run_id = ? AND seq >= ? AND seq < ?`;

/** Where a page's items lie in the log. */
export type Stretch = Pick<Yield, "first_item" | "item_count" | "item_bytes">;

/** A stretch of an earlier run's log. */
export interface EarlierItems extends Stretch, Pick<ItemRow, "run_id" | "offset_bytes"> {}

/** The end of the run's item log, as one transaction adds to it. */
export class Harvest {
  readonly #tx: RunTransaction;
  readonly #rows: ItemRow[] = [];
  readonly #copies: number[][] = [];

  constructor(tx: RunTransaction) {
    this.#tx = tx;
  }

  append(row: RequestRow, items: NewItem[]): Stretch {
    const { progress } = this.#tx;
    let sizeBytes = 0;
    for (const [index, { json, key, contentHash }] of items.entries()) {
      this.#rows.push({
        run_id: row.run_id,
        seq: progress.last.item + 1 + index,
        request_id: row.id,
        rule: row.rule,
        item_key: Buffer.from(key, "hex"),
        content_hash: Buffer.from(contentHash, "hex"),
        offset_bytes: progress.itemBytes + sizeBytes,
        data: json,
      });
      sizeBytes += Buffer.byteLength(json);
    }
    return this.#grow(items.length, sizeBytes);
  }

  /** The items never leave the database, however large they are. */
  copy(row: RequestRow, from: EarlierItems): Stretch {
    const { last, itemBytes } = this.#tx.progress;
    const shifts = [last.item + 1 - from.first_item, row.id, itemBytes - from.offset_bytes];
    const range = [from.run_id, from.first_item, from.first_item + from.item_count];
    if (from.item_count) this.#copies.push([row.run_id, ...shifts, ...range]);
    return this.#grow(from.item_count, from.item_bytes);
  }

  async flush(): Promise<void> {
    const { sql } = this.#tx;
    await sql.insert(ITEMS, this.#rows);
    for (const params of this.#copies) await sql.run(COPY, params);
  }

  #grow(count: number, sizeBytes: number): Stretch {
    const { progress } = this.#tx;
    const first = progress.last.item + 1;
    progress.last.item += count;
    progress.itemBytes += sizeBytes;
    progress.storedBytes += sizeBytes + count * ROW_BYTES.item;
    return { first_item: first, item_count: count, item_bytes: sizeBytes };
  }
}

/** Answers with the page's own counts, as its yield keeps them. */
export function countFills({ progress: { fills } }: RunTransaction, rule: string, probes: Probe[]): string {
  const counts: number[] = [];
  for (const { path, tried, found } of probes) {
    let place = fills.findIndex((known) => known.path === path && known.rule === rule);
    if (place < 0) place = fills.push({ rule, path, tried: 0, found: 0 }) - 1;
    fills[place]!.tried += tried;
    fills[place]!.found += found;
    counts.push(place, tried, found);
  }
  return counts.join();
}
