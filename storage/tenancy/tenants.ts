import { UNFINISHED } from "../../engine/run.ts";
import { DEFAULT_TENANT, StateError } from "../../engine/store.ts";
import { NO_QUOTA, type Quota, type Tenant, type Tenants } from "../../engine/tenancy.ts";
import type { Progress } from "../run-row.ts";
import type { Database, Table } from "../sql/database.ts";

export interface TenantRow {
  name: string;
  /** A Quota, as JSON. */
  quota: string;
  /** What it has used, as JSON. */
  state: string;
  created_at: number;
}

const NEW_TENANTS: Table<TenantRow> = {
  name: "tenants",
  key: ["name"],
  fixed: ["quota", "state", "created_at"],
  mutable: [],
};

function tenantOf({ name, quota, created_at }: TenantRow): Tenant {
  return { name, quota: { ...NO_QUOTA, ...(JSON.parse(quota) as Partial<Quota>) }, createdAt: created_at };
}

export function sqlTenants(db: Database): Tenants {
  return {
    add: (name, quota) =>
      db.transaction(async (sql) => {
        // Tenants are added one at a time, under the lock of the one that always exists.
        await sql.all(`SELECT name FROM tenants WHERE name = ? ${sql.dialect.forUpdate}`, [DEFAULT_TENANT]);
        if ((await sql.all("SELECT name FROM tenants WHERE name = ?", [name])).length)
          throw new StateError(`there is a tenant "${name}" already`);
        const row = { name, quota: JSON.stringify(quota), state: "{}", created_at: await sql.now() };
        await sql.insert(NEW_TENANTS, [row]);
        return tenantOf(row);
      }),

    get: async (name) =>
      (await db.all<TenantRow>("SELECT * FROM tenants WHERE name = ?", [name])).map(tenantOf)[0] ?? null,

    list: async ({ after, limit }) =>
      (await db.all<TenantRow>("SELECT * FROM tenants WHERE name > ? ORDER BY name LIMIT ?", [after, limit])).map(
        tenantOf,
      ),

    async setQuota(name, quota) {
      await db.run("UPDATE tenants SET quota = ? WHERE name = ?", [JSON.stringify(quota), name]);
    },

    async usage(name) {
      const text = "SELECT status, progress FROM runs WHERE tenant = ?";
      const runs = await db.all<{ status: (typeof UNFINISHED)[number]; progress: string }>(text, [name]);
      const progresses = runs.map(({ progress }) => JSON.parse(progress) as Progress);
      return {
        unfinishedRuns: runs.filter(({ status }) => UNFINISHED.includes(status)).length,
        pagesToday: progresses.reduce((sum, { reserved }) => sum + reserved, 0),
        storedBytes: progresses.reduce((sum, { itemBytes }) => sum + itemBytes, 0),
      };
    },
  };
}
