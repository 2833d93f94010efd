import { UNFINISHED } from "../../engine/run.ts";
import { DEFAULT_TENANT, StateError } from "../../engine/store.ts";
import type { Tenant, Tenants } from "../../engine/tenancy.ts";
import { wakeHosts } from "../frontier/change-run.ts";
import type { RunLocker } from "../frontier/run-transaction.ts";
import type { Progress } from "../run-row.ts";
import type { Table } from "../sql/database.ts";
import { dayOf, lockTenant, pagesOn, quotaOf, stateOf } from "./account.ts";

export interface TenantRow {
  name: string;
  /** A Quota, as JSON. */
  quota: string;
  /** A TenantState, as JSON. */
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
  return { name, quota: quotaOf(quota), createdAt: created_at };
}

/** Has each unfinished run post what it has used, and look again at whatever held it back. */
async function visitRuns(locker: RunLocker, tenant: string): Promise<void> {
  const text = "SELECT id FROM runs WHERE tenant = ? AND status IN (?)";
  for (const { id } of await locker.db.all<{ id: number }>(text, [tenant, [...UNFINISHED]])) {
    await locker
      .transaction(id, (tx) => wakeHosts(tx).then(() => tx.account.lock()))
      // It has been deleted meanwhile.
      .catch((error) => (error instanceof StateError ? undefined : Promise.reject(error)));
  }
}

export function sqlTenants(locker: RunLocker): Tenants {
  const { db } = locker;
  return {
    add: (name, quota) =>
      db.transaction(async (sql) => {
        // Tenants are added one at a time, under the lock of the one that always exists.
        await lockTenant(sql, DEFAULT_TENANT);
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

    async atWork() {
      const text = `SELECT * FROM tenants WHERE name IN
        (SELECT tenant FROM runs ${db.dialect.useIndex("runs_by_status")} WHERE status IN (?))`;
      return (await db.all<TenantRow>(text, [[...UNFINISHED]])).map(tenantOf);
    },

    async setQuota(name, change) {
      // Before as well, so that the first claim under a new quota finds the other runs' pages counted.
      await visitRuns(locker, name);
      await db.transaction(async (sql) => {
        const quota = { ...quotaOf((await lockTenant(sql, name)).quota), ...change };
        await sql.run("UPDATE tenants SET quota = ? WHERE name = ?", [JSON.stringify(quota), name]);
      });
      await visitRuns(locker, name);
    },

    async usage(name) {
      // One statement, so that nothing is seen both before and after it was posted.
      const rows = await db.all<{ state: string; progress: string | null }>(
        `SELECT t.state, r.progress FROM tenants t LEFT JOIN runs r ON r.tenant = t.name AND r.status IN (?)
         WHERE t.name = ?`,
        [[...UNFINISHED], name],
      );
      const [state, day] = [stateOf(rows[0]?.state ?? null), dayOf(await db.now())];
      const runs = rows.flatMap(({ progress }) => (progress ? (JSON.parse(progress) as Progress) : []));
      return {
        unfinishedRuns: runs.length,
        pagesToday: runs.reduce((sum, run) => sum + pagesOn(day, run.unposted), pagesOn(day, state)),
        storedBytes: runs.reduce((sum, run) => sum + run.storedBytes - run.postedBytes, state.storedBytes),
      };
    },
  };
}
