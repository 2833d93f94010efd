// Shares the reading threads fairly among tenants and their tasks, and finds the slow ones. A reader is one task's
// pages, or its hooks. The caller passes in the time.

/** Thread time counts for less and less, by this time constant. */
const MEMORY_MS = 2000;
/** A reader is slow while its jobs take longer than this on average. */
const SLOW_MEAN_MS = 100;
/** One job this long puts a reader on probation. */
export const STALL_MS = 300;
const PROBATION = { growth: 4, mostJobs: 1024, forgivenAfterMs: 60_000 };
/** Another tenant that has lately used this much wants the cores. */
const WANTS_CORES_MS = 20;
/** A slow tenant then rests this many times as long as it worked. */
const REST_FACTOR = 4;

/** A time-out may be the machine's fault. A reader may repeat this many, and earns one back with so many other jobs. */
const SECOND_TRIES = { most: 3, jobsEach: 20 };

/** Thread time: what was used lately, and what the jobs now in threads are expected to take. */
class Usage {
  pendingMs = 0;
  #ms = 0;
  #at = 0;

  recentMs(now: number): number {
    return this.#ms * Math.exp((this.#at - now) / MEMORY_MS) + this.pendingMs;
  }

  add(ms: number, now: number): void {
    this.#ms = this.#ms * Math.exp((this.#at - now) / MEMORY_MS) + ms;
    this.#at = now;
  }
}

class Account {
  readonly all = new Usage();
  readonly quick = new Usage();
  readers = 0;
  restsUntil = 0;
}

/** One reader's queue, and its use of the threads. */
export class Share<Job> {
  readonly queue: Job[] = [];
  readonly usage = new Usage();
  readonly account: Account;
  /** False for a task that has the threads to itself. */
  readonly shared: boolean;
  meanMs = 1;
  /** How many quick jobs it must still do before it is trusted. */
  probation: number;
  #lastProbation = { jobs: 1, at: 0 };
  #creditJobs = SECOND_TRIES.most * SECOND_TRIES.jobsEach;

  constructor(account: Account, shared: boolean, scripted: boolean) {
    this.account = account;
    this.shared = shared;
    this.probation = Number(scripted);
  }

  get slow(): boolean {
    return this.shared && (this.probation > 0 || this.meanMs > SLOW_MEAN_MS);
  }

  /** Called for every job that ends. Returns whether it gets a second try. */
  triesAgain(timedOut: boolean, isSecondTry: boolean): boolean {
    const { most, jobsEach } = SECOND_TRIES;
    if (!timedOut) this.#creditJobs = Math.min(this.#creditJobs + 1, most * jobsEach);
    if (!timedOut || isSecondTry || this.#creditJobs < jobsEach) return false;
    this.#creditJobs -= jobsEach;
    return true;
  }

  /** Each stall soon after the last lengthens the probation, so occasional stalls don't pay. */
  judge(ms: number, now: number): void {
    if (ms < STALL_MS) {
      this.probation = Math.max(0, this.probation - 1);
      return;
    }
    const last = now - this.#lastProbation.at < PROBATION.forgivenAfterMs ? this.#lastProbation.jobs : 1;
    this.probation = Math.min(last * PROBATION.growth, PROBATION.mostJobs);
    this.#lastProbation = { jobs: this.probation, at: now };
  }
}

/** The waiting jobs of all readers. The tenant that has used least goes first, and then its reader that has. */
export class Shares<Job> {
  readonly #accounts = new Map<string | undefined, Account>();
  readonly #waiting = new Set<Share<Job>>();
  readonly #sideThreads: number;

  constructor(sideThreads: number) {
    this.#sideThreads = sideThreads;
  }

  open(tenant: string | undefined, scripted: boolean): Share<Job> {
    const account = this.#accounts.get(tenant) ?? new Account();
    this.#accounts.set(tenant, account);
    account.readers += 1;
    return new Share(account, tenant !== undefined, scripted);
  }

  close(tenant: string | undefined, { account }: Share<Job>): void {
    if (--account.readers === 0) this.#accounts.delete(tenant);
  }

  add(share: Share<Job>, job: Job, { first = false } = {}): void {
    if (first) share.queue.unshift(job);
    else share.queue.push(job);
    this.#waiting.add(share);
  }

  /** Whose turn it is, among the slow readers or among the others. */
  next(slow: boolean, now: number): Share<Job> | undefined {
    let best: Share<Job> | undefined;
    for (const share of this.#waiting) {
      if (share.queue.length === 0) this.#waiting.delete(share);
      else if (share.slow !== slow || (slow && share.account.restsUntil > now)) continue;
      else if (!best || goesBefore(share, best, now)) best = share;
    }
    return best;
  }

  /** Counts a job that goes into a thread, or with a negative time one that comes out. */
  expect({ usage, account }: Share<Job>, ms: number): void {
    usage.pendingMs += ms;
    account.all.pendingMs += ms;
  }

  /** Counts a finished job's time, and returns how long the tenant's slow readers must now rest. */
  charge(share: Share<Job>, ms: number, now: number): number {
    share.meanMs += (Math.min(ms, STALL_MS) - share.meanMs) / 8;
    if (!share.shared) return 0;
    const { usage, account } = share;
    share.judge(ms, now);
    for (const each of share.slow ? [usage, account.all] : [usage, account.all, account.quick]) each.add(ms, now);
    if (!share.slow) return 0;
    const wanted = (other: Account): boolean => other !== account && other.quick.recentMs(now) > WANTS_CORES_MS;
    if (![...this.#accounts.values()].some(wanted)) return 0;
    account.restsUntil = Math.max(account.restsUntil, now) + (ms * REST_FACTOR) / this.#sideThreads;
    return account.restsUntil - now;
  }
}

function goesBefore<Job>(a: Share<Job>, b: Share<Job>, now: number): boolean {
  const [mine, theirs] = a.account === b.account ? [a.usage, b.usage] : [a.account.all, b.account.all];
  return mine.recentMs(now) < theirs.recentMs(now);
}
