import type { Audit, AuditEntry } from "../../engine/tenancy.ts";
import type { Sql } from "../sql/database.ts";

const MAX_TEXT_LENGTH = 300;

/** Callers choose these texts, and people read them on terminals. */
const tidy = (text: string): string => Buffer.from(text.slice(0, MAX_TEXT_LENGTH).replace(/\p{Cc}/gu, " ")).toString();

export function sqlAudit(sql: Sql): Audit {
  return {
    async begin({ tenant, actor, address, action, target }) {
      const { insertId } = await sql.run(
        `INSERT INTO audit (created_at, tenant, actor, address, action, target, outcome) VALUES (?, ?, ?, ?, ?, ?, 'STARTED')`,
        [await sql.now(), tenant, ...[actor, address, action, target].map(tidy)],
      );
      return insertId;
    },

    async end(id, { target, outcome }) {
      await sql.run("UPDATE audit SET target = ?, outcome = ? WHERE id = ?", [tidy(target), outcome, id]);
    },

    list: (tenant, { after, limit }) =>
      sql.all<AuditEntry>(
        `SELECT id, created_at AS at, tenant, actor, address, action, target, outcome FROM audit
         WHERE ${tenant === null ? "" : "tenant = ? AND"} id < ? ORDER BY id DESC LIMIT ?`,
        [...(tenant === null ? [] : [tenant]), after || Number.MAX_SAFE_INTEGER, limit],
      ),
  };
}
