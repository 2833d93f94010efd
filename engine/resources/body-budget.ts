// Invariant: a body counts from its first byte until its page has been read. While any body waits for memory, at least
// one other is being downloaded or read, so there is no deadlock.
//
// Bodies grow freely while they hold little together. Beyond that, a large one needs a pass, which lets it finish.
// Passes go out in order, as memory allows. A slow download counts only for what it is likely to receive, so it does
// not keep a pass from the others.

const MB = 1024 * 1024;
/** A body never waits for this much, so small pages do not queue behind large ones. */
export const SMALL_BODY_BYTES = 128 * 1024;
/** While all bodies together hold less, none needs a pass. */
const UNCHECKED_BYTES = 24 * MB;
/** For the bodies that wait to be read, and those about to join them. More would not keep the threads any busier. */
const BACKLOG_BYTES = 32 * MB;
/** For all bodies, with those that slow hosts are still sending. */
const CEILING_BYTES = 128 * MB;
/** Each download that waits keeps a connection open, with its buffers full. */
const MAX_WAITING = 256;
/** How often the speed of downloads is measured, while any body waits. */
const MEASURE_MS = 250;
/** A download is expected to keep its speed for this long. */
const FORECAST_MS = 5000;

/** The memory of one response's body. */
export interface BodyReservation {
  /**
   * The body now takes `sizeBytes`, and will take `mostBytes` at the most. Returns a promise if the caller must wait
   * before it takes in any more.
   */
  resize(sizeBytes: number, mostBytes: number): Promise<void> | null;
  /** The exchange is over, and has left this many bytes to be read. */
  complete(sizeBytes: number): void;
  release(): void;
}

interface Body {
  sizeBytes: number;
  mostBytes: number;
  state: "arriving" | "unread" | "released";
}

interface Pass {
  /** Its size at the last measurement. */
  lastBytes: number;
  lastAt: number;
  /** In bytes a millisecond. Null until it has been measured. */
  speed: number | null;
}

interface Waiter {
  sizeBytes: number;
  promise: Promise<void>;
  resolve: () => void;
}

/** Limits the memory that one crawl's response bodies take. */
export class BodyBudget {
  #heldBytes = 0;
  #unreadBytes = 0;
  /** Both maps have the oldest first. */
  readonly #passes = new Map<Body, Pass>();
  readonly #waiting = new Map<Body, Waiter>();
  #willMeasure = false;

  /** The bytes of whole bodies that wait to be read. */
  get unreadBytes(): number {
    return this.#unreadBytes;
  }

  /** Whether new requests should wait. Otherwise a stream of small pages could keep the large ones waiting for good. */
  get isCongested(): boolean {
    return this.#waiting.size >= (this.#unreadBytes < BACKLOG_BYTES ? MAX_WAITING : 1);
  }

  reserve(): BodyReservation {
    const body: Body = { sizeBytes: 0, mostBytes: 0, state: "arriving" };
    return {
      resize: (sizeBytes, mostBytes) => this.#resize(body, sizeBytes, mostBytes),
      complete: (sizeBytes) => this.#move(body, "unread", sizeBytes),
      release: () => this.#move(body, "released", 0),
    };
  }

  #resize(body: Body, sizeBytes: number, mostBytes: number): Promise<void> | null {
    if (body.state !== "arriving") return null;
    // A body with no length may have a limit far beyond the ceiling, and must still get its turn.
    body.mostBytes = Math.min(mostBytes, sizeBytes + BACKLOG_BYTES);
    const waiter = this.#waiting.get(body);
    if (waiter) {
      waiter.sizeBytes = sizeBytes;
      return waiter.promise;
    }
    if (this.#mayGrow(body, sizeBytes)) {
      this.#setSize(body, sizeBytes);
      return null;
    }
    let resolve!: () => void;
    const promise = new Promise<void>((done) => (resolve = done));
    this.#waiting.set(body, { sizeBytes, promise, resolve });
    this.#admit();
    return this.#waiting.has(body) ? promise : null;
  }

  #mayGrow(body: Body, sizeBytes: number): boolean {
    if (sizeBytes <= Math.max(SMALL_BODY_BYTES, body.sizeBytes)) return true;
    const heldBytes = this.#heldBytes - body.sizeBytes + sizeBytes;
    if (!this.#passes.has(body)) return heldBytes <= UNCHECKED_BYTES;
    // Slow downloads may speed up together. At the ceiling only the oldest goes on.
    return (
      heldBytes <= CEILING_BYTES || (this.#unreadBytes < BACKLOG_BYTES && this.#passes.keys().next().value === body)
    );
  }

  #move(body: Body, state: Body["state"], sizeBytes: number): void {
    if (body.state === "unread") this.#unreadBytes -= body.sizeBytes;
    if (state === "unread") this.#unreadBytes += sizeBytes;
    body.state = state;
    this.#setSize(body, sizeBytes);
    this.#passes.delete(body);
    if (this.#waiting.size === 0) return;
    this.#waiting.get(body)?.resolve();
    this.#waiting.delete(body);
    this.#admit();
  }

  #setSize(body: Body, sizeBytes: number): void {
    this.#heldBytes += sizeBytes - body.sizeBytes;
    body.sizeBytes = sizeBytes;
  }

  #admit(): void {
    let mayIssue = true;
    for (const [body, { sizeBytes, resolve }] of this.#waiting) {
      if (mayIssue && !this.#passes.has(body)) {
        mayIssue = this.#hasRoomFor(body);
        if (mayIssue) this.#passes.set(body, { lastBytes: sizeBytes, lastAt: performance.now(), speed: null });
      }
      if (!this.#mayGrow(body, sizeBytes)) continue;
      this.#setSize(body, sizeBytes);
      this.#waiting.delete(body);
      resolve();
    }
    if (this.#waiting.size === 0 || this.#willMeasure) return;
    this.#willMeasure = true;
    setTimeout(() => this.#measure(), MEASURE_MS).unref();
  }

  #hasRoomFor({ sizeBytes, mostBytes }: Body): boolean {
    if (this.#passes.size === 0) return this.#unreadBytes < BACKLOG_BYTES;
    let backlogBytes = this.#unreadBytes;
    let forecastBytes = this.#heldBytes + mostBytes - sizeBytes;
    for (const [body, { speed }] of this.#passes) {
      const restBytes = Math.max(0, body.mostBytes - body.sizeBytes);
      if (speed === null) backlogBytes += body.mostBytes;
      forecastBytes += speed === null ? restBytes : Math.min(restBytes, speed * FORECAST_MS);
    }
    return backlogBytes < BACKLOG_BYTES && forecastBytes <= CEILING_BYTES;
  }

  #measure(): void {
    this.#willMeasure = false;
    const now = performance.now();
    for (const [body, pass] of this.#passes) {
      // One that is held back shows nothing of its host's speed.
      if (this.#waiting.has(body) || now - pass.lastAt < MEASURE_MS / 2) continue;
      pass.speed = Math.max(0, body.sizeBytes - pass.lastBytes) / (now - pass.lastAt);
      [pass.lastBytes, pass.lastAt] = [body.sizeBytes, now];
    }
    this.#admit();
  }
}
