import type { Tenant } from "../../proto/messages.ts";
import { isJsonObject, type Json, type JsonObject } from "../../spider/json.ts";
import { parseLabels } from "../arguments/labels.ts";
import { allPages, type ClientFlags, type Plain, withClient } from "../client/client.ts";
import { printJson, printLines, table } from "../print/terminal.ts";

const LIMITS = {
  maxRuns: "max_runs",
  rateLimit: "rate_limit",
  pagesPerDay: "pages_per_day",
  storedBytes: "stored_bytes",
  chromeTabs: "chrome_tabs",
  hostRateLimit: "host_rate_limit",
  hostConcurrency: "host_concurrency",
  workerLabels: "worker_labels",
} as const;
type QuotaFlags = ClientFlags & { [Flag in keyof typeof LIMITS]?: string };

export function add(name: string, flags: QuotaFlags): Promise<void> {
  const quota = quotaOf(flags);
  return withClient({ ...flags, create: true }, async (client) =>
    print(await client.call("addTenant", { name, quota }), flags),
  );
}

export function setQuota(name: string, flags: QuotaFlags): Promise<void> {
  const quota = quotaOf(flags);
  return withClient(flags, async (client) => print(await client.call("setQuota", { name, quota }), flags));
}

export function show(named: string | undefined, flags: ClientFlags): Promise<void> {
  return withClient(flags, async (client) => {
    const name = named ?? (await client.call("whoAmI", {})).tenant;
    return print(await client.call("getTenant", { name }), flags);
  });
}

export function list(flags: ClientFlags): Promise<void> {
  return withClient(flags, async (client) => {
    const tenants = await allPages(
      (cursor) => client.call("listTenants", { cursor }),
      (page) => page.tenants,
    );
    if (flags.json) return printJson({ tenants });
    const rows = tenants.map((tenant) => [
      tenant.name,
      tenant.usage?.unfinished_runs ?? 0,
      tenant.usage?.pages_today ?? 0,
      megabytes(tenant.usage?.stored_bytes ?? 0),
      Object.entries(tenant.quota ?? {})
        .flatMap(([key, value]) => (value === "none" ? [] : `${key} ${written(value)}`))
        .join(", ") || "none",
    ]);
    return printLines(table([["TENANT", "RUNS", "PAGES TODAY", "STORED", "QUOTA"], ...rows]));
  });
}

function quotaOf(flags: QuotaFlags): JsonObject {
  const quota: JsonObject = {};
  for (const [flag, key] of Object.entries(LIMITS)) {
    const value = flags[flag as keyof typeof LIMITS];
    if (value === undefined) continue;
    quota[key] = key === "worker_labels" && value !== "none" ? parseLabels("--worker-labels", value.split(",")) : value;
  }
  return quota;
}

function print(tenant: Plain<Tenant>, flags: ClientFlags): Promise<void> {
  if (flags.json) return printJson(tenant);
  const used: Record<string, string> = {
    max_runs: `${tenant.usage?.unfinished_runs} unfinished`,
    pages_per_day: `${tenant.usage?.pages_today} today`,
    stored_bytes: megabytes(tenant.usage?.stored_bytes ?? 0),
  };
  const rows = Object.entries(tenant.quota ?? {}).map(([key, value]) => [`  ${key}`, written(value), used[key] ?? ""]);
  return printLines(table([[tenant.name, "QUOTA", "USED"], ...rows]));
}

function written(value: Json): string {
  if (!isJsonObject(value)) return String(value as string | number);
  return Object.entries(value)
    .map(([key, each]) => `${key}=${written(each)}`)
    .join(",");
}

function megabytes(bytes: number): string {
  return `${Number((bytes / 2 ** 20).toFixed(1))} MB`;
}
