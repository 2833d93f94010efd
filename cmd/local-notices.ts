import { createHttpFetcher } from "../engine/http/fetcher.ts";
import type { Courier } from "../engine/notify/deliver.ts";
import type { Run } from "../engine/run.ts";
import type { Store } from "../engine/store.ts";

/** Somebody is waiting for the command to end. */
const PAUSES_MS = [500, 2000];

/** Tells of this run's end, and of any earlier end of the task's runs that a stopped command has left untold. */
export async function notifyLocally(
  store: Store,
  { tenant, task }: Run,
  { vault, log }: Pick<Courier, "vault" | "log">,
  stop: AbortSignal,
): Promise<void> {
  const notices = (await store.notices.open({ local: true })).filter(
    (one) => one.tenant === tenant && one.task === task,
  );
  if (!notices.length || stop.aborted) return;
  const { deliver } = await import("../engine/notify/deliver.ts");
  const courier = { fetcher: createHttpFetcher(), vault, guard: null, pausesMs: PAUSES_MS, log };
  try {
    for (const notice of notices) if (!stop.aborted) await deliver(store, notice, courier, stop);
  } finally {
    await courier.fetcher.close?.();
  }
}
