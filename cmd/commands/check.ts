import { unavailableSettings } from "../../spider/task/unavailable.ts";
import { countSeeds } from "../local-run.ts";
import { loadProgram } from "../program.ts";
import { counted, printJson, printLines } from "../terminal.ts";

export async function check(file: string, flags: { json?: boolean }): Promise<void> {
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
