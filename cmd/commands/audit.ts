import type { AuditEntry } from "../../proto/messages.ts";
import { InputError } from "../../spider/input-error.ts";
import { type ClientFlags, withClient } from "../client/client.ts";
import { printJson, printLines, table } from "../print/terminal.ts";

export function audit(flags: ClientFlags & { all?: boolean; limit: string }): Promise<void> {
  const wanted = /^\d+$/.test(flags.limit) ? Number(flags.limit) : 0;
  if (wanted < 1 || wanted > 100_000) throw new InputError("--limit: must be a number from 1 to 100000");
  return withClient(flags, async (client) => {
    const entries: AuditEntry[] = [];
    let cursor = "";
    do {
      const page = await client.call("listAudit", { all: flags.all, cursor, limit: wanted - entries.length });
      entries.push(...page.entries);
      cursor = page.next_cursor;
    } while (cursor && entries.length < wanted);
    if (flags.json) return printJson({ entries });
    const rows = entries.map(({ at, tenant, actor, address, action, target, outcome }) =>
      [at, tenant, actor, address, action, target, outcome].map((cell) => cell || "-"),
    );
    return printLines(table([["TIME", "TENANT", "ACTOR", "ADDRESS", "ACTION", "TARGET", "OUTCOME"], ...rows]));
  });
}
