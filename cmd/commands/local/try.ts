import { localBlobs } from "../../../connectors/blobs/open.ts";
import { sourceFor } from "../../../engine/archive/read.ts";
import { DEFAULT_TENANT } from "../../../engine/ports/tenancy.ts";
import { type Trial, tryPage } from "../../../library/local/trial.ts";
import { InputError } from "../../../spider/input-error.ts";
import { secretUses } from "../../../spider/task/secrets.ts";
import { openDataFolder } from "../../../storage/data-folder.ts";
import { loadConfigured } from "../../arguments/configured.ts";
import type { ServerFlags } from "../../client/rpc.ts";
import { printJson, printLines, table } from "../../print/terminal.ts";
import { counted } from "../../../engine/log.ts";

export interface TryFlags extends ServerFlags {
  refetch?: boolean;
  data: string;
  rule?: string;
  url?: string;
  archive?: boolean;
  config?: string;
  json?: boolean;
}

/** A server gives only the first items and links, with the numbers of all. */
type Shown = Trial & { item_count?: number; link_count?: number; age_ms?: number };

/** Whatever has no scheme is the path of a saved page. */
function isFile(page: string): boolean {
  return !/^\s*([a-z][a-z\d+.-]+:\/\/|https?:)/i.test(page);
}

export async function tryCommand(file: string, page: string, flags: TryFlags): Promise<number> {
  if (!isFile(page) && flags.url !== undefined) throw new InputError("--url goes only with a file");
  const needsUrl = (["server", "archive"] as const).find((name) => flags[name] !== undefined);
  if (isFile(page) && needsUrl)
    throw new InputError(`"${page.slice(0, 200)}" is not a whole http(s) URL, which --${needsUrl} needs`);
  const trial = await (flags.server === undefined ? trialOf : previewOf)(file, page, flags);
  const { request, items, links, unmatched } = trial;
  const { item_count: itemCount = items.length, link_count: linkCount = links.length } = trial;
  const heading = (count: number, shown: number, noun: string): string =>
    counted(count, noun) + (shown < count ? `, of which the first ${shown}` : "");
  const ageSeconds = Math.round((trial.age_ms ?? 0) / 1000);
  const wasRead = request.state === "done" || request.state === "redirected";
  if (flags.json) await printJson(trial);
  else {
    const section = (title: string, lines: string[]): string[] => ["", title, ...lines.map((line) => `  ${line}`)];
    const linkRows = links.map((link) => [
      link.rule,
      `${link.method === "GET" ? "" : `${link.method} `}${link.url}`,
      link.refused && `refused: ${link.refused}`,
    ]);
    const originRows = trial.detected.map(({ path, origins }) => [path, origins.join(", ")]);
    await printLines([
      `${isFile(page) ? `${page} as ` : ""}${request.final_url || request.url}${request.http_status ? `, HTTP ${request.http_status}` : ""}, rule ${trial.rule}`,
      ...(ageSeconds > 1 ? [`This is the server's copy from ${ageSeconds} s ago; --refetch asks the site.`] : []),
      ...(wasRead ? [] : [`${request.state} (${request.reason})${request.detail && `: ${request.detail}`}`]),
      ...section(
        heading(itemCount, items.length, "item"),
        items.flatMap((item) => JSON.stringify(item, null, 2).split("\n")),
      ),
      ...section(heading(linkCount, links.length, "link"), table(linkRows)),
      ...(originRows.length ? section("Detected from", table(originRows)) : []),
      ...(unmatched.length
        ? section(
            "Found nothing",
            unmatched.map((path) => `rules.${trial.rule}.${path}`),
          )
        : []),
      ...(trial.warnings.length ? section("Warnings", trial.warnings) : []),
    ]);
  }
  return wasRead ? 0 : 1;
}

async function previewOf(file: string, url: string, flags: TryFlags): Promise<Shown> {
  const [{ Remote }, { portableText }] = await Promise.all([
    import("../../client/remote.ts"),
    import("../tasks/submit.ts"),
  ]);
  const remote = new Remote(flags);
  const task = await portableText(remote, file);
  const preview: unknown = await remote.call("previewTask", { task, url, rule: flags.rule, refetch: flags.refetch });
  return preview as Shown;
}

async function trialOf(file: string, page: string, flags: TryFlags): Promise<Shown> {
  const stray = (["key", "tenant", "refetch"] as const).find((name) => flags[name] !== undefined);
  if (stray) throw new InputError(`--${stray} goes only with --server`);
  const { program, config } = await loadConfigured(file, flags.config);
  const vault = secretUses(program.task.definition).length ? config?.vault : null;
  const store =
    vault || flags.archive ? await openDataFolder(flags.data, { create: false, vault: config?.vault }) : null;
  const blobs = localBlobs(flags.data, config?.blobs);
  try {
    const ref = { tenant: DEFAULT_TENANT, name: program.task.name };
    const secrets = vault && store ? { secrets: store.secrets, vault, tenant: DEFAULT_TENANT } : undefined;
    if (isFile(page)) {
      const { tryFile } = await import("../../../library/local/file-trial.ts");
      return await tryFile(program, page, { url: flags.url, rule: flags.rule, secrets });
    }
    const archive =
      flags.archive && store
        ? { runId: await sourceFor(store, ref, null), archives: store.archives, blobs }
        : undefined;
    return await tryPage(program, page, flags.rule, {
      chrome: config?.chrome,
      proxyPools: config?.guard.pools,
      secrets,
      archive,
    });
  } finally {
    await Promise.all([store?.close(), blobs.close()]);
  }
}
