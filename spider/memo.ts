/**
 * Remembers the recent answers of a pure function of a short text. It keeps two generations, so a hit costs one
 * look-up and no bookkeeping.
 */
export function memoize<Answer extends object | string | number | boolean | null>(
  compute: (text: string) => Answer,
  generationSize = 2048,
): (text: string) => Answer {
  let young = new Map<string, Answer>();
  let old = young;
  return (text) => {
    if (text.length > MAX_TEXT_LENGTH) return compute(text);
    let answer = young.get(text);
    if (answer !== undefined) return answer;
    const key = detached(text);
    answer = old.get(key);
    if (answer === undefined) answer = compute(key);
    if (young.size >= generationSize) [old, young] = [young, new Map<string, Answer>()];
    young.set(key, answer);
    return answer;
  };
}

const MAX_TEXT_LENGTH = 512;

/** A copy in one piece. A slice would keep alive the whole text that it was cut from, and V8 compares it slowly. */
export function detached(text: string): string {
  return [text.slice(0, 1), text.slice(1)].join("");
}
