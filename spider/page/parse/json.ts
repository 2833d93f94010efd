import type { Json } from "../../json.ts";
import { checkDepth } from "../limits.ts";

/**
 * `JSON.parse` with a depth limit. An integer that a double would round becomes the string of its digits, and is
 * noted in `longIntegers`. Throws a SyntaxError for anything that is not JSON.
 */
export function parseJson(text: string, longIntegers?: Set<string>): Json {
  const tokens = /["[\]{}]|-?\d[\d.eE+-]*/g;
  let exact = "";
  let copied = 0;
  let depth = 0;
  for (let match = tokens.exec(text); match; match = tokens.exec(text)) {
    const [token] = match;
    if (token === '"') tokens.lastIndex = stringEnd(text, match.index);
    else if (token === "[" || token === "{") checkDepth(++depth);
    else if (token === "]" || token === "}") depth--;
    else if (token.length > 15 && /^-?[1-9]\d*$/.test(token) && !Number.isSafeInteger(Number(token))) {
      exact += `${text.slice(copied, match.index)}"${token}"`;
      copied = tokens.lastIndex;
      longIntegers?.add(token);
    }
  }
  return JSON.parse(exact + text.slice(copied)) as Json;
}

/** The index after the quote that closes the string opened at `start`. */
function stringEnd(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote >= 0; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (text[quote - backslashes - 1] === "\\") backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
  return text.length;
}
