import type { Builder } from "./builder.ts";

export async function addHoldingReasons({ types, column }: Builder): Promise<void> {
  await column("heldpages", "reason", types.name(40));
  await column("helditems", "moves", `${types.int} NOT NULL DEFAULT 0`);
}
