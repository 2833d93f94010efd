import type { Store } from "../../../engine/store.ts";
import { POLITE_QUOTA, type Tenant } from "../../../engine/tenancy.ts";
import type { Tenant as TenantReport } from "../../../proto/messages.ts";
import { quote, refuse } from "../../../spider/task/problem.ts";
import { NotFoundError } from "../../inspector.ts";
import { limitOf, pageOf } from "../../paging.ts";
import { timeOf } from "../../reports.ts";
import type { Service } from "../call.ts";
import type { Methods, Scope } from "../methods.ts";
import { readQuota, writeQuota } from "../quota.ts";

type TenantCalls = Pick<Service, "whoAmI" | "addTenant" | "listTenants" | "getTenant" | "setQuota">;

export function tenantCalls(methods: Methods): TenantCalls {
  return {
    whoAmI: async (_, { tenant, role, actor }) => ({ tenant, role, actor }),
    addTenant: methods.changing("addTenant", async ({ store }, { name, quota }) => {
      // No underscore, because views are named <tenant>_<task>_<rule>.
      if (!/^[a-z\d][a-z\d-]{0,31}$/.test(name))
        refuse(["name"], `${quote(name)} must be 1 to 32 lower-case letters, digits or hyphens, and no hyphen first`);
      return report(store, await store.tenants.add(name, { ...POLITE_QUOTA, ...readQuota(quota) }));
    }),
    setQuota: methods.changing("setQuota", async (scope, { name, quota }) => {
      await find(scope, name);
      const change = readQuota(quota);
      if (!Object.keys(change).length) refuse(["quota"], "name at least one limit to change");
      await scope.store.tenants.setQuota(name, change);
      return report(scope.store, await find(scope, name));
    }),
    getTenant: methods.reading(async (scope, { name }) => report(scope.store, await find(scope, name))),
    listTenants: methods.reading(async ({ store }, paging) => {
      const limit = limitOf(paging);
      const reports: TenantReport[] = [];
      for (const tenant of await store.tenants.list({ after: paging.cursor, limit }))
        reports.push(await report(store, tenant));
      const [tenants, next] = pageOf(reports, limit, ({ name }) => name);
      return { tenants, next_cursor: next };
    }),
  };
}

async function find({ store, tenant, role }: Scope, name: string): Promise<Tenant> {
  if (!name) refuse(["name"], "give the name of a tenant");
  const found = name === tenant || role === "cluster_admin" ? await store.tenants.get(name) : null;
  if (!found) throw new NotFoundError(`there is no tenant ${quote(name)}`);
  return found;
}

async function report(store: Store, { name, quota, createdAt }: Tenant): Promise<TenantReport> {
  const { unfinishedRuns, pagesToday, storedBytes } = await store.tenants.usage(name);
  return {
    name,
    created_at: timeOf(createdAt),
    quota: { text: JSON.stringify(writeQuota(quota)) },
    usage: { unfinished_runs: unfinishedRuns, pages_today: pagesToday, stored_bytes: storedBytes },
  };
}
