import { expect, test } from "vitest";
import { parseTask } from "../../spider/task/parse.ts";

const parse = (settings, rule = {}) => parseTask({ seeds: "https://a.example/", rules: { page: rule }, ...settings });
const letters = "a".repeat(101);

test.each([
  [{ deny_patterns: Array(101).fill("[ab]{1000}") }, {}, "deny_patterns[100]"],
  [{}, { match: `((${letters}){10}){1,100}` }, "rules.page.match"],
  [{}, { match: `(${letters}[(][](][[:alpha:](]\\(\\Q(\\E){1000}` }, "rules.page.match"],
  [{}, { match: `(${letters})(?i)\\Q\\E{1000}` }, "rules.page.match"],
  [{}, { fields: { a: { regex: `(?:${letters}){1000,}` } } }, "rules.page.fields.a.regex"],
])("patterns that repeats make too large are refused by their key: %#", (settings, rule, key) => {
  expect(() => parse(settings, rule)).toThrow(`${key}: counted repeats`);
});

test("ordinary repeats pass, and so does any script", () => {
  const deny_patterns = Array(100).fill(String.raw`/\d{4}/[\w-]{1,255}\x{1000}`);
  expect(parse({ deny_patterns }, { script: `/(${letters}){1000}/` }).scope.denyPatterns).toHaveLength(100);
});
