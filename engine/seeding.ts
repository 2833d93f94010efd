import { setImmediate } from "node:timers/promises";
import { InputError } from "../spider/input-error.ts";
import { seedLinks } from "../spider/task/seeds.ts";
import type { Task } from "../spider/task/task.ts";
import { type Log, messageOf } from "./log.ts";
import { persist } from "./persist.ts";
import type { Run } from "./run.ts";
import type { Store } from "./store.ts";
import { unlessAborted } from "./waits.ts";

const VIEWS_WAIT_MS = 2000;

/** Puts a run's seeds into its ledger and opens it to workers. If it is cut short, it can be done again from the start. */
export async function seedRun(store: Store, run: Run, task: Task, log: Log, stop: AbortSignal): Promise<void> {
  // The views are a convenience. The account may lack the right to make them, or a person's query may hold them for long.
  const published = persist(() => store.runs.publishViews(run, task), stop, log).catch((error) => {
    log.warn("Could not create the views of the run's items", { task: run.task, cause: messageOf(error) });
  });
  await unlessAborted(published, AbortSignal.timeout(VIEWS_WAIT_MS));
  for await (const seeds of seedLinks(task, (list) => uploaded(store, run.tenant, list))) {
    await store.runs.addSeeds(run.id, seeds);
    await setImmediate();
    if (stop.aborted) return;
  }
  await store.runs.change(run.id, "seeded");
}

async function* uploaded(store: Store, tenant: string, list: string): AsyncGenerator<string> {
  for (let part = 0; ; part += 1) {
    const urls = await store.seedLists.get(tenant, list, part);
    if (urls) yield* urls;
    else if (part === 0) throw new InputError(`seeds_file: no list "${list}" has been uploaded`);
    else return;
  }
}
