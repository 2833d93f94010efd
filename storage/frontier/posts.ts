// A site may keep a search in the session, and redirect every POST to one results URL. What that URL gives then
// belongs to the last POST. So it is fetched before the host gets another POST, and its items are kept for each POST.
import { type Outcome, targetOf } from "../../engine/frontier.ts";
import { isPost } from "../../spider/request.ts";
import { hostOf } from "../../spider/url.ts";
import { hopOf, type RequestRow } from "../request-row.ts";
import type { HostState, RunHost } from "./run-hosts.ts";
import type { RunTransaction } from "./run-transaction.ts";

/** Learns from an outcome whether the host answers POSTs itself. */
export function observePost(state: HostState, { lease, answer, result }: Outcome): void {
  if (!answer || !isPost(targetOf(lease))) return;
  if (result.kind !== "hop") state.postAnswers ??= "direct";
  else if (!isPost(result.hop.link)) state.postAnswers = "redirect";
}

/**
 * Whether the host may be sent this request now, which it then must be. Unless the host is known to answer POSTs
 * itself, a POST waits until nothing is in hand, and the host stays `serial` until the redirects have been followed.
 */
export function admitsInTurn(state: HostState, row: RequestRow, reserve: () => boolean): boolean {
  const hop = hopOf(row);
  const posts = isPost(hop?.link ?? row);
  if (posts && state.postAnswers !== "direct") state.serial = true;
  if ((state.serial && state.leased > 0) || !reserve()) return false;
  if (posts) state.lastPostId = state.leased === 0 ? row.id : undefined;
  if (posts ? state.postAnswers === "direct" : !hop && row.kind !== "robots") state.serial = undefined;
  return true;
}

/** Starts a request afresh if another POST may have replaced its results, as during a wait to retry. Returns whether it did. */
export async function restartIfOvertaken(tx: RunTransaction, host: RunHost, row: RequestRow): Promise<boolean> {
  const hop = hopOf(row);
  if (hop?.postedTo !== host.name || isPost(hop.link) || host.state.lastPostId === row.id) return false;
  await tx.hosts.loadNames([hostOf(row.url)]);
  row.hop = null;
  tx.requests.queue(row);
  return true;
}
