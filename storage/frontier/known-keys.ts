const GENERATION_SIZE = 100_000;

/** Keys that are surely in the ledger, with a depth that theirs does not exceed. Forgetting one only costs a look-up. */
export class KnownKeys {
  #young = new Map<string, number>();
  #old = new Map<string, number>();

  depthOf(key: string): number | undefined {
    const depth = this.#young.get(key);
    if (depth !== undefined) return depth;
    const old = this.#old.get(key);
    if (old !== undefined) this.set(key, old);
    return old;
  }

  set(key: string, depth: number): void {
    if (this.#young.size >= GENERATION_SIZE) [this.#old, this.#young] = [this.#young, new Map<string, number>()];
    this.#young.set(key, depth);
  }
}
