import type { Store } from "../engine/store.ts";
import { SqlFrontier } from "./frontier/frontier.ts";
import { RunLocker } from "./frontier/run-transaction.ts";
import { sqlLedger } from "./ledger.ts";
import { sqlProcesses } from "./processes.ts";
import { sqlRuns } from "./runs.ts";
import type { Database } from "./sql/database.ts";
import { migrate } from "./sql/migrate.ts";
import { sqlTasks } from "./tasks.ts";

/** The store on a database, which it brings up to date and then owns. */
export async function openStore(db: Database): Promise<Store> {
  try {
    await migrate(db);
  } catch (error) {
    await db.close();
    throw error;
  }
  const locker = new RunLocker(db);
  return {
    tasks: sqlTasks(db),
    runs: sqlRuns(locker),
    ledger: sqlLedger(db),
    processes: sqlProcesses(db),
    frontier: (options) => new SqlFrontier(locker, options),
    close: () => db.close(),
  };
}
