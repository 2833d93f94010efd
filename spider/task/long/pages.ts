import { listOf, type RuleInput } from "../input.ts";
import { noSuch } from "../names.ts";
import { refuse } from "../problem.ts";
import { translateFields } from "./fields.ts";
import type { LongFields, PageTypes, Written } from "./schema.ts";

/** `extract_rules` as rules: one for each page type, or a single one for a plain set of fields. */
export function translatePages(rules: Written["extract_rules"], jsonApi: boolean): Record<string, RuleInput> {
  if (rules === undefined) return { page: {} };
  if (!("page_definitions" in rules || "page_type_patterns" in rules)) {
    return { page: { fields: translateFields(rules as LongFields, jsonApi, ["extract_rules"]) } };
  }
  const { page_type_patterns: tests = [], page_definitions: definitions = {} } = rules as PageTypes;
  const result = new Map<string, RuleInput>();
  for (const { type, patterns } of tests) {
    const added = listOf(patterns).map((test) => (typeof test === "string" ? test : test.pattern));
    result.set(type, { match: [...listOf(result.get(type)?.match), ...added] });
  }

  const undefinedTypes = [...result.keys()].filter((type) => !Object.hasOwn(definitions, type));
  let rest: string | undefined;
  for (const [type, { fields = [] }] of Object.entries(definitions)) {
    const path = ["extract_rules", "page_definitions", type];
    if (!result.has(type)) {
      // Beside a pattern without a definition, a definition without a pattern is a misspelt name.
      if (rest !== undefined || undefinedTypes.length)
        refuse(path, noSuch("page type pattern for", type, undefinedTypes));
      rest = type;
    }
    result.set(type, {
      match: ".*",
      ...result.get(type),
      fields: translateFields(fields, jsonApi, [...path, "fields"]),
    });
  }
  // Otherwise a page of no type would be read by the rule of the page that linked to it.
  if (rest === undefined) result.set(result.has("other") ? "other_pages" : "other", { match: ".*" });
  return Object.fromEntries(result);
}
