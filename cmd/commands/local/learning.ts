// `learn` and `mend`, here or on a server. Both give the answer of their RPC, so one printer serves each.
import { dirname, extname, parse, resolve } from "node:path";
import { counted } from "../../../engine/log.ts";
import { LearningError } from "../../../engine/ports/errors.ts";
import { defaultSettings, learnHere, mendHere, textToMend } from "../../../library/local/learning.ts";
import { InputError } from "../../../spider/input-error.ts";
import { asTaskFile } from "../../../spider/learn/task-file.ts";
import { parseTaskText } from "../../../spider/task/load/syntax.ts";
import { loadConfigured } from "../../arguments/configured.ts";
import { readExamples } from "../../arguments/examples.ts";
import type { ServerFlags } from "../../client/rpc.ts";
import { checkTaskFile, writeTaskFile } from "../../output/task-file.ts";
import { type Learnt, learntLines, type Mended, mendedLines } from "../../print/learning-lines.ts";
import { printJson, printLines, shellCommand, StatusLine } from "../../print/terminal.ts";
import { INTERRUPTED, stopSignal } from "../../signals.ts";

/** gRPC's code, which the gateway's errors have too. */
const FAILED_PRECONDITION = 9;

interface LearningFlags extends ServerFlags {
  out?: string;
  config?: string;
  json?: boolean;
}

export interface LearnFlags extends LearningFlags {
  example?: string;
  field?: string[];
}

export interface MendFlags extends LearningFlags {
  data: string;
}

export async function learn(url: string, flags: LearnFlags): Promise<number> {
  const { out } = flags;
  if (out !== undefined) await checkTaskFile(out, [".toml"]);
  const input = { url, ...(await readExamples(flags.example, flags.field ?? [])) };
  const learnt = await (flags.server !== undefined
    ? callServer<Learnt>(flags, "learnTask", async () => input).then((got) => ({ ...got, text: asTaskFile(got.text) }))
    : here(flags, async (watch) => {
        const { program, config } = await loadConfigured(defaultSettings(), flags.config);
        const options = { ...watch, chrome: config?.chrome, proxyPools: config?.guard.pools };
        const { definition: _parsed, ...result } = await learnHere(input, program, options);
        return { ...result, item_count: result.items.length };
      }));
  if (!learnt) return INTERRUPTED;

  const written = out === undefined ? [] : await writeTaskFile(out, learnt.text);
  if (flags.json) await printJson(learnt);
  else if (out !== undefined) {
    const next = `To crawl the site: ${shellCommand(["spinneret", "run", out, "--out", "items.csv"])}`;
    await printLines([...learntLines(learnt), "", ...written, next]);
  } else {
    // Standard output is the task alone, so that it can be sent to a file.
    new StatusLine().say(...learntLines(learnt), "");
    await printLines([learnt.text.trimEnd()]);
  }
  if (flags.json) new StatusLine().say(...written);
  return 0;
}

export async function mend(file: string, flags: MendFlags): Promise<number> {
  const { out } = flags;
  const text = await textToMend(file);
  const isToml = extname(file).toLowerCase() === ".toml";
  if (out !== undefined) await checkTaskFile(out, isToml ? [".toml"] : [".json", ".jsonc"]);
  const mended = await (flags.server !== undefined
    ? callServer<Mended>(flags, "mendTask", async (upload) => ({ task: await upload(file), text }))
    : here(flags, async (watch) => {
        const { program, config } = await loadConfigured(file, flags.config);
        const options = { ...watch, data: flags.data, chrome: config?.chrome, proxyPools: config?.guard.pools };
        const { runId, ...result } = await mendHere(program, text, { ...options, vault: config?.vault });
        return { ...result, run_id: runId };
      }));
  if (!mended) return INTERRUPTED;

  const closing: string[] = [];
  if (out !== undefined && mended.status !== "unavailable")
    closing.push(...(await writeTaskFile(out, mended.text)), ...movingNotes(file, out, text, isToml));
  else if (mended.status === "mended")
    closing.push(`Nothing was written. To apply it, add ${shellCommand(["--out", file])}`);
  if (flags.json) {
    await printJson(mended);
    new StatusLine().say(...closing);
  } else await printLines([...mendedLines(file, text, mended), ...(closing.length ? ["", ...closing] : [])]);
  return exitCodeOf(mended);
}

/** A field that the site no longer shows is no failure: the task is as good as it can be. */
function exitCodeOf({ status, lost }: Mended): number {
  const lostOnlyFields = lost.length > 0 && lost.every(({ path }) => path.includes(".fields."));
  return status === "unavailable" || (status === "unmended" && !lostOnlyFields) ? 1 : 0;
}

/** What a task means differently under another file's name. */
function movingNotes(from: string, to: string, text: string, isToml: boolean): string[] {
  const own = parseTaskText(text, isToml ? "toml" : "json", from);
  const notes: string[] = [];
  if (own.name === undefined && parse(from).name !== parse(to).name)
    notes.push(
      `The task has no name but its file's, so only as ${parse(from).base} does it go on from its earlier runs.`,
    );
  const paths = ["extends", "seeds_file", "tls"].filter((key) => own[key] !== undefined);
  if (paths.length && dirname(resolve(from)) !== dirname(resolve(to)))
    notes.push(`The paths in ${paths.join(" and ")} are read from the task's folder, which is now another.`);
  return notes;
}

/** Returns null if the user has interrupted it. */
async function here<Result>(
  flags: ServerFlags,
  work: (watch: { signal: AbortSignal; onPage: () => void }) => Promise<Result>,
): Promise<Result | null> {
  const stray = (["key", "tenant"] as const).find((name) => flags[name] !== undefined);
  if (stray) throw new InputError(`--${stray} goes only with --server`);
  const [signal, line] = [stopSignal(), new StatusLine()];
  let pages = 0;
  try {
    return await work({ signal, onPage: () => line.show(`Looking at the site: ${counted(++pages, "page")}`) });
  } catch (error) {
    if (signal.aborted) return null;
    throw error;
  } finally {
    line.clear();
  }
}

/** `upload` gives a task file as a server can read it. */
async function callServer<Result>(
  flags: ServerFlags,
  name: "learnTask" | "mendTask",
  requestOf: (upload: (file: string) => Promise<string>) => Promise<object>,
): Promise<Result> {
  const [{ Remote }, { portableText }] = await Promise.all([
    import("../../client/remote.ts"),
    import("../tasks/submit.ts"),
  ]);
  const remote = new Remote(flags);
  const request = await requestOf((file) => portableText(remote, file));
  try {
    return (await remote.call(name, request as never)) as Result;
  } catch (error) {
    const isLack = error instanceof InputError && (error.cause as { code?: number })?.code === FAILED_PRECONDITION;
    throw isLack ? new LearningError(error.message) : error;
  }
}
