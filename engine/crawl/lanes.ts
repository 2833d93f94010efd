import type { Claim, ClaimRequest, HostGrant, Lease, SettleBatch } from "../ports/frontier.ts";
import { Lane, type LaneOwner } from "./lane.ts";

/** A crawl's lanes, one for each host on which it has requests or permits. */
export class Lanes {
  readonly #owner: LaneOwner;
  /** By host, in the order in which they are offered a free connection. */
  readonly #lanes = new Map<string, Lane>();

  constructor(owner: LaneOwner) {
    this.#owner = owner;
  }

  /** What a claim tells the store. */
  report(strict: boolean): ClaimRequest["lanes"] {
    return new Map([...this.#lanes].map(([host, lane]) => [host, lane.report(strict)]));
  }

  /** Tells the lanes which of their slots a claim has called off or moved. */
  follow({ calmed, rebooked = [] }: Claim): void {
    for (const { host, at } of calmed) this.#lanes.get(host)?.giveBack(at);
    for (const slot of rebooked) this.#lanes.get(slot.host)?.rebooked(slot);
  }

  take(grant: HostGrant): void {
    const lane = this.#lanes.get(grant.host) ?? new Lane(this.#owner);
    this.#lanes.set(grant.host, lane);
    lane.take(grant);
  }

  /** Drops the idle lanes. Returns how many permits each lane keeps, of those that give some up. */
  trim(): SettleBatch["keep"] {
    const keep = new Map<string, number>();
    for (const [host, lane] of this.#lanes) {
      const kept = lane.trim();
      if (kept !== null) keep.set(host, kept);
      else if (lane.isIdle) this.#lanes.delete(host);
    }
    return keep;
  }

  settled({ id, host }: Lease, halting: boolean): void {
    this.#lanes.get(host)?.settled(id, halting);
  }

  moveToEnd(host: string, lane: Lane): void {
    if (this.#lanes.delete(host)) this.#lanes.set(host, lane);
  }

  countWaiting(fits: (lease: Lease) => boolean): number {
    return [...this.#lanes.values()].reduce((sum, lane) => sum + lane.countWaiting(fits), 0);
  }

  /** Lets each lane in turn start what is due, until the crawl is full. */
  pump(isFull: () => boolean): void {
    for (const lane of this.#lanes.values()) {
      if (isFull()) return;
      lane.pump();
    }
  }

  giveBack(): void {
    for (const lane of this.#lanes.values()) lane.giveBack();
  }
}
