import type { Builder } from "./builder.ts";

/** Who answers for a key or a schedule, what a change was, and which tenants are on their way out. */
export async function addOwnership({ types: { int, name, text }, column, index }: Builder): Promise<void> {
  // NULL in `made_by` and `owner` marks a row that older code wrote.
  await column("apikeys", "made_by", name(300));
  await column("apikeys", "rotated_by", name(300));
  await column("apikeys", "successor", name(32));
  await column("apikeys", "rate_group", name(300));
  await index("apikeys_by_maker", "apikeys", "made_by");
  await index("apikeys_by_rotator", "apikeys", "rotated_by");
  await column("tasks", "owner", name(300));
  await index("tasks_by_owner", "tasks", "owner");
  await column("audit", "detail", text);
  await column("tenants", "deleting_at", int);
}
