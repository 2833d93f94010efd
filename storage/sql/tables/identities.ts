import type { Builder } from "./builder.ts";

/** What tells that an item or a page has been met before. */
export async function createIdentities({ types, table, index }: Builder): Promise<void> {
  const { int, name, text, hash } = types;
  await table(
    "duplicates",
    false,
    `run_id ${int} NOT NULL, request_id ${int} NOT NULL, seq ${int} NOT NULL, rule ${name(200)} NOT NULL,
     item_key ${hash} NOT NULL, content_hash ${hash} NOT NULL, data ${text} NOT NULL,
     PRIMARY KEY (run_id, request_id, seq)`,
  );
  await table(
    "aliases",
    true,
    `run_id ${int} NOT NULL, item_key ${hash} NOT NULL, sink_key ${hash} NOT NULL, base_key ${hash},
     PRIMARY KEY (run_id, item_key, sink_key)`,
  );
  await index("aliases_by_sink_key", "aliases", "run_id, sink_key");
  await table(
    "orphans",
    true,
    `run_id ${int} NOT NULL, signature ${hash} NOT NULL, item_key ${hash} NOT NULL, successor ${hash},
     page_from ${hash}, page_to ${hash}, PRIMARY KEY (run_id, signature, item_key)`,
  );
  await index("orphans_by_key", "orphans", "run_id, item_key");
  await table(
    "fingerprints",
    true,
    `run_id ${int} NOT NULL, fingerprint ${hash} NOT NULL, place ${int} NOT NULL, request_id ${int} NOT NULL,
     PRIMARY KEY (run_id, fingerprint)`,
  );
}
