import type { Builder } from "./builder.ts";

export async function createDuties({ types, table, index }: Builder): Promise<void> {
  const { int, name, text } = types;
  await table(
    "duties",
    false,
    `kind ${name(16)} NOT NULL, id ${int} NOT NULL, tenant ${name(100)} NOT NULL, task ${name(200)} NOT NULL,
     due_at ${int}, state ${text} NOT NULL, PRIMARY KEY (kind, id)`,
  );
  await index("duties_by_due", "duties", "kind, due_at, tenant");
  await index("duties_by_tenant", "duties", "tenant, kind, due_at");
}
