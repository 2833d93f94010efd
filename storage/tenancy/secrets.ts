import type { Secrets } from "../../engine/tenancy.ts";
import type { Sql, Table } from "../sql/database.ts";

const SECRETS: Table<{ tenant: string; name: string; sealed: Uint8Array; updated_at: number }> = {
  name: "secrets",
  key: ["tenant", "name"],
  fixed: [],
  mutable: ["sealed", "updated_at"],
};

export function sqlSecrets(sql: Sql): Secrets {
  const one = "FROM secrets WHERE tenant = ? AND name = ?";
  return {
    put: async (tenant, name, sealed) => sql.upsert(SECRETS, [{ tenant, name, sealed, updated_at: await sql.now() }]),

    get: async (tenant, name) =>
      (await sql.all<{ sealed: Uint8Array }>(`SELECT sealed ${one}`, [tenant, name]))[0]?.sealed ?? null,

    list: (tenant, { after, limit }) =>
      sql.all("SELECT name, updated_at AS updatedAt FROM secrets WHERE tenant = ? AND name > ? ORDER BY name LIMIT ?", [
        tenant,
        after,
        limit,
      ]),

    delete: async (tenant, name) => (await sql.run(`DELETE ${one}`, [tenant, name])).changes > 0,
  };
}
