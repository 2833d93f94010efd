// A run's counters for its intakes are part of its progress, so they change together with the ledger.
import { StateError } from "../../engine/ports/errors.ts";
import {
  type Intakes,
  type IntakeState,
  MAX_BACKLOG,
  MAX_SET_ASIDE,
  type Unreadable,
  type UnreadableMessage,
} from "../../engine/ports/intakes.ts";
import { isWorkable } from "../../engine/ports/run.ts";
import { addMessages } from "../frontier/add-seeds.ts";
import type { RunLocker } from "../runs/lifecycle.ts";
import { openCount, type Progress, type RunRow } from "../runs/run-row.ts";
import type { Sql, Table } from "../sql/database.ts";
import { roughNow } from "../sql/rough-now.ts";
import { TenantAccount, RUN_WITH_TENANT, type TenantColumns } from "../tenancy/account.ts";
import { hasRunSlot } from "../tenancy/run-queue.ts";
import type { RunTransaction } from "../transaction/run-transaction.ts";

interface UnreadableRow extends Omit<Unreadable, "sizeBytes"> {
  run_id: number;
  seq: number;
  intake: string;
  size_bytes: number;
  created_at: number;
}

const UNREADABLE: Table<UnreadableRow> = {
  name: "unreadable",
  key: ["run_id", "seq"],
  fixed: ["intake", "reason", "detail", "excerpt", "size_bytes", "created_at"],
  mutable: [],
};
/** What one unreadable message counts as in its tenant's stored bytes. Its texts are short. */
const ROW_BYTES = 600;

export function sqlIntakes(locker: RunLocker): Intakes {
  const { db } = locker;
  return {
    room: (runId, maxPages) => roomOf(db, runId, maxPages),

    accept: (runId, intake, { links, unreadable }) =>
      locker.transaction(runId, async (tx) => {
        const state = stateOf(tx, intake);
        if (!tx.isStanding) throw new StateError(`"${tx.row.task}" has reached max_pages or max_runtime`);
        state.queued += await addMessages(tx, links);
        state.taken += links.length + unreadable.length;
        state.setAside += unreadable.length;
        if (unreadable.length) await setAside(tx, intake, unreadable);
      }),

    setTrouble: (runId, intake, trouble) =>
      locker.transaction(runId, async (tx) => {
        stateOf(tx, intake).trouble = trouble;
      }),

    setAside: (runId, { after, limit }) =>
      db.all<UnreadableMessage>(
        `SELECT seq, intake, reason, detail, excerpt, size_bytes AS sizeBytes, created_at AS at FROM unreadable
         WHERE run_id = ? AND seq > ? ORDER BY seq LIMIT ?`,
        [runId, after, limit],
      ),
  };
}

/** It takes no lock, since an idle run asks all the time. */
async function roomOf(sql: Sql, runId: number, maxPages: number | null): Promise<number> {
  const [row] = await sql.all<RunRow & TenantColumns>(`${RUN_WITH_TENANT} WHERE id = ?`, [runId]);
  if (!row || !isWorkable(row.status)) return 0;
  const progress = JSON.parse(row.progress) as Progress;
  if (progress.worked?.over) return 0;
  const account = new TenantAccount(sql, row, progress, await roughNow(sql));
  if (account.isFull || account.pagesLeft === 0 || !(await hasRunSlot(sql, row, account.quota))) return 0;
  // A message that max_pages would skip is better left for the next run.
  const pagesLeft = (maxPages ?? Number.POSITIVE_INFINITY) - progress.reserved - (progress.tally.queued ?? 0);
  return Math.max(0, Math.min(MAX_BACKLOG - openCount(progress.tally), pagesLeft));
}

function stateOf({ progress, row }: RunTransaction, intake: string): IntakeState {
  const state = progress.intakes?.find(({ name }) => name === intake);
  if (!state) throw new StateError(`"${row.task}" has no intake "${intake}"`);
  return state;
}

async function setAside(tx: RunTransaction, intake: string, unreadable: Unreadable[]): Promise<void> {
  const { sql, row, progress } = tx;
  let seq = progress.lastUnreadable ?? 0;
  const stamp = { run_id: row.id, intake, created_at: tx.now };
  const rows = unreadable.map(({ sizeBytes, ...rest }) => ({ ...rest, ...stamp, seq: ++seq, size_bytes: sizeBytes }));
  await sql.insert(UNREADABLE, rows);
  const text = "DELETE FROM unreadable WHERE run_id = ? AND seq <= ?";
  const { changes } = await sql.run(text, [row.id, seq - MAX_SET_ASIDE]);
  progress.lastUnreadable = seq;
  progress.storedBytes += (rows.length - changes) * ROW_BYTES;
}
