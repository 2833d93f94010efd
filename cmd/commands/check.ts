import { unavailableSettings } from "../../spider/task/unavailable.ts";
import { addressOf } from "../../storage/sql/mysql-url.ts";
import { isConfigFile } from "../config/file.ts";
import { loadConfig } from "../config/load.ts";
import { countSeeds } from "../local-run.ts";
import { loadProgram } from "../program.ts";
import { counted, printJson, printLines } from "../terminal.ts";

export async function check(file: string, flags: { json?: boolean }): Promise<void> {
  return (await isConfigFile(file)) ? checkConfig(file, flags) : checkTask(file, flags);
}

async function checkTask(file: string, flags: { json?: boolean }): Promise<void> {
  const { task } = await loadProgram(file);
  const seeds = await countSeeds(task);
  const rules = task.rules.map(({ name }) => name);
  const unavailable = unavailableSettings(task);
  if (flags.json)
    return printJson({ ok: true, name: task.name, seeds, rules, unavailable, definition: task.definition });
  return printLines([
    `${file} is a valid task: "${task.name}", with ${counted(seeds, "seed")} and ${counted(rules.length, "rule")}`,
    ...(unavailable.length ? [`This version cannot run it, because of ${unavailable.join(", ")}`] : []),
  ]);
}

/** Prints chosen facts and not the settings, which hold passwords. */
async function checkConfig(file: string, flags: { json?: boolean }): Promise<void> {
  const config = await loadConfig(file);
  const { logLevel, mysql, master, worker, unavailable } = config;
  const tasks: { name: string; seeds: number; unavailable: string[] }[] = [];
  for (const task of config.tasks) {
    tasks.push({ name: task.name, seeds: await countSeeds(task), unavailable: unavailableSettings(task) });
  }
  const database = mysql && { address: addressOf(mysql), database: mysql.database, tls: Boolean(mysql.tls) };
  const etcd = [...new Set([...master.etcd.endpoints, ...worker.etcd.endpoints])];
  const hasKey = config.adminKey !== null;
  if (flags.json) {
    return printJson({
      ok: true,
      log_level: logLevel,
      mysql: database,
      etcd,
      has_admin_key: hasKey,
      tasks,
      unavailable,
    });
  }
  return printLines([
    `${file} is a valid configuration, with ${counted(tasks.length, "task")}`,
    `MySQL: ${database ? `${database.database} at ${database.address}${database.tls ? ", over TLS" : ""}` : "not set"}`,
    `etcd: ${etcd.join(", ") || "not set"}`,
    `API: ${hasKey ? "callers need the admin key" : "no admin key, so only loopback callers are served"}`,
    ...(unavailable.length ? [`This version cannot start with it, because of ${unavailable.join(", ")}`] : []),
    ...tasks
      .filter((task) => task.unavailable.length)
      .map((task) => `This version cannot run the task "${task.name}", because of ${task.unavailable.join(", ")}`),
  ]);
}
