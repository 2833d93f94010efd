import type { AuditEntry } from "../../../proto/messages.ts";
import { InputError } from "../../../spider/input-error.ts";
import type { ClientFlags } from "../../client/rpc.ts";
import { withClient } from "../../client/client.ts";
import { printJson, printLines, table } from "../../print/terminal.ts";

type Filters = Partial<Record<"actor" | "action" | "target" | "outcome" | "since" | "until", string>>;

export function audit(flags: ClientFlags & Filters & { all?: boolean; limit: string }): Promise<void> {
  const wanted = /^\d+$/.test(flags.limit) ? Number(flags.limit) : 0;
  if (wanted < 1 || wanted > 100_000) throw new InputError("--limit: must be a number from 1 to 100000");
  return withClient(flags, async (client) => {
    const entries: AuditEntry[] = [];
    const { all, actor, action, target, outcome, since, until } = flags;
    const filters = { all, actor, action, target, outcome, since, until };
    let cursor = "";
    do {
      const page = await client.call("listAudit", { ...filters, cursor, limit: wanted - entries.length });
      entries.push(...page.entries);
      cursor = page.next_cursor;
    } while (cursor && entries.length < wanted);
    if (flags.json) return printJson({ entries });
    const named = (id: string, name: string): string => (name ? `${id} (${name})` : id);
    const rows = entries.map((entry) =>
      [
        entry.at,
        entry.tenant,
        named(entry.actor, entry.actor_name),
        entry.address,
        entry.action,
        named(entry.target, entry.target_name),
        entry.outcome,
        entry.detail,
      ].map((cell) => cell || "-"),
    );
    return printLines(
      table([["TIME", "TENANT", "ACTOR", "ADDRESS", "ACTION", "TARGET", "OUTCOME", "CHANGE"], ...rows]),
    );
  });
}
