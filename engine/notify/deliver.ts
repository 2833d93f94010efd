import { webhookOf } from "../../spider/task/webhook.ts";
import type { Fetcher } from "../fetcher.ts";
import { type Guard, guardFor } from "../guard.ts";
import { type Log, messageOf } from "../log.ts";
import { filled, loadSecrets, SecretError, serviceUrl } from "../secrets/values.ts";
import { StateError, type Store } from "../store.ts";
import type { Vault } from "../vault.ts";
import { sleep } from "../waits.ts";
import { type Attempt, type Channel, type Notice, type Report, reportOf } from "./notice.ts";
import { webhookChannel } from "./webhook.ts";

export interface Courier {
  fetcher: Fetcher;
  vault: Vault | null;
  /** Null only where every run is the operator's own. */
  guard: Guard | null;
  /** Before each further attempt. */
  pausesMs: readonly number[];
  log: Log;
}

/** Tells the task's owner, and closes the notice with the outcome. If `stop` aborts first, the notice stays open. */
export async function deliver(store: Store, notice: Notice, courier: Courier, stop: AbortSignal): Promise<void> {
  const outcomes: { delivered: boolean; text: string }[] = [];
  try {
    for (const channel of await channelsOf(store, notice, courier)) {
      const { delivered, detail, count } = await insist(channel, reportOf(notice), courier.pausesMs, stop);
      if (stop.aborted && !delivered) return;
      const attempts = count > 1 ? ` after ${count} attempts` : "";
      outcomes.push({ delivered, text: `${channel.name} ${delivered ? "delivered" : "failed"}${attempts}: ${detail}` });
    }
  } catch (error) {
    // A StateError says that the run has been deleted.
    if (!(error instanceof SecretError || error instanceof StateError)) throw error;
    outcomes.push({ delivered: false, text: `not notified: ${error.message}` });
  }
  for (const { text } of outcomes.filter(({ delivered }) => !delivered))
    courier.log.warn("Could not tell of a run's end", { task: notice.task, run: notice.runId, cause: text });
  await store.notices.close(notice, outcomes.map(({ text }) => text).join("; "));
}

async function channelsOf(store: Store, notice: Notice, { fetcher, vault, guard }: Courier): Promise<Channel[]> {
  const run = await store.runs.get(notice.runId);
  // The task may have been deleted since, and a store may give a deleted run's id to another.
  const isThere = run?.tenant === notice.tenant && run.task === notice.task && run.createdAt <= notice.at;
  const webhook = isThere && webhookOf(await store.runs.definition(notice.runId));
  if (!webhook) return [];
  if (!notice.trusted && !guard) throw new Error("a run that came through the API needs the address guard");
  const settings = { webhook_url: webhook.url, webhook_secret: webhook.secret };
  const values = await loadSecrets(settings, { secrets: store.secrets, vault, tenant: notice.tenant });
  const [url, secret] = [serviceUrl(webhook.url, values), webhook.secret && filled(webhook.secret, values)];
  const own = guard && !notice.trusted ? guardFor(guard, notice.tenant) : undefined;
  return [webhookChannel({ url, secret, fetcher, guard: own })];
}

async function insist(
  channel: Channel,
  report: Report,
  pausesMs: readonly number[],
  stop: AbortSignal,
): Promise<Attempt & { count: number }> {
  for (let count = 1; ; count++) {
    const attempt = await channel
      .send(report, stop)
      .catch((error): Attempt => ({ delivered: false, transient: false, detail: messageOf(error) }));
    const pauseMs = attempt.delivered || !attempt.transient ? undefined : pausesMs[count - 1];
    if (pauseMs !== undefined) await sleep(pauseMs * (0.75 + Math.random() / 2), stop);
    if (pauseMs === undefined || stop.aborted) return { ...attempt, count };
  }
}
