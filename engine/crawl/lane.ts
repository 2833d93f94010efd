// Invariant: a lane has at most `permits` connections open, sends nothing before its booked time, and never sends two
// requests much closer than the host's interval, however late it is. On a shared host it sends only within a booked slot.
import type { HostGrant, LaneReport, LateRequest, Lease, Rebooking } from "../ports/frontier.ts";
import { HORIZON_MS, MAX_LATE_MS } from "../politeness/budget.ts";
import type { SendGate } from "../request/downloader.ts";

export interface LaneOwner {
  mayStart(lease: Lease): boolean;
  needsTab(lease: Lease): boolean;
  /** The request asks `gate` at the last moment before it leaves. The owner calls `finished` when its connection is free. */
  start(lease: Lease, lane: Lane, gate: SendGate): void;
  giveBack(lease: Lease): void;
  /** The lane's report has a late request. */
  claimSoon(): void;
}

/** When a started request is to be sent. */
interface Turn {
  /** By `performance.now()`. Null where no budget limits the host. */
  at: number | null;
  booking: Lease["booking"];
  /** The store has no other slot for it. */
  isRefused: boolean;
}

/** How often a late request looks for its new slot, and how long at most. */
const REBOOKING_MS = { poll: 10, most: 5000 };
/** Timers fire a little late; without this much catching up a high rate could not be reached. */
const CATCH_UP_MS = 5;
const MAX_LOOKAHEAD = 512;

/** The queue of leases that one process holds for one host. It starts each at its booked time. */
export class Lane {
  readonly #owner: LaneOwner;
  #waiting: { lease: Lease; startAt: number | null }[] = [];
  /** The started requests that wait for a new slot, by their ids. */
  readonly #late = new Map<number, { request: LateRequest; turn: Turn; since: number }>();
  /** The most permits that the store may still count as this lane's. */
  #held = 0;
  #shared = false;
  #permits = 0;
  #connections = 0;
  #intervalMs = 0;
  #nextStartAt = 0;
  #nextSendAt = 0;
  #unsettled = 0;
  #halts = 0;
  #recalls = 0;
  #timer: NodeJS.Timeout | null = null;
  /** A decaying count of finished requests: about as many as one horizon sees. */
  #pace = { count: 0, at: 0 };

  constructor(owner: LaneOwner) {
    this.#owner = owner;
  }

