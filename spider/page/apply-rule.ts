import { hash } from "node:crypto";
import type { JsonObject } from "../json.ts";
import type { ExtractedItem } from "../reading.ts";
import type { Router } from "../router.ts";
import type { CompiledRule } from "./compile.ts";
import { pageSources } from "./content.ts";
import { makeItem } from "./items.ts";
import { checkCount, MAX_ITEMS, PageError } from "./limits.ts";
import type { Returned } from "./run-function.ts";
import { WHOLE_PAGE } from "./sources/match.ts";
import type { Visit } from "./visit.ts";

/**
 * Gives the page's items, or "repeated" where an `increment` has led to the same page again. Its links, and any
 * required value that it lacks, are noted in the visit.
 */
export async function applyRule(
  { rule, scopes, fields, follows, increments }: CompiledRule,
  visit: Visit,
  route: Router,
  callFunction: (() => Promise<Returned>) | null,
): Promise<ExtractedItem[] | "repeated"> {
  const { document } = visit;
  const sources = pageSources(rule).filter((kind) => kind !== "header");
  const needsJson = document.kind === "json" || sources.every((kind) => kind === "json_path");
  if (needsJson && sources.includes("json_path") && document.json instanceof PageError) throw document.json;

  const items: ExtractedItem[] = [];
  const add = (own: JsonObject, oneOfMany: boolean): void => {
    checkCount(items.length + 1, MAX_ITEMS, "items");
    items.push(makeItem(own, rule, oneOfMany, visit));
  };

  // Links come first, so that a page whose items fail still leads on.
  for (const follow of follows) follow(visit, route);

  let fruitful = false;
  for (const scope of rule.fields.length > 0 ? scopes(WHOLE_PAGE, visit) : []) {
    const { foundCount, missingCount } = visit;
    add(fields(scope, visit), rule.each !== null);
    // Past the last page a rule without `each` still makes an item, of nulls and defaults.
    if (visit.foundCount > foundCount && visit.missingCount === missingCount) fruitful = true;
  }

  if (callFunction) {
    // It runs after the declared fields, because it may change the tree.
    const returned = await callFunction();
    for (const item of returned.items) add(item, returned.isList || rule.fields.length > 0);
    if (returned.items.length > 0) fruitful = true;
  }

  if (increments.length === 0) return items;
  const onward = visit.links.filter(({ url }) => url !== document.url);
  if (!fruitful && (rule.fields.length > 0 || onward.length === 0)) return items;
  const yielded = [...items.map(({ contentHash }) => contentHash), ...onward.map(({ key }) => key)];
  const previous = hash("sha256", yielded.join()).slice(0, 16);
  if (previous === document.page.request.previous) return "repeated";
  for (const follow of increments) follow(visit, (url, way) => ({ ...route(url, way), previous }));
  return items;
}
