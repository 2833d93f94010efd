// Starts the runs of schedules, and the retries of failed runs.
import { fewSeedsOf } from "../../engine/crawl/seeding.ts";
import { CROWD, type ViewQueue } from "../../engine/crawl/view-queue.ts";
import type { Duty } from "../../engine/ports/duties.ts";
import { type Log, messageOf } from "../../engine/log.ts";
import type { Store } from "../../engine/ports/store.ts";
import type { SavedTask } from "../../engine/ports/tasks.ts";
import { StoreError } from "../../engine/ports/errors.ts";
import type { JsonObject } from "../../spider/json.ts";
import { parseOnNode } from "../../spider/offload/parse.ts";
import { lendProxy } from "../../service/tasks/lent-proxy.ts";
import type { CallScope } from "../../service/methods.ts";
import type { DutyRunner } from "./duties.ts";
import { checkStart } from "../../service/tasks/submission.ts";

export interface SchedulerOptions extends Pick<CallScope, "blobs" | "vault" | "smtp" | "taskDefaults"> {
  log: Log;
  views: ViewQueue;
  /** Asks for a round soon, so that the new run gets its workers. */
  wake: () => void;
}

/** As many as the store lets share one transaction. */
const STARTS_AT_ONCE = 100;

export function scheduler(store: Store, options: SchedulerOptions): DutyRunner {
  const { taskDefaults, log, views, wake } = options;
  let underWay = 0;

  /** Why the task cannot start, or null. */
  async function refusalOf(saved: SavedTask): Promise<string | null> {
    const scope = { ...options, store, tenant: saved.tenant };
    try {
      await checkStart(scope, saved);
      return null;
    } catch (error) {
      if (error instanceof StoreError) throw error;
      return messageOf(error);
    }
  }

  async function start(duty: Duty): Promise<void> {
    const saved = await store.tasks.get(duty);
    if (!saved) return;
    const lend = (own: JsonObject): JsonObject => lendProxy(own, taskDefaults);
    const obstacle = await refusalOf(saved);
    // The runs of a crowd do not wait for their views, so they can have their seeds from the start.
    const task = underWay > CROWD && !obstacle ? await parseOnNode(saved.definition).catch(() => null) : null;
    const seeds = task && (await fewSeedsOf(task));
    const done = await store.duties.startDue(duty, { version: saved.version, obstacle, lend, seeds });
    if (!done) return;
    if (task && done.run?.seeded) void views.publish(done.run, task);
    const what = duty.kind === "tick" ? "A scheduled run" : "The retry of a run";
    const about = { tenant: duty.tenant, task: duty.name };
    if (done.run) {
      log.info(`${what} has started`, { ...about, run: done.run.id });
      wake();
    } else if (done.outcome === "skipped") log.info(`${what} is skipped`, { ...about, cause: done.cause });
    else log.warn(`${what} cannot start`, { ...about, cause: done.cause });
  }

  function perform(duty: Duty): Promise<void> {
    underWay += 1;
    return start(duty).finally(() => (underWay -= 1));
  }

  return { kinds: ["tick", "retry"], atOnce: STARTS_AT_ONCE, perform };
}
