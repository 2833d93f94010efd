// Invariant: it remembers nothing. A duty is due until the store says that it is done, so any master can take over.
import { setImmediate } from "node:timers/promises";
import type { Duty, DutyKind } from "../../engine/ports/duties.ts";
import { type Log, messageOf } from "../../engine/log.ts";
import type { Store } from "../../engine/ports/store.ts";
import { Alarm, onAbort, sleep } from "../../engine/timers.ts";

const LOOK_MS = 250;
const BATCH = 100;
const AFTER_TROUBLE_MS = 2000;

export interface DutyRunner {
  kinds: DutyKind[];
  /** How many of a tenant's duties are done together. By default one. */
  atOnce?: number;
  perform(duty: Duty): Promise<void>;
}

/**
 * Does the duties that fall due until `stop` aborts: a tenant's in the order of their times, and the tenants and the
 * runners side by side. It never throws.
 */
export async function attend(store: Store, runners: DutyRunner[], log: Log, stop: AbortSignal): Promise<void> {
  const allKinds = runners.flatMap(({ kinds }) => kinds);
  /** The tenants that each runner is at work for. */
  const busyWith = new Map(runners.map((runner) => [runner, new Set<string>()]));
  const alarm = new Alarm();
  onAbort(stop, () => alarm.ringWithin(0));
  const logFailure = (error: unknown, tenant?: string): void =>
    log.debug("Cannot look for what is due just now", { tenant, cause: messageOf(error) });

  async function serve(runner: DutyRunner, tenant: string): Promise<void> {
    let failures = 0;
    const duties = await store.duties.due(tenant, runner.kinds, BATCH);
    const mayBeMore = duties.length >= BATCH;
    const perform = (duty: Duty): Promise<void> =>
      runner.perform(duty).catch((error: unknown) => {
        failures += 1;
        if (!stop.aborted)
          log.warn("A duty of the leader has to wait", {
            duty: duty.kind,
            tenant,
            task: duty.name,
            cause: messageOf(error),
          });
      });
    while (duties.length && !stop.aborted) {
      await Promise.all(duties.splice(0, runner.atOnce ?? 1).map(perform));
      // The embedded store never yields by itself.
      await setImmediate();
    }
    // A duty that keeps failing stays due, and must not slow down those behind it.
    if (mayBeMore && failures < BATCH) alarm.ringWithin(0);
    else if (failures) await sleep(AFTER_TROUBLE_MS, stop);
  }

  for (; !stop.aborted; await alarm.sleep(LOOK_MS)) {
    const tenants = (await store.duties.tenantsDue(allKinds).catch(logFailure)) ?? [];
    for (const [runner, busy] of busyWith) {
      for (const tenant of tenants.filter((name) => !busy.has(name))) {
        busy.add(tenant);
        void serve(runner, tenant)
          .catch((error: unknown) => logFailure(error, tenant))
          .then(() => busy.delete(tenant));
      }
    }
  }
}
