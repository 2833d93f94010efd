import type { JsonObject } from "../../spider/json.ts";
import { parseTask } from "../../spider/task/parse.ts";
import type { Task } from "../../spider/task/task.ts";

/** The task with each of `defaults` that it does not set itself. */
export function withDefaults(task: Task, defaults: JsonObject): Task {
  const missing = Object.entries(defaults).filter(([key]) => !Object.hasOwn(task.definition, key));
  return missing.length ? parseTask({ ...task.definition, ...Object.fromEntries(missing) }) : task;
}
