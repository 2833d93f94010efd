// Open notices are marks. They are filed under names that no tenant can have, so each list is one range of the key.
import type { Notice, Notices } from "../engine/notify/notice.ts";
import { webhookOf } from "../spider/task/webhook.ts";
import type { RunLocker, RunTransaction } from "./frontier/run-transaction.ts";
import { hashOf, sqlMarks } from "./marks.ts";

const KEEP_MS = 7 * 86_400_000;
/** For each tenant, so that one's backlog hides no other's notices. */
const MAX_LISTED = 1000;

const folderOf = ({ local }: { local: boolean }): string => (local ? "/notices/local" : "/notices/cluster");
const fileOf = (notice: Notice): string => `${folderOf(notice)}/${notice.tenant}`;
const nameOf = ({ runId, seq }: Notice): string => `${runId}/${seq}`;

/** For a run that has just ended, if its task asks for that. */
export async function openNotice(tx: RunTransaction): Promise<void> {
  if (!webhookOf(tx.task.definition)?.statuses.includes(tx.row.status)) return;
  const { id: runId, tenant, task, status, counts, local, trusted } = tx.run;
  const notice = { runId, seq: tx.progress.last.event, tenant, task, status, at: tx.now, counts, local, trusted };
  await sqlMarks(tx.sql).set(fileOf(notice), { name: nameOf(notice), keepMs: KEEP_MS }, JSON.stringify(notice));
}

export function sqlNotices(locker: RunLocker): Notices {
  const { db } = locker;
  return {
    async open(which) {
      // "0" follows "/".
      const files = await db.all<{ tenant: string }>(
        "SELECT DISTINCT tenant FROM marks WHERE tenant > ? AND tenant < ?",
        [`${folderOf(which)}/`, `${folderOf(which)}0`],
      );
      const rows = await db.allEach<{ value: string }>(
        "SELECT value FROM marks WHERE tenant = ? LIMIT ?",
        files.map(({ tenant }) => [tenant, MAX_LISTED]),
      );
      return rows.map(({ value }) => JSON.parse(value) as Notice).sort((a, b) => a.at - b.at);
    },

    close: (notice, outcome) =>
      db.transaction(async (sql) => {
        const [run] = await sql.all(`SELECT id FROM runs WHERE id = ? ${sql.dialect.forUpdate}`, [notice.runId]);
        const text = "DELETE FROM marks WHERE tenant = ? AND name_hash = ?";
        const { changes } = await sql.run(text, [fileOf(notice), hashOf(nameOf(notice))]);
        if (run && changes && outcome) await locker.within(sql, notice.runId, (tx) => tx.addEvent(outcome));
      }),
  };
}
