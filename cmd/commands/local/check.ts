import { masked } from "../../../service/tasks/mask.ts";
import { addressOf, serversOf } from "../../../spider/task/outputs/mysql-url.ts";
import { missingScripts } from "../../../spider/script/sources.ts";
import { notesOf } from "../../../spider/task/notes.ts";
import { checkOutputSettings } from "../../../spider/task/outputs/output.ts";
import { within } from "../../../spider/task/problem.ts";
import type { Config } from "../../config/config.ts";
import { isConfigFile } from "../../config/file.ts";
import { loadConfig } from "../../config/load.ts";
import { nextRunsOf } from "../../print/schedule-lines.ts";
import { printJson, printLines } from "../../print/terminal.ts";
import { counted } from "../../../engine/log.ts";
import { loadProgram, countSeeds } from "../../../library/program.ts";

export async function check(file: string, flags: { json?: boolean }): Promise<void> {
  return (await isConfigFile(file)) ? checkConfig(file, flags) : checkTask(file, flags);
}

async function checkTask(file: string, flags: { json?: boolean }): Promise<void> {
  const { task } = await loadProgram(file);
  within(file, () => checkOutputSettings(task.definition));
  const notes = notesOf(task.definition);
  const seeds = await countSeeds(task);
  const rules = task.rules.map(({ name }) => name);
  const next = within(file, () => nextRunsOf(task));
  if (flags.json)
    return printJson({
      ok: true,
      name: task.name,
      seeds,
      rules,
      next_runs: next.times,
      ...(notes.length > 0 && { notes }),
      definition: masked(task.definition),
    });
  return printLines([
    `${file} is a valid task: "${task.name}", with ${counted(seeds, "seed")} and ${counted(rules.length, "rule")}`,
    ...next.lines,
    ...notes.map((note) => `Note: ${note}`),
    ...missingScripts(task.definition).map(
      ({ text }) => `It does not have "${text}", which must be saved before it runs`,
    ),
  ]);
}

/** Prints chosen facts and not the settings, which hold passwords. */
async function checkConfig(file: string, flags: { json?: boolean }): Promise<void> {
  const config = await loadConfig(file);
  const { logLevel, mysql, master, worker } = config;
  const tasks: { name: string; seeds: number; next_runs: string[] }[] = [];
  const nextLines: string[] = [];
  for (const task of config.tasks) {
    const next = within(`${file}: the task "${task.name}"`, () => nextRunsOf(task));
    nextLines.push(...next.lines);
    tasks.push({
      name: task.name,
      seeds: await countSeeds(task),
      next_runs: next.times,
    });
  }
  const database = mysql && {
    address: serversOf(mysql).map(addressOf).join(","),
    database: mysql.database,
    tls: Boolean(mysql.tls),
  };
  const etcd = [...new Set([...master.etcd.endpoints, ...worker.etcd.endpoints])];
  const api = apiFacts(config);
  if (flags.json) {
    return printJson({
      ok: true,
      log_level: logLevel,
      mysql: database,
      etcd,
      ...api,
      tasks,
    });
  }
  return printLines([
    `${file} is a valid configuration, with ${counted(tasks.length, "task")}`,
    `MySQL: ${database ? `${database.database} at ${database.address}${database.tls ? ", over TLS" : ""}` : "not set"}`,
    `etcd: ${etcd.join(", ") || "not set"}`,
    ...apiLines(api),
    ...nextLines,
  ]);
}

interface ApiFacts {
  has_admin_key: boolean;
  has_secret_key: boolean;
  oidc: { issuer: string; audience: string[]; allow_cluster_admin: boolean } | null;
  allow_ips: string[];
  trusted_proxies: string[];
  rate_limit: string;
  tls: { client_certificates: boolean } | null;
}

function apiFacts({ access: { adminKey, oidc, written }, vault, tls }: Config): ApiFacts {
  return {
    has_admin_key: adminKey !== null,
    has_secret_key: vault !== null,
    oidc: oidc && { issuer: oidc.issuer, audience: oidc.audiences, allow_cluster_admin: oidc.allowClusterAdmin },
    allow_ips: written.allowIps,
    trusted_proxies: written.trustedProxies,
    rate_limit: written.callRate,
    tls: tls && { client_certificates: Boolean(tls.ca) },
  };
}

function apiLines(api: ApiFacts): string[] {
  const { oidc, tls } = api;
  const sinkDependencies = [api.has_admin_key && "the admin key", "a stored key", oidc && `a token of ${oidc.issuer}`];
  const local = api.has_admin_key || oidc ? "" : "; until one is made, loopback callers are served without";
  const proxies = api.trusted_proxies.length ? `, as told by the proxies ${api.trusted_proxies.join(", ")}` : "";
  return [
    `API: callers need ${sinkDependencies.filter(Boolean).join(" or ")}${local}`,
    `Addresses served: ${api.allow_ips.join(", ") || "all"}${proxies}`,
    `Limit on a key's calls: ${api.rate_limit}`,
    `TLS: ${tls ? `on${tls.client_certificates ? ", and clients need a certificate" : ""}` : "off"}`,
    `Secrets: ${api.has_secret_key ? "can be saved" : "cannot be saved without [auth] secret_key"}`,
  ];
}
