import { hash } from "node:crypto";
import { isJsonObject, type Json, type JsonObject } from "../json.ts";
import type { ExtractedItem } from "../reading.ts";
import type { Link } from "../request.ts";
import type { Rule } from "../rule.ts";
import type { PageDocument } from "./document.ts";
import { checkValueDepth } from "./limits.ts";
import type { Visit } from "./visit.ts";
import { wellFormed } from "./well-formed.ts";

/** Joins the carried values to an item's own. `oneOfMany` says that the page's address does not identify it. */
export function makeItem(own: JsonObject, rule: Rule, oneOfMany: boolean, visit: Visit): ExtractedItem {
  const { request } = visit.document.page;
  const { carry } = request;
  const carried = Object.entries(carry ?? {}).filter(([name]) => !Object.hasOwn(own, name));
  checkValueDepth(own);
  const fields = wellFormed(carried.length > 0 ? { ...own, ...Object.fromEntries(carried) } : own);
  const content = canonical(fields);
  visit.spend(content.length);
  // A session id that changes from run to run is no change of the item.
  const { document } = visit;
  const steady = document.withoutIds(content) === content ? fields : (withoutIds(fields, document) as JsonObject);
  const contentHash = digest(steady === fields ? content : canonical(steady));

  const url = document.withoutIds(request.url);
  const key = rule.key && keyOfValues(rule.name, rule.key, steady, url);
  return key
    ? { fields, key, contentHash, keyed: true }
    : { fields, key: keyOfRequest(rule.name, { ...request, url }, oneOfMany ? contentHash : null), contentHash };
}

function withoutIds(value: Json, document: PageDocument): Json {
  if (typeof value === "string") return document.withoutIds(value);
  if (Array.isArray(value)) return value.map((member) => withoutIds(member, document));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, withoutIds(member, document)]));
}

/** Null for an item that lacks every one of these fields, since such items would otherwise all be one item. */
export function keyOfValues(rule: string, names: string[], fields: JsonObject, url: string): string | null {
  const values = names.map((name) => (name === "_url" ? url : Object.hasOwn(fields, name) ? fields[name] : null));
  return values.some((value) => value !== null) ? digest(canonical([rule, values])) : null;
}

/** `contentHash` is null for an item that stands for its whole page. */
export function keyOfRequest(
  rule: string,
  { method, url, body }: Pick<Link, "method" | "url" | "body">,
  contentHash: string | null,
): string {
  return digest(JSON.stringify([rule, method, url, body, contentHash]));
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
