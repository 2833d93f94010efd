// RE2 writes out a counted repeat, so `a{1000}` costs as much to compile and keep as a thousand letters. This is measured
// before anything is compiled, and on every text but scripts, so that no spelling of a task has a pattern that it misses.
import { isJsonObject, type Json } from "../json.ts";
import { holdsScript } from "../script/sources.ts";
import { type Path, refuse } from "./problem.ts";

const MAX_REPEATED = 100_000;
/** RE2 refuses a higher count. */
const MAX_COUNT = 1000;
const TOKEN = /\\Q.*?(?:\\E|$)|\\[pPx]\{\w*\}|\\.|\{(\d+)(?:,(\d*))?\}|\(\?[a-zU-]*\)|\[:\^?[a-z]+:\]|\[\^?\]?|./gs;
/** A repeat after flags or an empty quote applies to what came before them. */
const STANDS_FOR_NOTHING = /^(\(\?|\\Q\\E$)/;

export function checkRepeats(settings: Json): void {
  let total = 0;
  const walk = (value: Json, path: Path): void => {
    if (Array.isArray(value)) value.forEach((member, index) => walk(member, [...path, index]));
    else if (isJsonObject(value)) {
      for (const [key, member] of Object.entries(value)) for (const part of [key, member]) walk(part, [...path, key]);
    } else if (typeof value === "string" && /\{\d+(,\d*)?\}/.test(value) && !holdsScript(path)) {
      if ((total += addedByRepeats(value)) > MAX_REPEATED)
        refuse(path, `counted repeats such as {500} may add at most ${MAX_REPEATED} characters to a task's patterns`);
    }
  };
  walk(settings, []);
}

/** A class or an escape counts as one character. */
export function addedByRepeats(pattern: string): number {
  const groupStarts: number[] = [];
  let [size, added, last, inClass] = [0, 0, 0, false];
  for (const [token, least, most] of pattern.matchAll(TOKEN)) {
    if (inClass) inClass = !/^(\[\^?)?\]$/.test(token);
    else if (least !== undefined) {
      const count = Number(most || least);
      const more = count > MAX_COUNT ? 0 : last * Math.max(0, count - 1);
      [size, added, last] = [size + more, added + more, last + more];
    } else if (token === "(") groupStarts.push(size);
    else if (token === ")") last = size - (groupStarts.pop() ?? size);
    else if (!STANDS_FOR_NOTHING.test(token)) {
      inClass = /^\[\^?\]?$/.test(token);
      [size, last] = [size + (token.startsWith("\\Q") ? token.length : 1), 1];
    }
  }
  return added;
}
