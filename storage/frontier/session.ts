// Invariant: while a run with a login has no open session, its login is the only request that is claimed. So one
// worker logs in for all, and the cookies that it gets are committed before any page goes out.
import type { Failure, Lease } from "../../engine/frontier.ts";
import { requestKey, serviceLink } from "../../spider/request.ts";
import type { Login } from "../../spider/task/task.ts";
import { hostOf } from "../../spider/url.ts";
import { historyOf, isOpen, type RequestRow, remember } from "../request-row.ts";
import type { RunTransaction } from "./run-transaction.ts";

/** A page that ends this many sessions is one that the account may not see, or one that logs out. */
const MAX_LOGOUTS = 3;
/** Logins in a row after which no page was read. */
const MAX_FRUITLESS = 10;
/** How long a page steps back, so that a row of forbidden pages does not use up those logins. */
const STEP_BACK_MS = 2000;

/** The login's request, made or renewed if none is under way. */
export async function loginRequest(tx: RunTransaction, { url, payload }: Login): Promise<RequestRow> {
  const { session } = tx.progress;
  if (session.requestId) await tx.requests.loadIds([session.requestId]);
  const current = tx.requests.byId(session.requestId);
  if (current && isOpen(current.state)) return current;

  const link = {
    ...serviceLink("login", url),
    ...payload,
    key: requestKey("login", "", payload.method, url, payload.body),
  };
  await tx.requests.loadKeys([link.key]);
  await tx.hosts.loadNames([hostOf(url)]);
  const row = tx.requests.byKey(link.key) ?? tx.requests.create(link, null, 0);
  tx.requests.queue(Object.assign(row, { hop: null, history: null }));
  session.requestId = row.id;
  return row;
}

export function openSession(tx: RunTransaction, row: RequestRow): void {
  const { session } = tx.progress;
  Object.assign(session, { open: true, number: session.number + 1, fruitless: session.fruitless + 1 });
  tx.requests.close(row, "done", "login", `session ${session.number}`);
}

/** Answers with the failure of all the run's requests. */
export function loseLogin(tx: RunTransaction, row: RequestRow, { reason, detail }: Failure): Failure {
  tx.requests.close(row, "done", "login", detail);
  return {
    reason: reason === "address_refused" ? reason : "login_failed",
    detail: `the login failed: ${detail}`,
    transient: false,
  };
}

/**
 * A page has found the session ended, and goes back to the start of its way. Only the first to say so ends the
 * session: the others were sent with cookies that are being replaced already. Answers with a failure for all the
 * run's requests when logging in has stopped helping.
 */
export function endSession(tx: RunTransaction, row: RequestRow, lease: Lease, detail: string): Failure | null {
  const { session } = tx.progress;
  const first = session.open && lease.session === session.number;
  const logouts = (historyOf(row).logouts ?? 0) + Number(first);
  remember(row, { logouts });
  row.hop = null;
  if (logouts < MAX_LOGOUTS) tx.requests.queue(row);
  else tx.requests.close(row, "dead", "login_failed", `${detail}, after each of ${logouts} logins`);
  if (logouts < MAX_LOGOUTS && session.fruitless >= MAX_LOGOUTS)
    tx.requests.wait(row, tx.now + STEP_BACK_MS, "login_failed", detail);
  if (first) session.open = false;
  if (!first || session.fruitless < MAX_FRUITLESS) return null;
  session.fruitless = 0;
  return {
    reason: "login_failed",
    detail: `${MAX_FRUITLESS} logins in a row opened no page; at last ${detail}`,
    transient: false,
  };
}
