import { isErrand } from "../../spider/request.ts";
import { CRASHES, historyOf, type RequestRow, remember } from "../request-row.ts";
import type { Param } from "../sql/database.ts";
import type { RunTransaction } from "./run-transaction.ts";

/** Frees the leases of dead processes. That spends no retry, but a request that is there at every crash is given up. */
export async function freeOrphans(tx: RunTransaction, processId: string): Promise<void> {
  for (const row of await leased(tx, "owner <> ? AND owner NOT IN (SELECT id FROM processes)", [processId])) {
    const crashes = (historyOf(row).crashes ?? 0) + 1;
    if (!isErrand(row.kind)) remember(row, { crashes });
    if (crashes < CRASHES.dead) tx.requests.queue(row, tx.hosts.byId(row.host_id));
    else tx.requests.close(row, "dead", "crashed", `in hand at ${crashes} crashes, and alone at the last ones`);
  }
}

/** Frees the leases that a process was given after `token` and never heard of. */
export async function freeUnheard(tx: RunTransaction, processId: string, token: number): Promise<void> {
  await free(tx, "owner = ? AND lease > ?", [processId, token]);
}

export async function freeAll(tx: RunTransaction): Promise<void> {
  await free(tx, "1 = 1", []);
}

async function free(tx: RunTransaction, condition: string, params: Param[]): Promise<void> {
  for (const row of await leased(tx, condition, params)) tx.requests.queue(row, tx.hosts.byId(row.host_id));
}

async function leased(tx: RunTransaction, condition: string, params: Param[]): Promise<RequestRow[]> {
  const text = `SELECT * ${tx.requests.byTurn} AND state = 'leased' AND ${condition}`;
  return tx.requests.adopt(await tx.sql.all(text, [tx.row.id, ...params]));
}