  take({ permits, intervalMs, shared, leases }: HostGrant): void {
    const now = performance.now();
    this.#held = Math.max(this.#held, permits);
    [this.#permits, this.#intervalMs] = [permits, intervalMs];
    this.#shared = shared;
    this.#unsettled += leases.length;
    for (const lease of leases)
      this.#waiting.push({ lease, startAt: lease.delayMs === null ? null : now + lease.delayMs });
    if (this.#halts > 0 || permits === 0) this.giveBack();
    this.pump();
  }

  finished(): void {
    const now = performance.now();
    this.#connections -= 1;
    this.#pace = { count: this.#recent(now) + 1, at: now };
    this.pump();
  }

  rebooked({ id, delayMs, booking }: Rebooking): void {
    const turn = this.#late.get(id)?.turn;
    this.#late.delete(id);
    if (turn)
      Object.assign(turn, delayMs === null ? { isRefused: true } : { at: performance.now() + delayMs, booking });
  }

  /** Stops the lane when the host pushes back, until that outcome is settled. */
  halt(): void {
    this.#halts += 1;
    this.giveBack();
  }

  settled(id: number, halting: boolean): void {
    // A slot that was booked for it now would go unused.
    this.#late.delete(id);
    this.#unsettled -= 1;
    if (halting) this.#halts -= 1;
  }

  giveBack(bookedBefore = Number.POSITIVE_INFINITY): void {
    this.#recalls += 1;
    const dropped = this.#waiting.filter(({ lease }) => lease.bookedAt < bookedBefore);
    this.#waiting = this.#waiting.filter(({ lease }) => lease.bookedAt >= bookedBefore);
    this.#clearTimer();
    for (const { lease } of dropped) this.#owner.giveBack(lease);
    this.pump();
  }

  /** Gives up the permits that the lane has no work for. Returns how many it keeps, or null if it keeps all. */
  trim(): number | null {
    if (this.#load >= this.#held) return null;
    this.#held = this.#load;
    this.#permits = Math.min(this.#permits, this.#load);
    return this.#held;
  }

  /**
   * The lane asks for about as many leases as it has lately finished, so a fast host gets large batches and a slow host
   * small ones. A `strict` lane asks for nothing until all its leases are settled.
   */
  report(strict: boolean): LaneReport {
    const ahead = Math.min(Math.floor(this.#recent(performance.now())), MAX_LOOKAHEAD);
    const spare = this.#halts > 0 ? -Number.MAX_SAFE_INTEGER : strict ? -this.#unsettled : ahead - this.#load;
    const report: LaneReport = { permits: this.#permits, connections: this.#connections, load: this.#load, spare };
    if (this.#late.size) report.late = [...this.#late.values()].map(({ request }) => request);
    return report;
  }

  /** Whether the lane can be dropped: it holds nothing, and its spacing no longer matters. */
  get isIdle(): boolean {
    const now = performance.now();
    const spacedUntil = Math.max(this.#nextStartAt, this.#nextSendAt);
    return this.#held === 0 && this.#unsettled === 0 && now >= spacedUntil && this.#recent(now) < 0.5;
  }

  get backlog(): number {
    return this.#waiting.length;
  }

  countWaiting(fits: (lease: Lease) => boolean): number {
    return this.#waiting.filter(({ lease }) => fits(lease)).length;
  }

  pump(): void {
    for (let next = this.#waiting[0]; next && !this.#timer; next = this.#waiting[0]) {
      if (this.#connections >= this.#permits || !this.#owner.mayStart(next.lease)) return;
      const { lease, startAt } = next;
      if (startAt !== null) {
        const now = performance.now();
        const at = Math.max(startAt, this.#nextStartAt - CATCH_UP_MS);
        if (Math.max(now, at) > startAt + (this.#shared ? MAX_LATE_MS.shared : MAX_LATE_MS.alone)) {
          this.#waiting.shift();
          this.#owner.giveBack(lease);
          continue;
        }
        // A tab takes a while to get to its request, so it starts ahead of its slot and waits at the gate.
        const startsEarly = this.#keepsToSlots && this.#owner.needsTab(lease);
        if (at > now && !startsEarly) return this.#pumpIn(at - now);
        this.#nextStartAt = Math.max(this.#nextStartAt, now, startAt) + this.#intervalMs;
      }
      this.#waiting.shift();
      this.#connections += 1;
      this.#owner.start(lease, this, this.#gateFor(lease, startAt));
    }
  }

  /** The gate refuses a request if the lane gave its leases back while it waited. */
  #gateFor(lease: Lease, startAt: number | null): SendGate {
    const turn: Turn = { at: startAt, booking: lease.booking, isRefused: false };
    const recalls = this.#recalls;
    let waited = false;
    return () => {
      const isRecalled = waited && recalls !== this.#recalls;
      const waitMs = turn.isRefused || isRecalled ? null : this.#waitMs(lease, turn);
      waited = waitMs !== 0;
      // Its start must not keep the next request from the slot that it frees. The gate still spaces what is sent.
      if (waitMs === null) this.#nextStartAt = 0;
      return waitMs;
    };
  }

  /** Connections and tabs take unequal times to get ready, so evenly spaced starts alone would not reach the site evenly. */
  #waitMs(lease: Lease, turn: Turn): number | null {
    if (turn.at === null) return 0;
    const now = performance.now();
    if (this.#keepsToSlots && now > turn.at + MAX_LATE_MS.shared) return this.#awaitNewSlot(lease, turn, now);
    const earlyMs = Math.max(turn.at, this.#nextSendAt - 2 * CATCH_UP_MS) - now;
    if (earlyMs > 0) return Math.ceil(earlyMs);
    this.#nextSendAt = Math.max(this.#nextSendAt, now) + this.#intervalMs;
    // The slot is spent, and must not be freed if the request comes to the gate again.
    turn.booking = undefined;
    return 0;
  }

  #awaitNewSlot({ id, host }: Lease, turn: Turn, now: number): number | null {
    const asked = this.#late.get(id);
    if (asked?.turn === turn) return now - asked.since < REBOOKING_MS.most ? REBOOKING_MS.poll : null;
    this.#late.set(id, { request: { id, host, booking: turn.booking }, turn, since: now });
    this.#owner.claimSoon();
    return REBOOKING_MS.poll;
  }

  /** Whether a request that left after its slot could meet another lane's. */
  get #keepsToSlots(): boolean {
    return this.#shared && this.#intervalMs > 0;
  }

  get #load(): number {
    return this.#waiting.length + this.#connections;
  }

  #recent(now: number): number {
    return this.#pace.count * Math.exp((this.#pace.at - now) / HORIZON_MS);
  }

  #pumpIn(ms: number): void {
    this.#timer = setTimeout(() => {
      this.#timer = null;
      this.pump();
    }, Math.ceil(ms));
  }

  #clearTimer(): void {
    if (this.#timer) clearTimeout(this.#timer);
    this.#timer = null;
  }
}
