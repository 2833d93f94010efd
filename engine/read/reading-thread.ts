// Invariant: the thread works on its jobs in order and counts those it has begun, so the last of them is the one to
// blame when it overruns or dies.
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import type { Reading } from "../../spider/reading.ts";
import type { HookAnswer } from "../../spider/script/hook-call.ts";
import { SCRIPT_TIME_MS } from "../../spider/script/limits.ts";
import { isOutOfDescriptors } from "../resources/shortage.ts";
import { cpuClock, type CpuSample, useMeter } from "./cpu-clock.ts";
import { LinkReceiver } from "./link-channel.ts";
import { type Assignment, type Reply, SIGNAL, type ThreadMessage, unpack, type Work } from "./messages.ts";
import { failedReading, ReaderError } from "./page-reader.ts";
import { type Share, STALL_MS } from "./shares.ts";

export interface Job {
  readerId: number;
  assignment: Assignment;
  share: Share<Job>;
  work: Work;
  /** Set when it is given to a thread. */
  expectedMs: number;
  isSecondTry?: true;
  signal: AbortSignal;
  done: (result: Reading | HookAnswer) => void;
  fail: (error: ReaderError) => void;
}

export interface ThreadOwner {
  /** How long a job may work, or wait for anything but a core. */
  timeoutMs: number;
  onDone(job: Job, result: Reading | HookAnswer | ReaderError, ms: number): void;
  /** These jobs are to be done by another thread. */
  onUndone(jobs: Job[]): void;
  /** The thread has started, stalled, ended or finished some jobs. */
  onChange(thread: ReadingThread): void;
}

const HEAP_MB = 1024;
/** Deadlines are counted in ticks, so that time in which the whole process was frozen counts as one. */
const TICK_MS = 100;
/** A script that has not stopped by now is in a builtin or a selector, which cannot be interrupted. */
const SCRIPT_KILL_MS = SCRIPT_TIME_MS + 300;
/** However busy the machine is, a job ends after this many times its limit by the clock. */
const MAX_SLOWDOWN = 60;
/** How long to wait before another thread is started, when the machine had no room for the last. */
const SHORTAGE_PAUSE_MS = 250;

export class ReadingThread {
  ready = false;
  ended = false;
  /** One job has run so long that the thread's other jobs were taken back. It gets no more until that one ends. */
  stalled = false;
  /** How long its jobs are expected to take. */
  aheadMs = 0;
  /** The size of its jobs' pages. */
  aheadBytes = 0;
  /** The share of the time since the last call that it was at work. */
  readonly use: () => number;
  readonly #owner: ThreadOwner;
  readonly #worker: Worker;
  readonly #clock: NodeJS.Timeout;
  readonly #links = new LinkReceiver();
  readonly #readers = new Set<number>();
  /** Null stands for a job that has been taken back. */
  #jobs: (Job | null)[] = [];
  readonly #signals = new Int32Array(new SharedArrayBuffer(4 * Object.keys(SIGNAL).length));
  #answered = 0;
  readonly #outbox: ThreadMessage[] = [];
  /** `jobMs` is by the clock. `chargedMs` and `scriptMs` leave out the time that the thread waited for a core. */
  readonly #watch = { begun: 0, jobMs: 0, chargedMs: 0, blockedMs: 0, scripts: 0, scriptMs: 0 };
  #cpuClock: (() => CpuSample) | null = null;
  #lastSample = { cpuMs: 0, idleMs: 0 };

