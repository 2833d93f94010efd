import type { Tenant } from "../../../proto/messages.ts";
import { InputError } from "../../../spider/input-error.ts";
import { isJsonObject, type Json, type JsonObject } from "../../../spider/json.ts";
import { parseLabels } from "../../arguments/labels.ts";
import { allPages, withClient } from "../../client/client.ts";
import type { ClientFlags, Plain } from "../../client/rpc.ts";
import { printJson, printLines, table } from "../../print/terminal.ts";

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

export function remove(name: string, flags: ClientFlags & { yes?: boolean }): Promise<void> {
  if (!flags.yes)
    throw new InputError(
      `this cancels the runs of "${name}" and removes its keys, tasks, items, schedules, secrets and blobs for good; give --yes to go ahead`,
    );
  return withClient(flags, async (client) => {
    const answer = await client.call("deleteTenant", { name });
    return flags.json ? printJson(answer) : printLines([`Tenant ${name} is deleted`]);
  });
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
      tenant.deleting ? `${tenant.name} (being deleted)` : tenant.name,
      tenant.usage?.unfinished_runs ?? 0,
      tenant.usage?.pages_today ?? 0,
      megabytes(tenant.usage?.stored_bytes ?? 0),
      tenant.usage?.held_by.join(", ") || "-",
      Object.entries(tenant.quota ?? {})
        .flatMap(([key, value]) => (value === "none" ? [] : `${key} ${written(value)}`))
        .join(", ") || "none",
    ]);
    return printLines(table([["TENANT", "RUNS", "PAGES TODAY", "STORED", "HELD BY", "QUOTA"], ...rows]));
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
    max_runs: `${tenant.usage?.working_runs} at work, ${tenant.usage?.queued_runs} waiting`,
    pages_per_day: `${tenant.usage?.pages_today} today`,
    stored_bytes: megabytes(tenant.usage?.stored_bytes ?? 0),
  };
  const rows = Object.entries(tenant.quota ?? {}).map(([key, value]) => [
    `  ${key}`,
    written(value),
    used[key] ?? "",
    tenant.usage?.held_by.includes(key) ? "holds runs back" : "",
  ]);
  return printLines(table([[tenant.name, "QUOTA", "USED", ""], ...rows]));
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
