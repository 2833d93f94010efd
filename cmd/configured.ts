import { InputError } from "../spider/input-error.ts";
import type { Config } from "./config/config.ts";
import { checkRunnable, loadProgram, type Program } from "./program.ts";

/** Loads a configuration, and refuses one that asks for what this version lacks. */
export async function usableConfig(path: string | undefined, options?: { tasks: boolean }): Promise<Config> {
  const config = await (await import("./config/load.ts")).loadConfig(path, options);
  if (config.unavailable.length)
    throw new InputError(`${path}: this version cannot use ${config.unavailable.join(", ")}`);
  return config;
}

/** A task that is to run in this process, under the operator's defaults if a configuration is given. */
export async function loadConfigured(
  file: string,
  configPath: string | undefined,
): Promise<{ program: Program; config: Config | null }> {
  const program = await loadProgram(file);
  const config = configPath === undefined ? null : await usableConfig(configPath, { tasks: false });
  if (config) program.task = (await import("./config/defaults.ts")).withDefaults(program.task, config.taskDefaults);
  checkRunnable(program);
  return { program, config };
}
