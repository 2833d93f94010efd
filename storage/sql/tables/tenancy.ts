import type { Builder } from "./builder.ts";

export async function createTenancy({ sql, types, table, index }: Builder): Promise<void> {
  const { serial, int, name, text, blob } = types;
  await table(
    "tenants",
    true,
    `name ${name(100)} NOT NULL PRIMARY KEY, quota ${text} NOT NULL, state ${text} NOT NULL, created_at ${int} NOT NULL`,
  );
  const tenants = { name: "tenants", key: ["name"], fixed: ["quota", "state", "created_at"], mutable: [] };
  await sql.upsert<Record<string, string | number>>(tenants, [
    { name: "default", quota: "{}", state: "{}", created_at: await sql.now() },
  ]);
  await table(
    "apikeys",
    true,
    `id ${name(32)} NOT NULL PRIMARY KEY, token_hash ${name(64)} NOT NULL, tenant ${name(100)} NOT NULL,
     role ${name(16)} NOT NULL, note ${text} NOT NULL, created_at ${int} NOT NULL, revoked_at ${int}`,
  );
  await index("apikeys_by_hash", "apikeys", "token_hash", true);
  await index("apikeys_by_tenant", "apikeys", "tenant, id");
  await table(
    "audit",
    false,
    `id ${serial}, created_at ${int} NOT NULL, tenant ${name(100)} NOT NULL, actor ${text} NOT NULL,
     address ${text} NOT NULL, action ${name(64)} NOT NULL, target ${text} NOT NULL, outcome ${name(32)} NOT NULL`,
  );
  await index("audit_by_tenant", "audit", "tenant, id");
  await table(
    "secrets",
    false,
    `tenant ${name(100)} NOT NULL, name ${name(100)} NOT NULL, sealed ${blob} NOT NULL, updated_at ${int} NOT NULL,
     PRIMARY KEY (tenant, name)`,
  );
  await table(
    "documents",
    false,
    `tenant ${name(100)} NOT NULL, kind ${name(16)} NOT NULL, name ${name(200)} NOT NULL, version ${int} NOT NULL,
     content ${text} NOT NULL, created_at ${int} NOT NULL, PRIMARY KEY (tenant, kind, name, version)`,
  );
}
