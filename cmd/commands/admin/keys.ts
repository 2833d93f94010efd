import { DEFAULT_TENANT } from "../../../engine/ports/tenancy.ts";
import type { CreateKeyResponse, Key, Revocation } from "../../../proto/messages.ts";
import { InputError } from "../../../spider/input-error.ts";
import { allPages, withClient } from "../../client/client.ts";
import { type ClientFlags, type Plain, ServerError } from "../../client/rpc.ts";
import { printJson, printLines, shellCommand, StatusLine, table } from "../../print/terminal.ts";
import { counted } from "../../../engine/log.ts";
import { createInterface } from "node:readline/promises";

export function add(tenant: string, flags: ClientFlags & { role: string; note?: string }): Promise<void> {
  // A new folder has only the default tenant, so another name is a mistake and must not create one.
  return withClient({ ...forTenant(tenant, flags), create: tenant === DEFAULT_TENANT }, async (client) => {
    return printToken(await client.call("createKey", { role: flags.role, note: flags.note }), flags);
  });
}

export function list(tenant: string | undefined, flags: ClientFlags): Promise<void> {
  return withClient(forTenant(tenant, flags), async (client) => {
    const keys = await allPages(
      (cursor) => client.call("listKeys", { cursor }),
      (page) => page.keys,
    );
    if (flags.json) return printJson({ keys });
    const rows = keys.map((key) => [
      key.id,
      key.role,
      key.created_at,
      makerOf(key),
      key.successor ? `${key.revoked_at} (now ${key.successor})` : key.revoked_at || "-",
      key.note,
    ]);
    return printLines(table([["KEY", "ROLE", "MADE", "BY", "REVOKED", "NOTE"], ...rows]));
  });
}

export function revoke(
  given: string,
  flags: ClientFlags & { cascade: boolean; dryRun?: boolean; yes?: boolean },
): Promise<void> {
  const asked = { id: idIn(given), no_cascade: !flags.cascade };
  return withClient(flags, async (client) => {
    const plan = await client.call("previewRevocation", asked);
    const lines = revocationLines(plan);
    if (flags.dryRun)
      return flags.json
        ? printJson(plan)
        : printLines(lines.length ? lines : [`Nothing else ends with key ${asked.id}`]);
    const status = new StatusLine();
    for (const line of lines) status.say(line);
    const confirmed = flags.yes || (lines.length > 0 && (await confirm(`Revoke key ${asked.id}?`)));
    const key = await client.call("revokeKey", {
      ...asked,
      force: flags.yes || (confirmed && plan.last_cluster_admin),
    });
    if (flags.json) return printJson(key);
    const { ended_keys: ended, stopped_schedules: stopped } = key;
    return printLines([
      `Key ${key.id} of ${key.tenant} is revoked${ended.length ? `, and ${counted(ended.length, "key")} with it` : ""}`,
      ...(key.successor ? [`It had been rotated. Its successor ${key.successor} is not affected`] : []),
      ...stopped.map(({ tenant, name }) => {
        const takeOver = shellCommand(["spinneret", "schedule", "start", name, "--tenant", tenant]);
        return `The schedule of ${name} is stopped. To take it over: ${takeOver}`;
      }),
    ]);
  });
}

export function rotate(given: string, flags: ClientFlags): Promise<void> {
  const id = idIn(given);
  return withClient(flags, async (client) =>
    printToken(await client.call("rotateKey", { id }), flags, `, in the place of ${id}`),
  );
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

/** A leaked token is usually pasted whole. Only its id may go into a URL and the audit log. */
function idIn(given: string): string {
  return /^\s*spk_([\da-f]+)_/.exec(given)?.[1] ?? given;
}

function printToken(made: Plain<CreateKeyResponse>, flags: ClientFlags, more = ""): Promise<void> {
  const { key, token } = made;
  if (!token) {
    const lost = `the key ${key?.id} was made, but the answer with its token was lost; rotate it to get another`;
    throw new ServerError(lost, { transient: false });
  }
  if (flags.json) return printJson(made);
  new StatusLine().say(`Key ${key?.id}: ${key?.role} of ${key?.tenant}${more}. It is not shown again.`);
  return printLines([token]);
}

function makerOf({ made_by, made_by_name }: Plain<Key>): string {
  return made_by_name ? `${made_by} (${made_by_name})` : made_by || "-";
}

/** Empty where only the key itself ends. */
function revocationLines({ keys, schedules, last_cluster_admin }: Plain<Revocation>): string[] {
  const section = (title: string, rows: string[][]): string[] =>
    rows.length ? [title, ...table(rows).map((row) => `  ${row}`)] : [];
  return [
    ...section(
      "These keys end with it:",
      keys.map((key) => [key.id, key.tenant, key.role, `made by ${makerOf(key)}`, key.note]),
    ),
    ...section(
      "These schedules stop until someone takes them over:",
      schedules.map(({ name, tenant, owner }) => [name, tenant, `saved by ${owner}`]),
    ),
    ...(last_cluster_admin
      ? [
          "Warning: this ends the last cluster_admin key. Without [auth] admin_key, a new one can only be made straight on the store.",
        ]
      : []),
  ];
}

/** Asks at a terminal, and throws unless the answer is yes. Returns false where there is nobody to ask. */
async function confirm(question: string): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} [y/N] `).catch(() => "");
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new InputError("nothing was changed");
  return true;
}
