// The commands that start a run on a server, `submit` and `start`, and their --wait.
import { isFinished } from "../../../engine/ports/run.ts";
import { sleep } from "../../../engine/timers.ts";
import type { Document } from "../../../proto/messages.ts";
import type { RunReport } from "../../../service/reports/runs.ts";
import { checkPortable } from "../../../service/tasks/portable.ts";
import { InputError } from "../../../spider/input-error.ts";
import type { JsonObject } from "../../../spider/json.ts";
import { loadPart } from "../../../spider/task/load/load.ts";
import { within } from "../../../spider/task/problem.ts";
import type { ServerFlags } from "../../client/rpc.ts";
import { Remote } from "../../client/remote.ts";
import { withSeedsUploaded } from "../../client/seed-upload.ts";
import { jsonDocument, typedDocument } from "../../client/typed-document.ts";
import { showProgress, summaryLines } from "../../print/progress.ts";
import { savedLines } from "../../print/saved-lines.ts";
import { printJson, printLines, StatusLine } from "../../print/terminal.ts";
import { isModule, loadProgram } from "../../../library/program.ts";
import { INTERRUPTED, stopSignal } from "../../signals.ts";

export interface SubmitFlags extends ServerFlags {
  wait?: boolean;
  start: boolean;
}

const POLL_MS = 250;
/** How long --wait outlasts a master that is away. */
const OUTAGE_MS = 5 * 60_000;

export async function submit(file: string, flags: SubmitFlags): Promise<number> {
  const remote = new Remote(flags);
  const { task } = await submissionOf(remote, file);
  const answer = await remote.call("submitTask", { task, start: flags.start });
  if (!flags.wait || !answer.run) {
    await (flags.json ? printJson(answer) : printLines(savedLines(answer)));
    if (flags.wait && !flags.json)
      await printLines(["  no run is under way, so there is nothing to wait for; `spinneret start` starts one now"]);
    return 0;
  }
  return waitFor(remote, answer.run, savedLines(answer), flags);
}

/** Shows a run's progress until it ends, and returns the exit status. */
export async function waitFor(
  remote: Remote,
  first: RunReport,
  opening: string[],
  flags: ServerFlags,
): Promise<number> {
  const [line, stop] = [new StatusLine(), stopSignal()];
  if (!flags.json) line.say(...opening);
  const run = await follow(remote, first, flags.json ? null : line, stop);
  await (flags.json ? printJson(run) : printLines(summaryLines(run)));
  if (isFinished(run.status)) return run.status === "SUCCEEDED" ? 0 : 1;
  if (!flags.json) line.say("Stopped waiting. The run goes on; `spinneret cancel` ends it.");
  return INTERRUPTED;
}

/** Checks a task file, uploads its seeds, and returns what to submit. A module has no text that a server could keep. */
export async function submissionOf(remote: Remote, file: string): Promise<{ name: string; task: Document }> {
  const definition = await withSeedsUploaded(remote, await definitionOf(file));
  const name = definition.name as string;
  if (isModule(file)) return { name, task: jsonDocument(definition) };
  const { seeds_file: upload } = definition;
  return {
    name,
    task: await typedDocument(file, { ...(await loadPart(file)), ...(upload && { seeds_file: upload }) }),
  };
}

/** The task with all that it needs from this machine's files and environment. */
export async function definitionOf(file: string): Promise<JsonObject> {
  const part = isModule(file) ? {} : await loadPart(file);
  // Only the server can check a task that it has the rest of.
  if (part.extends) return part;
  const { task, plugins } = await loadProgram(file);
  within(file, () => checkPortable(task.definition));
  const [plugin] = (["fetcher", "onItem"] as const).filter((name) => plugins[name]);
  if (plugin) throw new InputError(`${file}: ${plugin} is code, and runs only with \`spinneret run\``);
  return task.definition;
}

/** Returns the run's latest report, when it ends or `stop` aborts. */
async function follow(
  remote: Remote,
  first: RunReport,
  line: StatusLine | null,
  stop: AbortSignal,
): Promise<RunReport> {
  let [run, away] = [first, false];
  const onRetry = ({ message }: Error): void => {
    if (!away) line?.say(`Still waiting, although: ${message}`);
    away = true;
  };
  const over = new AbortController();
  const shown = line && showProgress(async () => run, line, over.signal);
  try {
    for (; !isFinished(run.status) && !stop.aborted; away = false) {
      await sleep(POLL_MS, stop);
      const choice = { name: run.name, run_id: run.run_id };
      run = await remote.call("getStatus", choice, { patienceMs: OUTAGE_MS, signal: stop, onRetry });
    }
  } catch (error) {
    if (!stop.aborted) throw error;
  } finally {
    over.abort();
    await shown;
  }
  return run;
}

export interface StartFlags extends ServerFlags {
  wait?: boolean;
}

/** Where the task has an unfinished run, the server returns that run. */
export async function start(name: string, flags: StartFlags): Promise<number> {
  const remote = new Remote(flags);
  const run = await remote.call("startTask", { name });
  const opening = [`${run.name}: run ${run.run_id} of version ${run.version} is ${run.status}`];
  if (flags.wait) return waitFor(remote, run, opening, flags);
  await (flags.json ? printJson(run) : printLines(opening));
  return 0;
}

/** A task file as JSON that needs nothing of this machine. Its seed list is uploaded. */
export async function portableText(remote: Remote, file: string): Promise<string> {
  return JSON.stringify(await withSeedsUploaded(remote, await definitionOf(file)));
}
