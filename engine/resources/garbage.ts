import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/** V8 keeps up with smaller pages by itself. */
const LARGE_BODY_BYTES = 3 * 1024 * 1024;

let collect: (() => void) | undefined;

/** Runs a full collection of the calling thread's heap. */
export function collectGarbage(): void {
  if (!collect) {
    setFlagsFromString("--expose-gc");
    collect = runInNewContext("gc") as () => void;
  }
  collect();
}

/** Collects garbage after large pages. Left alone, V8 lets hundreds of megabytes of it pile up. */
export class GarbageMeter {
  readonly #limitBytes: number;
  #bytes = 0;

  constructor(limitBytes: number) {
    this.#limitBytes = limitBytes;
  }

  /** Called when a body of this size is no longer needed. */
  add(bodyBytes: number): void {
    if (bodyBytes < LARGE_BODY_BYTES || (this.#bytes += bodyBytes) < this.#limitBytes) return;
    this.#bytes = 0;
    collectGarbage();
  }
}
