// A first rule for JSON, which has nothing to click.
import { isJsonObject, type Json, type JsonObject } from "../../../spider/json.ts";

const MAX_FIELDS = 20;

function stepTo(key: string): string {
  return /^[a-z_]\w*$/i.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
}

function fieldsOf(record: JsonObject): JsonObject {
  const keys = Object.keys(record).slice(0, MAX_FIELDS);
  // A field's name is no number, and has no _ first.
  const nameOf = (key: string): string => (/^\s*(_|\d*$)/.test(key) ? `field${key}` : key);
  return keys.length > 0 ? Object.fromEntries(keys.map((key) => [nameOf(key), `$${stepTo(key)}`])) : { value: "$" };
}

/** An item for each record of the longest list of records, or else one for the whole. */
export function jsonRule(text: string): JsonObject {
  let whole: Json;
  try {
    whole = JSON.parse(text) as Json;
  } catch {
    return { fields: fieldsOf({}) };
  }
  let longest: { path: string; records: JsonObject[] } = { path: "", records: [] };
  const pending: [string, Json][] = [["$", whole]];
  for (const [path, value] of pending) {
    if (Array.isArray(value) && value.length > longest.records.length && value.every(isJsonObject))
      longest = { path, records: value };
    if (!isJsonObject(value) || path.length > 100) continue;
    for (const [key, member] of Object.entries(value)) pending.push([path + stepTo(key), member]);
  }
  const [first] = longest.records;
  if (first) return { each: `${longest.path}[*]`, fields: fieldsOf(first) };
  return { fields: fieldsOf(isJsonObject(whole) ? whole : {}) };
}
