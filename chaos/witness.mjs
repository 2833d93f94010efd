// Triggers that have the database itself note who raised each epoch, and who made each write that only a leader may.
import { MASTERS } from "./plan.mjs";

const WHO = "SUBSTRING_INDEX(USER(), '@', 1)";

function leadersWrite(what, event, condition) {
  return `CREATE TRIGGER witness_${what} AFTER ${event} FOR EACH ROW BEGIN
    DECLARE current BIGINT;
    IF ${WHO} IN ('${MASTERS.join("', '")}') AND ${condition} THEN
      SELECT epoch INTO current FROM leadership;
      INSERT INTO witness (who, what, epoch) VALUES (${WHO}, '${what}', current);
    END IF;
  END`;
}

export async function installWitness(sql) {
  await sql("CREATE TABLE witness (id SERIAL, who TEXT, what TEXT, epoch BIGINT)");
  await sql(`CREATE TRIGGER witness_raise AFTER UPDATE ON leadership FOR EACH ROW
    IF NEW.epoch <> OLD.epoch THEN INSERT INTO witness (who, what, epoch) VALUES (${WHO}, 'raise', NEW.epoch); END IF`);
  // Any master may take a submission, which begins a run as PENDING.
  await sql(leadersWrite("state", "INSERT ON run_events", "NEW.status <> 'PENDING'"));
  await sql(leadersWrite("seed", "INSERT ON requests", "TRUE"));
  const moved = "JSON_VALUE(NEW.state, '$.delivered') <> JSON_VALUE(OLD.state, '$.delivered')";
  await sql(leadersWrite("delivery", "UPDATE ON deliveries", moved));
}

export const readWitness = (sql) => sql("SELECT who, what, epoch FROM witness ORDER BY id");
