import { Crawl } from "../../engine/crawl.ts";
import { startHeartbeat } from "../../engine/heartbeat.ts";
import type { Log } from "../../engine/log.ts";
import { checkMail } from "../../engine/notify/smtp.ts";
import type { ReadingThreads } from "../../engine/read/threads.ts";
import { isFinished, type Run } from "../../engine/run.ts";
import { keepSecrets } from "../../engine/secrets/keeper.ts";
import { loadSecrets, type SecretSource } from "../../engine/secrets/values.ts";
import { seedRun } from "../../engine/seeding.ts";
import { DEFAULT_TENANT, localProcessName, type Store, type TaskRef } from "../../engine/store.ts";
import { type RunReport, reportRun } from "../../master/reports.ts";
import type { WarcFormat } from "../../spider/formats.ts";
import { InputError } from "../../spider/input-error.ts";
import { missingScripts } from "../../spider/script/sources.ts";
import { parseTask } from "../../spider/task/parse.ts";
import { POLITENESS_KEYS, PROCESS_KEYS, revise } from "../../spider/task/revise.ts";
import { seedLinks } from "../../spider/task/seeds.ts";
import type { Task } from "../../spider/task/task.ts";
import { localBlobs, lockInFolder, openDataFolder } from "../../storage/data-folder.ts";
import { checkChrome } from "../chrome.ts";
import type { Config } from "../config/config.ts";
import { checkRunnable, type Program, withOwnSinks } from "../program/program.ts";
import { awaitRetry, pruneLocally, warnOfSchedule } from "./duties.ts";
import { equip } from "./equip.ts";
import { checkLocalIntakes, feedLocally } from "./intake.ts";
import { notifyLocally } from "./notices.ts";
import type { Reextraction } from "./reextraction.ts";

export const DEFAULT_DATA = ".spinneret";
const CAPACITY = 1024;
const DRAIN_MS = 1500;

const localSinks = (): Promise<typeof import("./sinks.ts")> => import("./sinks.ts");

export interface LocalOptions {
  data: string;
  fresh: boolean;
  log: Log;
  /** The operator's settings, where a configuration is given. */
  config?: Pick<Config, "capMs" | "chrome" | "blobs" | "vault" | "smtp" | "guard" | "grants">;
  /** Threads that have been started already. */
  threads?: ReadingThreads;
  /** Reads an archive in place of the sites. */
  reextraction?: Reextraction;
  /** After the crawl, how long to go on trying sinks that take nothing. */
  sinkWaitMs?: number;
  /** Which retry of a failed run a new run would be. */
  retry?: number;
}

/** A run on the embedded store that this process has to itself. */
export interface LocalRun {
  store: Store;
  /** After `again`, that of the new run. */
  readonly runId: number;
  /** Works until the run ends or `stop` aborts. */
  crawl(stop: AbortSignal): Promise<void>;
  /** If the run has failed and its task allows a retry: waits out the pause, starts a new run, and answers true. */
  again(stop: AbortSignal): Promise<boolean>;
  report(): Promise<RunReport>;
  warc(format: WarcFormat): Promise<AsyncIterable<Uint8Array>>;
  close(): Promise<void>;
}

