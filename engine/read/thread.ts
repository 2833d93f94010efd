// The code that runs in a reading thread. It answers its jobs one at a time, in the order in which they came.
import { parentPort, workerData } from "node:worker_threads";
import type { RuleFunction } from "../../spider/page/rule/rule-function.ts";
import { createReader } from "../../spider/page/reader.ts";
import { importProgram } from "../../spider/program.ts";
import type { Page, Reading } from "../../spider/reading.ts";
import type { HookCall } from "../../spider/script/hook-call.ts";
import type { Task } from "../../spider/task/task.ts";
import { GarbageMeter } from "../resources/garbage.ts";
import { cpuClock, ownThreadId } from "./cpu-clock.ts";
import { LinkSender } from "./link-channel.ts";
import { type Assignment, type Done, pack, type Reply, SIGNAL, type ThreadMessage, type Work } from "./messages.ts";
import { memoize } from "../../spider/memo.ts";
import { anyPattern } from "../../spider/pattern.ts";
import type { PatternVerdict } from "../../spider/request.ts";
import { trapsAllowed } from "../../spider/traps/url-shape.ts";
import { MAX_URL_LENGTH } from "../../spider/url.ts";

type Reader = (work: Work) => Promise<NonNullable<Done>>;

/** The longest that a reading waits for those after it, unless the next is slow. */
const GATHER_MS = 5;
/** A page's tree takes up to twenty times its size. */
const COLLECT_AFTER_BYTES = 6 * 1024 * 1024;

const garbage = new GarbageMeter(COLLECT_AFTER_BYTES);
const sender = new LinkSender();
const readers = new Map<number, Reader>();
const signals = workerData as Int32Array;
const reply = (message: Reply): void => parentPort?.postMessage(message);
const markScript = (): void => void Atomics.add(signals, SIGNAL.scripts, 1);
const clock = cpuClock(Atomics.store(signals, SIGNAL.threadId, ownThreadId()));

/** A reader is given either pages or calls of hooks. Only tasks with scripts load the sandbox. */
async function open({ task, module }: Assignment, first: Work): Promise<Reader> {
  const functions: Record<string, RuleFunction> = Object.create(null);
  if ("hook" in first || task.rules.some(({ script }) => script !== null)) {
    const { Sandbox } = await import("../../spider/script/sandbox.ts");
    const sandbox = new Sandbox(task.definition, markScript, () => clock().cpuMs);
    await sandbox.warm();
    if ("hook" in first) {
      const { runHook } = await import("../../spider/script/hooks.ts");
      return async (call) => ({ answer: await runHook(task, sandbox, call as HookCall) });
    }
    Object.assign(functions, await (await import("../../spider/script/rule-script.ts")).ruleScripts(task, sandbox));
  }
  if (module) Object.assign(functions, (await importProgram(module)).functions);
  const read = createReader(task, functions);
  const withVerdicts = linkMatcher(task);
  return async (page) => pack(withVerdicts(await read(page as Page)), sender);
}

async function runJobs(messages: ThreadMessage[]): Promise<void> {
  let finished: Done[] = [];
  let repliedAt = performance.now();
  for (const { readerId, assignment, work } of messages) {
    if (!work) {
      readers.delete(readerId);
      continue;
    }
    Atomics.add(signals, SIGNAL.begun, 1);
    if (assignment) readers.set(readerId, await open(assignment, work));
    const read = readers.get(readerId);
    if (!read) throw new Error(`reader ${readerId} is unknown`);
    const startedAt = performance.now();
    const done = Atomics.load(signals, SIGNAL.recalled) ? null : await read(work);
    const now = performance.now();
    if (done) done.ms = now - startedAt;
    finished.push(done);
    if (now - repliedAt < GATHER_MS) continue;
    reply(finished);
    [finished, repliedAt] = [[], now];
    if (!("hook" in work)) garbage.add(work.body.length);
  }
  if (finished.length) reply(finished);
}

/**
 * A pattern may take most of a second on one URL, and a page may have thousands. So links are matched against the
 * scope's patterns here, where that time is charged to the run and has a limit.
 */
function linkMatcher(task: Task): (reading: Reading) => Reading {
  const { allowPatterns, denyPatterns, allowTraps } = task.scope;
  if (allowTraps !== true && allowPatterns.length + denyPatterns.length + allowTraps.length === 0)
    return (reading) => reading;
  const allowsTraps = trapsAllowed(task);
  const [allows, denies] = [anyPattern(allowPatterns), anyPattern(denyPatterns)];
  const verdictOn = memoize((url): PatternVerdict => {
    if (denies(url)) return "denied";
    return allowPatterns.length === 0 || allows(url) ? "allowed" : "not_allowed";
  });
  return (reading) => {
    for (const link of "links" in reading ? reading.links : []) {
      if (link.url.length > MAX_URL_LENGTH) continue;
      link.verdict = verdictOn(link.url);
      if (link.isTrap && allowsTraps(link.url)) link.isTrap = undefined;
    }
    return reading;
  };
}

// An error ends the thread, and its owner fails the page that it was reading.
let last = Promise.resolve();
parentPort?.on("message", (messages: ThreadMessage[]) => {
  last = last.then(() => runJobs(messages));
});
reply("ready");
