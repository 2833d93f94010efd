// Invariant: a key that is found was put there whole. Forgetting one only costs a look-up in the ledger.
import type { Link } from "../../../spider/request.ts";

/** An entry is a key's four words, then its depth plus one; 0 there marks a free place. */
const ENTRY_WORDS = 5;
const WAYS = 4;
const BUCKET_WORDS = WAYS * ENTRY_WORDS;
const FIRST_BUCKETS = 2 ** 4;
/** 10 MiB, for half a million keys. */
const MAX_BUCKETS = 2 ** 17;

/**
 * Keys that are surely in the ledger, with a depth that theirs does not exceed. They lie in one typed array, where
 * they cost the garbage collector nothing. A full bucket forgets the key that it has used least lately.
 */
export class KnownKeys {
  readonly #maxBuckets: number;
  #table = new Int32Array(FIRST_BUCKETS * BUCKET_WORDS);
  #added = 0;
  readonly #entry = new Int32Array(ENTRY_WORDS);

  constructor(maxBuckets = MAX_BUCKETS) {
    this.#maxBuckets = maxBuckets;
  }

  depthOf(key: string): number | undefined {
    this.#load(key);
    const at = this.#find();
    if (at < 0) return undefined;
    const depth = this.#table[at + 4]! - 1;
    if (at % BUCKET_WORDS > 0) this.#putFirst(at, depth);
    return depth;
  }

  set(key: string, depth: number): void {
    if (this.#added > this.#buckets && this.#buckets < this.#maxBuckets) this.#grow();
    this.#load(key);
    const at = this.#find();
    if (at < 0) this.#added += 1;
    this.#putFirst(at, depth);
  }

  get #buckets(): number {
    return this.#table.length / BUCKET_WORDS;
  }

  get #bucketStart(): number {
    return (this.#entry[3]! & (this.#buckets - 1)) * BUCKET_WORDS;
  }

  #load(key: string): void {
    for (let index = 0; index < 4; index++) {
      let word = 0;
      for (let at = 8 * index; at < 8 * index + 8; at++) {
        const code = key.charCodeAt(at);
        word = (word << 4) | ((code & 15) + 9 * (code >> 6));
      }
      this.#entry[index] = word;
    }
  }

  #find(): number {
    const table = this.#table;
    const entry = this.#entry;
    const start = this.#bucketStart;
    for (let at = start; at < start + BUCKET_WORDS && table[at + 4] !== 0; at += ENTRY_WORDS) {
      if (table[at] === entry[0] && table[at + 1] === entry[1] && table[at + 2] === entry[2])
        if (table[at + 3] === entry[3]) return at;
    }
    return -1;
  }

  /** Moves the entries before `at` one place back; with no `at`, all of them, so that the last drops out. */
  #putFirst(at: number, depth: number): void {
    const start = this.#bucketStart;
    this.#table.copyWithin(start + ENTRY_WORDS, start, at < 0 ? start + BUCKET_WORDS - ENTRY_WORDS : at);
    this.#entry[4] = depth + 1;
    this.#table.set(this.#entry, start);
  }

  #grow(): void {
    const old = this.#table;
    this.#table = new Int32Array(2 * old.length);
    for (let at = old.length - ENTRY_WORDS; at >= 0; at -= ENTRY_WORDS) {
      if (old[at + 4] === 0) continue;
      for (let index = 0; index < 4; index++) this.#entry[index] = old[at + index]!;
      this.#putFirst(-1, old[at + 4]! - 1);
    }
  }
}

/** Whether the ledger surely has this key at this depth or less. */
export type Knows = (key: string, depth: number) => boolean;

/** The links of one settle that the ledger may lack. A settle asks twice for each page: to load them, and to add them. */
export class UnknownLinks {
  readonly #knows: Knows;
  readonly #byList = new Map<Link[], { depth: number; unknown: Link[] }>();

  constructor(knows: Knows) {
    this.#knows = knows;
  }

  among(links: Link[], depth: number): Link[] {
    const earlier = this.#byList.get(links);
    if (earlier?.depth === depth) return earlier.unknown;
    const unknown = links.filter(({ key }) => !this.#knows(key, depth));
    this.#byList.set(links, { depth, unknown });
    return unknown;
  }
}
