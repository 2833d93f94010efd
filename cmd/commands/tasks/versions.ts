import type { Version } from "../../../proto/messages.ts";
import { InputError } from "../../../spider/input-error.ts";
import { allPages, withClient } from "../../client/client.ts";
import type { ClientFlags } from "../../client/rpc.ts";
import { savedLines } from "../../print/saved-lines.ts";
import { printJson, printLines, table } from "../../print/terminal.ts";

export function versions(name: string, given: string | undefined, flags: ClientFlags): Promise<void> {
  if (given === undefined) return listVersions("Task", name, flags);
  const version = versionOf(given);
  return withClient(flags, async (client) => {
    const found = await client.call("getTaskVersion", { name, version });
    return printJson(flags.json ? found : found.definition);
  });
}

export function rollback(name: string, given: string, flags: ClientFlags & { start?: boolean }): Promise<void> {
  const version = versionOf(given);
  return withClient(flags, async (client) => {
    const answer = await client.call("rollBackTask", { name, version, start: flags.start });
    return flags.json ? printJson(answer) : printLines(savedLines(answer));
  });
}

export function listVersions(kind: "Task" | "Script" | "Template", name: string, flags: ClientFlags): Promise<void> {
  return withClient(flags, async (client) => {
    const found = await allPages(
      (cursor) => client.call(`list${kind}Versions`, { name, cursor }),
      (page) => page.versions,
    );
    return printVersions(found, flags);
  });
}

export function printVersions(found: Version[], flags: ClientFlags): Promise<void> {
  if (flags.json) return printJson({ versions: found });
  const rows = found.map(({ name, version, created_at }) => [name, version, created_at]);
  return printLines(table([["NAME", "VERSION", "SAVED"], ...rows]));
}

function versionOf(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InputError(`"${text}" is not a version's number`);
  return Number(text);
}
