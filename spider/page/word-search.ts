const STRIDE = 4;
const GRAM = 3;
/** Wherever a word lies, one of its first four trigrams starts at a multiple of the stride. */
const MIN_WORD_CHARS = STRIDE + GRAM - 1;
const CHUNK_CHARS = 32 * 1024;

const quads = new Int32Array(CHUNK_CHARS / STRIDE);
const lowBytes = Buffer.from(quads.buffer);

/**
 * Tests a text for any of some ASCII words, in either case. A regular expression with many alternatives costs a
 * quarter as much as parsing the page. This looks at every fourth place, and runs the expression only near a likely one.
 */
export function anyWord(words: string[]): (text: string) => boolean {
  const exact = new RegExp(words.map((word) => word.replace(/\W/g, "\\$&")).join("|"), "iy");
  /** For each trigram, a bit for every place at which a word has it. */
  const offsets = new Uint8Array(1 << 14);
  for (const word of words) {
    if (word.length < MIN_WORD_CHARS) throw new Error(`"${word}" is too short to search for`);
    for (let offset = 0; offset < STRIDE; offset++)
      offsets[slotOf(Buffer.from(word).readIntLE(offset, GRAM))]! |= 1 << offset;
  }

  function startsNear(text: string, place: number, bits: number): boolean {
    for (let offset = 0; offset < STRIDE; offset++) {
      exact.lastIndex = place - offset;
      if (bits & (1 << offset) && exact.test(text)) return true;
    }
    return false;
  }

  return (text) => {
    for (let start = 0; start < text.length; start += CHUNK_CHARS) {
      const count = Math.ceil(lowBytes.write(text.slice(start, start + CHUNK_CHARS), "latin1") / STRIDE);
      for (let index = 0; index < count; index++) {
        const bits = offsets[slotOf(quads[index]!)]!;
        if (bits !== 0 && startsNear(text, start + index * STRIDE, bits)) return true;
      }
    }
    return false;
  };
}

/** Hashes the three low bytes, without their case. */
function slotOf(quad: number): number {
  return Math.imul((quad | 0x202020) << 8, 0x9e3779b1) >>> 18;
}
