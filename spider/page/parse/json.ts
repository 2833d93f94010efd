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

/**
 * The objects and arrays in a script or an attribute, whatever stands around them: an assignment, a call, a comment
 * or CDATA wrapper. Comments, trailing commas, raw line breaks and stray backslashes within them are mended, and one
 * that is still broken is left out.
 */
export function embeddedJson(text: string, longIntegers?: Set<string>): Json[] {
  const values: Json[] = [];
  const openings = /<!\[CDATA\[|[[{]/g;
  for (let match = openings.exec(text); match; match = openings.exec(text)) {
    if (match[0].length > 1) continue;
    const { mended, end } = mend(text, match.index);
    openings.lastIndex = end;
    try {
      values.push(parseJson(mended, longIntegers));
    } catch {
      continue;
    }
  }
  return values;
}

/** Copies from an opening bracket to its partner. */
function mend(text: string, start: number): { mended: string; end: number } {
  const tokens = /["[\]{},]|\/\/.*|\/\*[^]*?(?:\*\/|$)|[^\s"[\]{},]+/g;
  const parts: string[] = [];
  let depth = 0;
  tokens.lastIndex = start;
  for (let match = tokens.exec(text); match; match = tokens.exec(text)) {
    const [token] = match;
    if (token === '"') {
      tokens.lastIndex = stringEnd(text, match.index);
      parts.push(mendString(text.slice(match.index, tokens.lastIndex)));
    } else if (token === "]" || token === "}") {
      if (parts.at(-1) === ",") parts.pop();
      parts.push(token);
      if (--depth === 0) return { mended: parts.join(" "), end: tokens.lastIndex };
    } else if (!token.startsWith("/")) {
      if (token === "[" || token === "{") depth++;
      parts.push(token);
    }
  }
  return { mended: "", end: text.length };
}

function mendString(literal: string): string {
  // oxlint-disable-next-line no-control-regex -- JSON forbids exactly these in a string
  return literal.replace(/\\(?:["\\/bfnrt']|u[\da-fA-F]{4})?|[\x00-\x1F]/g, (found) => {
    if (found === "\\'") return "'";
    return found.length > 1 ? found : JSON.stringify(found).slice(1, -1);
  });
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
