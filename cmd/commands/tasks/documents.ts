// The commands for scripts and templates.
import type { Document } from "../../../proto/messages.ts";
import { loadPart } from "../../../spider/task/load/load.ts";
import { readText } from "../../arguments/text-input.ts";
import { allPages, withClient } from "../../client/client.ts";
import type { Client, ClientFlags } from "../../client/rpc.ts";
import { withSeedsUploaded } from "../../client/seed-upload.ts";
import { typedDocument } from "../../client/typed-document.ts";
import { printJson, printLines, writeOut } from "../../print/terminal.ts";
import { printVersions } from "./versions.ts";

type Kind = "Script" | "Template";

export function save(kind: Kind, name: string, file: string, flags: ClientFlags): Promise<void> {
  return withClient(flags, async (client) => {
    const saved = await client.call(`save${kind}`, { name, document: await documentOf(kind, file, client) });
    const updated = saved.updated_tasks.map((task) => `  ${task}: has a new version, since it extends the template`);
    return flags.json ? printJson(saved) : printLines([`${name}: saved as version ${saved.version}`, ...updated]);
  });
}

/** A template gets what it needs from this machine's files and environment, as a submitted task does. */
async function documentOf(kind: Kind, file: string, caller: Client): Promise<Document> {
  if (kind === "Script") return { content_type: "text/javascript", text: await readText(file) };
  const { name: _name, ...settings } = await loadPart(file);
  return typedDocument(file, await withSeedsUploaded(caller, settings));
}

export function get(kind: Kind, name: string, flags: ClientFlags): Promise<void> {
  return withClient(flags, async (client) => {
    const found = await client.call(`get${kind}`, { name });
    if (flags.json) return printJson(found);
    if ("definition" in found) return printJson(found.definition);
    // A file gets the script exactly as it was saved, and a terminal gets no control characters.
    return process.stdout.isTTY ? printLines(found.text.replaceAll("\t", "  ").split(/\r?\n/)) : writeOut(found.text);
  });
}

export function list(kind: Kind, flags: ClientFlags): Promise<void> {
  return withClient(flags, async (client) =>
    printVersions(
      await allPages(
        (cursor) => client.call(`list${kind}s`, { cursor }),
        (page) => page.versions,
      ),
      flags,
    ),
  );
}

export async function remove(kind: Kind, name: string, flags: ClientFlags): Promise<void> {
  await withClient(flags, (client) => client.call(`delete${kind}`, { name }));
  return flags.json ? printJson({ name }) : printLines([`${name}: deleted`]);
}
