import { hash } from "node:crypto";
import { isJsonObject, type JsonObject } from "../json.ts";
import type { ExtractedItem } from "../reading.ts";
import type { Rule } from "../rule.ts";
import { checkValueDepth } from "./limits.ts";
import type { Visit } from "./visit.ts";
import { wellFormed } from "./well-formed.ts";

/** Joins the carried values to an item's own. `oneOfMany` says that the page's address does not identify it. */
export function makeItem(own: JsonObject, rule: Rule, oneOfMany: boolean, visit: Visit): ExtractedItem {
  const { url, method, body, carry } = visit.document.page.request;
  const carried = Object.entries(carry ?? {}).filter(([name]) => !Object.hasOwn(own, name));
  checkValueDepth(own);
  const fields = wellFormed(carried.length > 0 ? { ...own, ...Object.fromEntries(carried) } : own);
  const content = canonical(fields);
  visit.spend(content.length);
  const contentHash = digest(content);

  const values =
    rule.key?.map((name) => (name === "_url" ? url : Object.hasOwn(fields, name) ? fields[name] : null)) ?? [];
  // Items that lack every key field would otherwise all be one item.
  const identity = values.some((value) => value !== null)
    ? canonical([rule.name, values])
    : JSON.stringify([rule.name, method, url, body, oneOfMany ? contentHash : null]);
  return { fields, key: digest(identity), contentHash };
}

/** JSON with sorted keys, since neither a server's order of keys nor a task's order of fields is content. */
function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  if (!isJsonObject(value)) return JSON.stringify(value);
  let text = "";
  for (const name of Object.keys(value).sort()) text += `,${JSON.stringify(name)}:${canonical(value[name])}`;
  return `{${text.slice(1)}}`;
}

/** Keys and hashes are stored and compared between runs, so this and its inputs never change. */
function digest(text: string): string {
  return hash("sha256", text).slice(0, 32);
}
