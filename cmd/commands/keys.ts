import { DEFAULT_TENANT } from "../../engine/store.ts";
import { InputError } from "../../spider/input-error.ts";
import { allPages, type ClientFlags, withClient } from "../client/client.ts";
import { ServerError } from "../client/server-error.ts";
import { printJson, printLines, StatusLine, table } from "../print/terminal.ts";

export function add(tenant: string, flags: ClientFlags & { role: string; note?: string }): Promise<void> {
  // A new folder has no other tenant, so its name would be a slip.
  return withClient({ ...forTenant(tenant, flags), create: tenant === DEFAULT_TENANT }, async (client) => {
    const made = await client.call("createKey", { role: flags.role, note: flags.note });
    if (!made.token) {
      const lost = `the key ${made.key?.id} was made, but the answer with its token was lost; revoke it, and make another`;
      throw new ServerError(lost, { transient: false });
    }
    if (flags.json) return printJson(made);
    new StatusLine().say(`Key ${made.key?.id}: ${flags.role} of ${tenant}. It is not shown again.`);
    return printLines([made.token]);
  });
}

export function list(tenant: string | undefined, flags: ClientFlags): Promise<void> {
  return withClient(forTenant(tenant, flags), async (client) => {
    const keys = await allPages(
      (cursor) => client.call("listKeys", { cursor }),
      (page) => page.keys,
    );
    if (flags.json) return printJson({ keys });
    const rows = keys.map((key) => [key.id, key.role, key.created_at, key.revoked_at || "-", key.note]);
    return printLines(table([["KEY", "ROLE", "MADE", "REVOKED", "NOTE"], ...rows]));
  });
}

export function revoke(given: string, flags: ClientFlags): Promise<void> {
  // Whoever has found a token in the open pastes it whole. Only its id may go into a URL and the audit log.
  const id = /^\s*spk_([\da-f]+)_/.exec(given)?.[1] ?? given;
  return withClient(flags, async (client) => {
    const key = await client.call("revokeKey", { id });
    return flags.json ? printJson(key) : printLines([`Key ${key.id} of ${key.tenant} is revoked`]);
  });
}

export function whoAmI(flags: ClientFlags): Promise<void> {
  return withClient(flags, async (client) => {
    const me = await client.call("whoAmI", {});
    return flags.json ? printJson(me) : printLines([`${me.actor}: ${me.role}, acting for ${me.tenant}`]);
  });
}

function forTenant(tenant: string | undefined, flags: ClientFlags): ClientFlags {
  if (tenant !== undefined && (flags.tenant ?? tenant) !== tenant)
    throw new InputError(`--tenant names "${flags.tenant}", and the command "${tenant}"; give one of them`);
  return { ...flags, tenant: tenant ?? flags.tenant };
}
