import { InputError } from "../../../spider/input-error.ts";
import { readText } from "../../arguments/text-input.ts";
import { allPages, withClient } from "../../client/client.ts";
import type { ClientFlags } from "../../client/rpc.ts";
import { printJson, printLines, table } from "../../print/terminal.ts";

export async function set(name: string, flags: ClientFlags & { file?: string }): Promise<void> {
  const { file = "-" } = flags;
  if (file === "-" && process.stdin.isTTY)
    throw new InputError("a terminal would show the value; pipe it in, or name a file with --file");
  // Editors and `echo` end the last line.
  const value = (await readText(file)).replace(/\r?\n$/, "");
  await withClient(flags, (client) => client.call("setSecret", { name, value }));
  return flags.json ? printJson({ name }) : printLines([`Saved; tasks use it as \${secret:${name}}`]);
}

export function list(flags: ClientFlags): Promise<void> {
  return withClient(flags, async (client) => {
    const secrets = await allPages(
      (cursor) => client.call("listSecrets", { cursor }),
      (page) => page.secrets,
    );
    if (flags.json) return printJson({ secrets });
    return printLines(table([["SECRET", "SAVED"], ...secrets.map((secret) => [secret.name, secret.updated_at])]));
  });
}

export async function remove(name: string, flags: ClientFlags): Promise<void> {
  await withClient(flags, (client) => client.call("deleteSecret", { name }));
  return flags.json ? printJson({ name }) : printLines([`${name}: deleted`]);
}
