// Invariant: a notice is closed only once its outcome is known, so whatever a leader leaves open, the next one sends.
import { messageOf } from "../../engine/log.ts";
import { type Courier, deliver } from "../../engine/notify/deliver.ts";
import type { Notice } from "../../engine/notify/notice.ts";
import type { Store } from "../../engine/store.ts";
import { sleep } from "../../engine/waits.ts";

export const WEBHOOK_PAUSES_MS = [1000, 5000, 30_000, 120_000, 600_000];
const LOOK_MS = 500;
/** So that one tenant's dead receiver holds up nobody else's notices. */
const AT_ONCE_PER_TENANT = 16;

/** Delivers the cluster's notices until `stop` aborts, beside the leader's other duties. It never throws. */
export async function notify(store: Store, courier: Courier, stop: AbortSignal): Promise<void> {
  const underWay = new Map<string, Notice>();
  const ended: string[] = [];
  const complain = (error: unknown): void =>
    courier.log.debug("Cannot deliver notices just now", { cause: messageOf(error) });
  for (; !stop.aborted; await sleep(LOOK_MS, stop)) {
    // Only before the list is read, since a list may still show a notice that has been closed meanwhile.
    for (const key of ended.splice(0)) underWay.delete(key);
    for (const notice of (await store.notices.open({ local: false }).catch(complain)) ?? []) {
      const key = `${notice.runId}/${notice.seq}`;
      const busy = [...underWay.values()].filter(({ tenant }) => tenant === notice.tenant).length;
      if (stop.aborted || underWay.has(key) || busy >= AT_ONCE_PER_TENANT) continue;
      underWay.set(key, notice);
      void deliver(store, notice, courier, stop)
        .catch(complain)
        .then(() => ended.push(key));
    }
  }
}
