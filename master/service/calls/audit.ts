import { cursorOf, pageOf } from "../../paging.ts";
import { timeOf } from "../../reports.ts";
import { ForbiddenError, type Service } from "../call.ts";
import type { Methods } from "../methods.ts";

export function auditCalls(methods: Methods): Pick<Service, "listAudit"> {
  return {
    listAudit: methods.reading(async ({ store, tenant, role }, query) => {
      if (query.all && role !== "cluster_admin")
        throw new ForbiddenError("only the cluster's administrator may read the entries of all tenants");
      const page = cursorOf(query);
      const found = await store.audit.list(query.all ? null : tenant, page);
      const reports = found.map((entry) => ({ ...entry, at: timeOf(entry.at) }));
      const [entries, next] = pageOf(reports, page.limit, ({ id }) => id);
      return { entries, next_cursor: next };
    }),
  };
}