  constructor(owner: ThreadOwner) {
    this.#owner = owner;
    this.#worker = new Worker(createRequire(import.meta.url).resolve("#read-thread"), {
      // Such flags as --input-type are meant for the program that uses the library, and stop a thread from starting.
      execArgv: process.execArgv.filter((flag) =>
        /^--(import=|require=|experimental-|no-warnings|cpu-prof)/.test(flag),
      ),
      workerData: this.#signals,
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MB, maxYoungGenerationSizeMb: 48 },
    })
      .on("message", (reply: Reply) => this.#receive(reply))
      .on("error", (error: NodeJS.ErrnoException) => {
        if (!this.ended && isStartShortage(error, this.ready)) return this.#giveUpJobs();
        const tooLarge = error.code === "ERR_WORKER_OUT_OF_MEMORY";
        this.#fail(
          tooLarge
            ? failedReading("too_large", `needs more than ${HEAP_MB} MB to read`)
            : failedReading("read_error", error.message),
        );
      })
      .on("exit", (code) => this.#fail(failedReading("read_error", `its thread exited with status ${code}`)));
    this.use = useMeter(this.#worker.performance);
    this.#clock = setInterval(() => this.#tick(), TICK_MS);
  }

  get load(): number {
    return this.#jobs.length;
  }

  give(job: Job): void {
    const { readerId, assignment, work } = job;
    this.#jobs.push(job);
    this.aheadMs += job.expectedMs;
    this.aheadBytes += pageBytes(work);
    this.#send(this.#readers.has(readerId) ? { readerId, work } : { readerId, assignment, work });
    this.#readers.add(readerId);
  }

  forget(readerId: number): void {
    if (this.#readers.delete(readerId)) this.#send({ readerId });
  }

  async close(): Promise<void> {
    this.ended = true;
    clearInterval(this.#clock);
    await this.#worker.terminate();
  }

  #send(message: ThreadMessage): void {
    if (this.#outbox.push(message) === 1) setImmediate(() => this.#worker.postMessage(this.#outbox.splice(0)));
  }

  #receive(reply: Reply): void {
    if (this.ended) return;
    if (reply === "ready") {
      this.ready = true;
      this.#cpuClock = cpuClock(Atomics.load(this.#signals, SIGNAL.threadId));
    } else {
      this.#answered = (this.#answered + reply.length) | 0;
      for (const done of reply) {
        // Even if its job was taken back, since later readings may refer to its links.
        const result = done && ("answer" in done ? done.answer : unpack(done, this.#links));
        const job = this.#jobs.shift();
        if (!job) continue;
        this.aheadMs -= job.expectedMs;
        this.aheadBytes -= pageBytes(job.work);
        if (result) this.#owner.onDone(job, result, done.ms ?? 0);
        else this.#owner.onUndone([job]);
      }
    }
    if (this.#jobs.length === 0) {
      [this.stalled, this.aheadMs, this.aheadBytes] = [false, 0, 0];
      Atomics.store(this.#signals, SIGNAL.recalled, 0);
    }
    this.#watch.jobMs = this.#watch.chargedMs = this.#watch.blockedMs = 0;
    this.#owner.onChange(this);
  }

  #tick(): void {
    if (!this.#cpuClock || this.#jobs.length === 0) return;
    const watch = this.#watch;
    const [begun, scripts] = [Atomics.load(this.#signals, SIGNAL.begun), Atomics.load(this.#signals, SIGNAL.scripts)];
    const { cpuMs, asleep } = this.#cpuClock();
    const idleMs = this.#worker.performance.eventLoopUtilization().idle;
    const [workedMs, awaitedMs] = [cpuMs - this.#lastSample.cpuMs, idleMs - this.#lastSample.idleMs];
    this.#lastSample = { cpuMs, idleMs };
    if (begun === watch.begun) {
      watch.jobMs += TICK_MS;
      watch.chargedMs += Math.min(workedMs + awaitedMs, TICK_MS);
      // As in a rule's function that makes a synchronous call which never returns.
      watch.blockedMs = asleep && workedMs === 0 ? watch.blockedMs + TICK_MS : 0;
    } else watch.jobMs = watch.chargedMs = watch.blockedMs = 0;
    watch.scriptMs = scripts === watch.scripts && scripts & 1 ? watch.scriptMs + Math.min(workedMs, TICK_MS) : 0;
    [watch.begun, watch.scripts] = [begun, scripts];
    if (watch.scriptMs >= SCRIPT_KILL_MS) {
      const detail = `a script ran for over ${SCRIPT_TIME_MS / 1000} s, in one builtin, pattern or selector`;
      this.#fail(failedReading("script_timeout", detail));
    } else if (Math.max(watch.chargedMs, watch.blockedMs, watch.jobMs / MAX_SLOWDOWN) > this.#owner.timeoutMs)
      this.#fail(failedReading("read_timeout", `not read within ${this.#owner.timeoutMs / 1000} s`));
    else if (watch.jobMs >= STALL_MS && !this.stalled) this.#stall();
  }

  get #current(): number {
    return Math.max(0, (Atomics.load(this.#signals, SIGNAL.begun) - this.#answered - 1) | 0);
  }

  #stall(): void {
    const culprit = this.#jobs[this.#current];
    if (!culprit?.share.shared) return;
    this.stalled = true;
    culprit.share.probation ||= 1;
    Atomics.store(this.#signals, SIGNAL.recalled, 1);
    const others = this.#jobs.filter((job): job is Job => job !== null && job !== culprit);
    this.#jobs = this.#jobs.map((job) => (job === culprit ? job : null));
    this.#owner.onUndone(others);
    this.#owner.onChange(this);
  }

  /** No job is to blame, so all go to the next thread. */
  #giveUpJobs(): void {
    void this.close();
    setTimeout(() => {
      this.#owner.onUndone(this.#jobs.splice(0).filter((job) => job !== null));
      this.#owner.onChange(this);
    }, SHORTAGE_PAUSE_MS);
  }

  #fail(reading: Reading): void {
    if (this.ended) return;
    const culprit = this.#jobs[this.#current];
    const jobs = this.#jobs.splice(0).filter((job) => job !== null);
    void this.close();
    if (this.ready) {
      if (culprit) this.#owner.onDone(culprit, reading, Math.max(this.#watch.jobMs, STALL_MS));
      this.#owner.onUndone(jobs.filter((job) => job !== culprit));
    } else {
      const cause = "detail" in reading ? reading.detail : "";
      for (const job of jobs)
        this.#owner.onDone(job, new ReaderError(`cannot start a thread to read pages: ${cause}`), 0);
    }
    this.#owner.onChange(this);
  }
}

function pageBytes(work: Work): number {
  return "hook" in work ? 0 : work.body.length;
}

/** Whether the machine had no descriptor to start the thread with, or to load its code. */
function isStartShortage(error: NodeJS.ErrnoException, ready: boolean): boolean {
  const { code = "", message } = error;
  if (/EMFILE|ENFILE/.test(code === "ERR_WORKER_INIT_FAILED" ? message : code)) return true;
  // A module that cannot be opened may be reported as missing.
  return (!ready || code.endsWith("MODULE_NOT_FOUND")) && isOutOfDescriptors();
}
