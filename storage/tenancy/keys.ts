import { hash, randomBytes } from "node:crypto";
import { type ApiKey, KEY_PREFIX, type Keys } from "../../engine/tenancy.ts";
import type { Sql } from "../sql/database.ts";

const SELECT = "SELECT id, tenant, role, note, created_at AS createdAt, revoked_at AS revokedAt FROM apikeys";

/** A token has 256 random bits, so a fast hash protects it as well as a slow one would. */
const hashOf = (token: string): string => hash("sha256", token);

export function sqlKeys(sql: Sql): Keys {
  return {
    async add({ tenant, role, note }) {
      const id = randomBytes(6).toString("hex");
      const token = `${KEY_PREFIX}${id}_${randomBytes(32).toString("base64url")}`;
      const createdAt = await sql.now();
      const text = "INSERT INTO apikeys (id, token_hash, tenant, role, note, created_at) VALUES (?, ?, ?, ?, ?, ?)";
      await sql.run(text, [id, hashOf(token), tenant, role, note, createdAt]);
      return { key: { id, tenant, role, note, createdAt, revokedAt: null }, token };
    },

    find: async (token) => (await sql.all<ApiKey>(`${SELECT} WHERE token_hash = ?`, [hashOf(token)]))[0] ?? null,

    list: (tenant, { after, limit }) =>
      sql.all<ApiKey>(`${SELECT} WHERE tenant = ? AND id > ? ORDER BY id LIMIT ?`, [tenant, after, limit]),

    async revoke(tenant, id) {
      const text = "UPDATE apikeys SET revoked_at = ? WHERE tenant = ? AND id = ? AND revoked_at IS NULL";
      await sql.run(text, [await sql.now(), tenant, id]);
      return (await sql.all<ApiKey>(`${SELECT} WHERE tenant = ? AND id = ?`, [tenant, id]))[0] ?? null;
    },

    any: async () => (await sql.all("SELECT id FROM apikeys LIMIT 1")).length > 0,
  };
}
