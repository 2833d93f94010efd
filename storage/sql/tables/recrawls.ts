import type { Builder } from "./builder.ts";

export async function createRecrawls({ types, table, index }: Builder): Promise<void> {
  const { int, name, text, hash, blob } = types;
  await table(
    "yields",
    false,
    `run_id ${int} NOT NULL, request_id ${int} NOT NULL, stamp ${name(32)}, links ${blob}, first_item ${int} NOT NULL,
     item_count ${int} NOT NULL, item_bytes ${int} NOT NULL, fills ${text} NOT NULL, PRIMARY KEY (run_id, request_id)`,
  );
  await table(
    "itemkeys",
    true,
    `run_id ${int} NOT NULL, item_key ${hash} NOT NULL, content_hash ${hash} NOT NULL, seq ${int} NOT NULL,
     PRIMARY KEY (run_id, item_key, content_hash)`,
  );
  await table(
    "heldpages",
    false,
    `run_id ${int} NOT NULL, seq ${int} NOT NULL, request_key ${hash} NOT NULL, stamp ${name(32)}, links ${blob},
     first_item ${int} NOT NULL, item_count ${int} NOT NULL, item_bytes ${int} NOT NULL, PRIMARY KEY (run_id, seq)`,
  );
  await index("heldpages_by_key", "heldpages", "run_id, request_key", true);
  await table(
    "helditems",
    false,
    `run_id ${int} NOT NULL, seq ${int} NOT NULL, rule ${name(200)} NOT NULL, item_key ${hash} NOT NULL,
     content_hash ${hash} NOT NULL, data ${text} NOT NULL, PRIMARY KEY (run_id, seq)`,
  );
  await index("helditems_by_key", "helditems", "run_id, item_key, content_hash, seq");
}
