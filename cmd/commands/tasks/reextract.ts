import { existsSync } from "node:fs";
import { extname } from "node:path";
import { ReadingThreads } from "../../../engine/read/threads.ts";
import { DEFAULT_TENANT } from "../../../engine/ports/tenancy.ts";
import { Inspector } from "../../../service/reports/inspector.ts";
import { InputError } from "../../../spider/input-error.ts";
import { parseTask } from "../../../spider/task/parse.ts";
import { openDataFolder } from "../../../storage/data-folder.ts";
import { DEFAULT_DATA } from "../../../library/local/options.ts";
import { meansServer } from "../../client/client.ts";
import type { ServerFlags } from "../../client/rpc.ts";
import { Remote } from "../../client/remote.ts";
import { printJson, printLines } from "../../print/terminal.ts";
import { loadConfigured, usableConfig } from "../../arguments/configured.ts";
import { isModule, plainProgram } from "../../../library/program.ts";
import { exportItems, runNumber } from "./export.ts";
import { type RunFlags, run } from "../local/run.ts";
import { submissionOf, waitFor } from "./submit.ts";

export interface ReextractFlags extends ServerFlags, Omit<RunFlags, "data"> {
  data?: string;
  run?: string;
  wait?: boolean;
}

/** `task` is a file, or else the name of a saved task. */
export function reextract(task: string, flags: ReextractFlags): Promise<number> {
  const isFile = (existsSync(task) && extname(task) !== "") || /[/\\]|\.(toml|json)$/i.test(task) || isModule(task);
  return (meansServer(flags) ? onServer : here)(task, isFile, flags);
}

async function here(task: string, isFile: boolean, flags: ReextractFlags): Promise<number> {
  if (flags.key !== undefined || flags.tenant !== undefined)
    throw new InputError("--key and --tenant are for a server; name one with --server");
  const { data = DEFAULT_DATA } = flags;
  const reextraction = { runId: runNumber(flags.run), saved: !isFile };
  const load = isFile ? loadConfigured : (name: string, config?: string) => loadSaved(name, data, config);
  const threads = ReadingThreads.start();
  return run(task, { ...flags, data, reextraction }, threads, load).finally(() => threads.close());
}

async function loadSaved(name: string, data: string, configPath?: string): ReturnType<typeof loadConfigured> {
  const config = configPath === undefined ? null : await usableConfig(configPath, { tasks: false });
  const store = await openDataFolder(data, { create: false, vault: config?.vault });
  const { definition } = await new Inspector(store, DEFAULT_TENANT).task(name).finally(() => store.close());
  return { program: plainProgram(parseTask(definition), `task "${name}"`), config };
}

async function onServer(given: string, isFile: boolean, flags: ReextractFlags): Promise<number> {
  if (flags.fresh) throw new InputError("--fresh is for a data folder; on a server, cancel the unfinished run");
  const remote = new Remote(flags);
  const { name, task } = isFile ? await submissionOf(remote, given) : { name: given, task: undefined };
  const started = await remote.call("reextractTask", { name, task, run_id: runNumber(flags.run) });
  const lines = [`${name}: run ${started.run_id} re-extracts the archive of run ${started.archive_run_id}`];
  if (!flags.wait && flags.out === undefined) {
    await (flags.json ? printJson(started) : printLines(lines));
    return 0;
  }
  const code = await waitFor(remote, started, lines, flags);
  if (code === 0 && flags.out !== undefined) await exportItems(name, { ...flags, run: String(started.run_id) });
  return code;
}
