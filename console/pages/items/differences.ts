// Where two versions of an item differ.
import type { Json, JsonObject } from "../../../spider/json.ts";
import { ownFields, valueAt } from "./values.ts";

/** The order of an object's keys is no difference. */
function canonical(value: Json | undefined): string | undefined {
  return JSON.stringify(value, (_, part: Json) =>
    part && typeof part === "object" && !Array.isArray(part)
      ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
      : part,
  );
}

export function differingFields(before: JsonObject, after: JsonObject): string[] {
  return ownFields(after, before).filter(
    (field) => canonical(valueAt(before, field)) !== canonical(valueAt(after, field)),
  );
}

const WORD = /[\w.\uD800-\uDFFF]/;
const LONGEST_WORD = 24;

/** How many characters two texts share at their start and at their end. A word or a number is not cut through. */
export function sharedEnds(a: string, b: string): { head: number; tail: number } {
  const most = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < most && a[head] === b[head]) head++;
  while (tail < most - head && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  const cuts = (text: string, at: number): boolean => WORD.test(text[at - 1] ?? "") && WORD.test(text[at] ?? "");
  for (let n = 0; n < LONGEST_WORD && (cuts(a, head) || cuts(b, head)); n++) head--;
  for (let n = 0; n < LONGEST_WORD && (cuts(a, a.length - tail) || cuts(b, b.length - tail)); n++) tail--;
  return { head, tail };
}
