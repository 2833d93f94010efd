import { RE2JS } from "re2js";

/** Tests a text against users' patterns. They are unanchored RE2, so the time is linear whatever they say. */
export function anyPattern(patterns: readonly string[]): (text: string) => boolean {
  const compiled = patterns.map((pattern) => RE2JS.compile(pattern));
  return (text) => compiled.some((pattern) => pattern.test(text));
}
