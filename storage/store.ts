// Assembles the store from its parts. engine/ports/ says what each of their methods guarantees.
import type { Store } from "../engine/ports/store.ts";
import type { Vault } from "../engine/secrets/vault.ts";
import { sqlArchives } from "./archive/archives.ts";
import { sqlChanges } from "./changes/changes.ts";
import { sqlHalts } from "./coordination/halts.ts";
import { sqlLeadership } from "./coordination/leadership.ts";
import { sqlMarks } from "./coordination/marks.ts";
import { sqlProcesses } from "./coordination/processes.ts";
import { sqlDeliveries } from "./deliveries/deliveries.ts";
import { sqlIntakes } from "./deliveries/intakes.ts";
import { sqlNotices } from "./deliveries/notice-queue.ts";
import { sqlDuties } from "./duties/duties.ts";
import { encryptStored } from "./encryption/encrypt-stored.ts";
import { withVault } from "./encryption/ledger.ts";
import { sqlBookings } from "./frontier/claim/bookings.ts";
import { SqlFrontier } from "./frontier/frontier.ts";
import { SmallRuns } from "./frontier/small-runs.ts";
import { sqlLedger } from "./ledger/ledger.ts";
import { sqlProposals } from "./proposals/proposals.ts";
import { RunLocker } from "./runs/lifecycle.ts";
import { sqlRuns } from "./runs/runs.ts";
import { UnfinishedRuns } from "./runs/unfinished.ts";
import type { Database } from "./sql/database.ts";
import { migrate } from "./sql/migrate.ts";
import { deleteTask } from "./tasks/delete-task.ts";
import { sqlSeedLists } from "./tasks/seed-lists.ts";
import { sqlTasks } from "./tasks/tasks.ts";
import { sqlAudit } from "./tenancy/audit.ts";
import { sqlDocuments } from "./tenancy/documents.ts";
import { sqlKeys } from "./tenancy/keys.ts";
import { sqlSecrets } from "./tenancy/secrets.ts";
import { sqlTenants } from "./tenancy/tenants.ts";
import { TaskCache } from "./transaction/run-transaction.ts";

/** Migrates the database and returns the store on it. Closing the store closes the database. */
export async function openStore(db: Database, vault: Vault | null = null): Promise<Store> {
  try {
    await migrate(db);
  } catch (error) {
    await db.close();
    throw error;
  }
  return storeOn(db, vault);
}

/** For a database whose schema is up to date. */
export function storeOn(db: Database, vault: Vault | null): Store {
  const opened = withVault(db, vault);
  const encrypt: Store["encryptStored"] = (stop) => encryptStored(db, vault, stop);
  return assemble(opened, { encrypt, tasks: new TaskCache(), unfinished: new UnfinishedRuns(opened) });
}

/** What a store has in common with the fenced one that a leader gets from it. */
interface Common {
  encrypt: Store["encryptStored"];
  tasks: TaskCache;
  unfinished: UnfinishedRuns;
}

function assemble(db: Database, common: Common): Store {
  const locker = new RunLocker(db, common.tasks);
  const smallRuns = new SmallRuns(db);
  return {
    tasks: { ...sqlTasks(db), delete: (ref) => deleteTask(db, ref) },
    runs: sqlRuns(locker, common.unfinished),
    ledger: sqlLedger(db),
    changes: sqlChanges(locker),
    archives: sqlArchives(db),
    processes: sqlProcesses(db),
    marks: sqlMarks(db),
    duties: sqlDuties(locker),
    proposals: sqlProposals(locker),
    notices: sqlNotices(locker),
    intakes: sqlIntakes(locker),
    deliveries: sqlDeliveries(locker),
    seedLists: sqlSeedLists(db),
    leadership: sqlLeadership(db, (fenced) => assemble(fenced, common)),
    halts: sqlHalts(db),
    tenants: sqlTenants(locker),
    keys: sqlKeys(locker),
    audit: sqlAudit(db),
    secrets: sqlSecrets(db),
    documents: sqlDocuments(db),
    bookings: sqlBookings(db),
    idStep: db.dialect.idStep ?? 1,
    frontier: (options) => new SqlFrontier(locker, smallRuns, options),
    encryptStored: common.encrypt,
    close: () => db.close(),
  };
}
