import type { Builder } from "./builder.ts";

export async function createIntake({ types: { int, name, text }, table }: Builder): Promise<void> {
  await table(
    "unreadable",
    true,
    `run_id ${int} NOT NULL, seq ${int} NOT NULL, intake ${text} NOT NULL, reason ${name(32)} NOT NULL,
     detail ${text} NOT NULL, excerpt ${text} NOT NULL, size_bytes ${int} NOT NULL, created_at ${int} NOT NULL,
     PRIMARY KEY (run_id, seq)`,
  );
}
