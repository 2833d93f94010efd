import type { Builder } from "./builder.ts";

export async function createTraps({ types: { int }, table }: Builder): Promise<void> {
  await table("footprints", true, `run_id ${int} NOT NULL, hash ${int} NOT NULL, PRIMARY KEY (run_id, hash)`);
}
