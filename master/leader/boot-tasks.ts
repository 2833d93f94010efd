import type { Log } from "../../engine/log.ts";
import { DEFAULT_TENANT, type Store } from "../../engine/store.ts";
import type { Task } from "../../spider/task/task.ts";
import { unavailableSettings } from "../../spider/task/unavailable.ts";

/** Starts each task of the configuration once. Only a change to the task starts it again, not a boot or a failover. */
export async function startBootTasks(store: Store, tasks: Task[], log: Log): Promise<void> {
  for (const task of tasks) {
    const unavailable = [
      ...unavailableSettings(task),
      ...(task.itemPipeline.length ? ["item_pipeline"] : []),
      ...(task.output.path ? ["output.path"] : []),
    ];
    if (unavailable.length) {
      log.error(
        "A task of the configuration is not started, because a cluster of this version cannot run these settings",
        {
          task: task.name,
          settings: unavailable.join(", "),
        },
      );
      continue;
    }
    const ref = { tenant: DEFAULT_TENANT, name: task.name };
    const once = { name: `boot/${JSON.stringify(task.definition)}`, keepMs: null };
    if ((await store.marks.get(ref.tenant, once.name)) !== null) continue;
    await store.tasks.save(ref, task.definition);
    const { run, created } = await store.runs.start(ref, { local: false, once });
    const message = created
      ? "Started a task of the configuration"
      : "A task of the configuration has changed; its next run will use the change";
    log.info(message, { task: task.name, run: run.id });
  }
}