/** Resumes the task's unfinished run, or else starts one. Whatever is wrong with the task is found here. */
export async function openLocalRun(loaded: Program, options: LocalOptions): Promise<LocalRun> {
  const given = withOwnSinks(loaded);
  checkRunnable(given);
  if (!options.reextraction) checkChrome(given.task, options.config?.chrome, options.log);
  checkMail(given.task.definition, options.config?.smtp);
  if (given.task.definition.sinks) await (await localSinks()).checkLocalSinks(given, options);
  await checkLocalIntakes(given.task);
  const ref = { tenant: DEFAULT_TENANT, name: given.task.name };
  const lock = lockInFolder(options.data, localProcessName(ref));
  if (!lock) throw new InputError(`"${ref.name}" is already running on ${options.data}`);
  let opened: Store | undefined;
  const blobs = localBlobs(options.data, options.config?.blobs);
  const close = async (): Promise<void> => {
    await blobs.close();
    await opened?.close();
    lock.release();
  };
  try {
    const store = (opened = await openDataFolder(options.data, { create: true }));
    // With the lock in hand, any process of this name is dead.
    await store.processes.forget({ name: localProcessName(ref) });
    await loadSecrets(given.task.definition, secretsOf(store, options));
    if (!options.reextraction) warnOfSchedule(given.task, options.log);
    let { run, program } = await startOrResume(store, ref, given, options);
    const { vault = null, smtp = null } = options.config ?? {};
    const work = (stop: AbortSignal): Promise<void> => {
      const finishNotices = notifyLocally(store, run, program.task, { vault, smtp, log: options.log }, stop);
      return crawl(store, run, program, options, stop).finally(finishNotices);
    };
    // An earlier run may be undelivered although the task has no sink now.
    const hasSinks = (await store.deliveries.heads(ref)).length > 0;
    return {
      store,
      get runId() {
        return run.id;
      },
      async crawl(stop) {
        await (hasSinks ? (await localSinks()).withSinks(store, program, options, stop, () => work(stop)) : work(stop));
        await pruneLocally(store, ref, blobs, options.log, stop);
      },
      async again(stop) {
        const retry = await awaitRetry((await store.runs.get(run.id)) ?? run, given.task, options.log, stop);
        // Meanwhile `serve` may have started a run, or `retry` reopened this one.
        if (retry === null || (await store.runs.latest(ref))?.id !== run.id) return false;
        // The first crawl has closed its threads.
        options = { ...options, fresh: false, threads: undefined, retry };
        ({ run, program } = await startOrResume(store, ref, given, options));
        return true;
      },
      report: async () => reportRun(store, (await store.runs.get(run.id)) ?? run),
      warc: async (format) =>
        (await import("../../engine/archive/export.ts")).exportWarc(
          store,
          blobs,
          (await store.runs.get(run.id)) ?? run,
          format,
        ),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Reads every seed, so that a bad one is found before anything is fetched. Answers with their number. */
export async function countSeeds(task: Task): Promise<number> {
  let count = 0;
  for await (const seeds of seedLinks(task)) count += seeds.length;
  return count;
}

function secretsOf({ secrets }: Store, { config }: LocalOptions): SecretSource {
  return { secrets, vault: config?.vault ?? null, tenant: DEFAULT_TENANT };
}

async function startOrResume(
  store: Store,
  ref: TaskRef,
  program: Program,
  options: LocalOptions,
): Promise<{ run: Run; program: Program }> {
  const { definition } = program.task;
  const latest = await store.runs.latest(ref);
  const unfinished = latest && !isFinished(latest.status) ? latest : null;
  if (unfinished && !unfinished.local) {
    throw new InputError(
      `"${ref.name}" has an unfinished run that \`spinneret serve\` started on ${options.data}: finish or cancel it there`,
    );
  }
  if (options.reextraction) {
    const { startOrResumeReextraction } = await import("./reextraction.ts");
    return startOrResumeReextraction(store, ref, program, { ...options, ...options.reextraction });
  }
  if (unfinished?.archiveRunId && unfinished.status !== "CANCELLING" && !options.fresh) {
    throw new InputError(
      `"${ref.name}" has an unfinished re-extraction: finish it with \`spinneret reextract\`, or crawl anew with --fresh`,
    );
  }
  if (unfinished?.seeded && unfinished.status !== "CANCELLING" && !options.fresh) {
    const revised = revise(await store.runs.definition(unfinished.id), definition, [
      ...POLITENESS_KEYS,
      ...PROCESS_KEYS,
    ]);
    const resumed = {
      ...program,
      task: parseTask(revised.definition),
      origin: "the unfinished run (--fresh starts a new one)",
    };
    checkRunnable(resumed);
    if (revised.deferred.length) {
      const message =
        "The task has changed, but the resumed run keeps these settings as they were; --fresh starts again with the new ones";
      options.log.warn(message, { keys: revised.deferred.join(",") });
    }
    await store.tasks.save(ref, definition, { trusted: true });
    await store.runs.revise(unfinished.id, revised.definition);
    await store.deliveries.enrol(ref);
    await store.runs.change(unfinished.id, "resume");
    options.log.info("Resuming the run", {
      task: ref.name,
      run: unfinished.id,
      done: unfinished.counts.pagesDone,
      queued: unfinished.counts.pagesQueued,
    });
    return { run: unfinished, program: resumed };
  }
  await countSeeds(program.task);
  if (unfinished) await store.runs.change(unfinished.id, "abandon", "a new run took its place");
  await store.tasks.save(ref, definition, { trusted: true });
  const { run } = await store.runs.start(ref, { local: true, retry: options.retry });
  // The run has the saved scripts that the task only names.
  const task = missingScripts(definition).length ? parseTask(await store.runs.definition(run.id)) : program.task;
  return { run, program: { ...program, task } };
}

async function crawl(
  store: Store,
  run: Run,
  program: Program,
  options: LocalOptions,
  stop: AbortSignal,
): Promise<void> {
  const { data, log, config, threads } = options;
  const heartbeat = await startHeartbeat(
    store.processes,
    localProcessName({ tenant: run.tenant, name: run.task }),
    log,
  );
  const blobs = localBlobs(data, config?.blobs);
  let equipment: Awaited<ReturnType<typeof equip>> | undefined;
  try {
    const keeper = await keepSecrets(program.task, secretsOf(store, options));
    equipment = await equip({ ...program, task: keeper.task }, { chrome: config?.chrome, blobs, log, threads });
    if (!run.seeded) await seedRun(store, run, program.task, log, stop);
    await store.runs.change(run.id, "assign");
    const { processId } = heartbeat;
    const work = new Crawl(
      keeper.protect({
        ...equipment,
        store,
        runId: run.id,
        processId,
        log,
        capMs: config?.capMs,
        capacity: () => CAPACITY,
        drainMs: DRAIN_MS,
      }),
    );
    const local = { store, runId: run.id, task: program.task };
    await feedLocally(local, { vault: config?.vault ?? null, log }, stop, (signal) => work.run(signal));
  } finally {
    await equipment?.close();
    await blobs.close();
    await heartbeat.stop();
  }
}
