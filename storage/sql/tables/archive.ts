import type { Builder } from "./builder.ts";

export async function createArchive({ types, table, index }: Builder): Promise<void> {
  const { int, name, hash } = types;
  await table(
    "responses",
    true,
    `run_id ${int} NOT NULL, seq ${int} NOT NULL, task_id ${int} NOT NULL, archive_key ${hash} NOT NULL,
     is_alias ${int} NOT NULL, served ${int} NOT NULL, fetcher ${name(16)} NOT NULL, rule ${name(200)} NOT NULL,
     segment ${name(64)} NOT NULL, offset_bytes ${int} NOT NULL, size_bytes ${int} NOT NULL, PRIMARY KEY (run_id, seq)`,
  );
  await index("responses_by_key", "responses", "task_id, archive_key, run_id");
}
