import { z } from "zod";
import { isJsonObject, type Json, type JsonObject } from "../../json.ts";
import { fold, nearest } from "../names.ts";
import { formatPath, type Path, quote, refuse } from "../problem.ts";

type Schema = z.core.$ZodType;

/** Wrong names for a key, where the nearest spelling would suggest another key. */
const MEANT = new Map([["schedule", "cron"]]);

const knownForms = new WeakMap<Schema, Schema[]>();

/**
 * Returns `value` with keys and fixed words spelled as the schema does. Names that the user chose stay as typed.
 * Unknown keys are refused here; every other fault is left for the schema to find.
 */
export function respell(schema: Schema, value: Json, path: Path = [], top: Schema = schema): Json {
  const forms = formsOf(schema);
  if (Array.isArray(value)) {
    const list = forms.find((form) => form instanceof z.ZodArray);
    return list ? value.map((member, index) => respell(list.element, member, [...path, index], top)) : value;
  }
  if (!isJsonObject(value)) return value === null ? null : respellScalar(forms, value);
  const table = tableFor(forms, value, path);
  const named = forms.find((form) => form instanceof z.ZodRecord);
  if (table && (!named || Object.keys(value).some((key) => ownKey(table, key))))
    return respellTable(table, value, path, top);
  if (!named) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, member]) => [name, respell(named.valueType, member, [...path, name], top)]),
  );
}

/** The alternatives that a schema allows, without their wrappers. */
function formsOf(schema: Schema): Schema[] {
  let forms = knownForms.get(schema);
  if (!forms) {
    if (schema instanceof z.ZodOptional || schema instanceof z.ZodLazy) forms = formsOf(schema.unwrap());
    else forms = schema instanceof z.ZodUnion ? schema.options.flatMap(formsOf) : [schema];
    knownForms.set(schema, forms);
  }
  return forms;
}

/** Where there are several kinds of table, the value's `type` says which it is. */
function tableFor(forms: Schema[], value: JsonObject, path: Path): z.ZodObject | undefined {
  const tables = forms.filter((form) => form instanceof z.ZodObject);
  const kinds = tables.flatMap((table) =>
    table.shape.type instanceof z.ZodLiteral ? { table, word: String(table.shape.type.value) } : [],
  );
  if (kinds.length < 2) return tables[0];
  const [, typed] = Object.entries(value).find(([key]) => fold(key) === "type") ?? [];
  const kind = kinds.find(({ word }) => typeof typed === "string" && fold(word) === fold(typed));
  return kind?.table ?? refuse([...path, "type"], `must be ${kinds.map(({ word }) => `"${word}"`).join(" or ")}`);
}

function ownKey(table: z.ZodObject, typed: string): string | undefined {
  if (Object.hasOwn(table.shape, typed)) return typed;
  return Object.keys(table.shape).find((key) => fold(key) === fold(typed));
}

function respellTable(table: z.ZodObject, value: JsonObject, path: Path, top: Schema): JsonObject {
  const result: JsonObject = {};
  const typedAs = new Map<string, string>();
  for (const [typed, member] of Object.entries(value)) {
    const key = ownKey(table, typed);
    if (key === undefined) {
      if (!(table.def.catchall instanceof z.ZodUnknown)) refuseKey(table, typed, path, top);
      result[typed] = member;
      continue;
    }
    const twin = typedAs.get(key);
    if (twin !== undefined) refuse([...path, typed], `is the same key as ${quote(twin)}; keep one of them`);
    typedAs.set(key, typed);
    // Programs that write JSON put null for a key that is not set.
    if (member !== null) result[key] = respell(table.shape[key], member, [...path, typed], top);
  }
  return result;
}

function refuseKey(table: z.ZodObject, typed: string, path: Path, top: Schema): never {
  const known = Object.keys(table.shape).filter((key) => key !== "coded");
  const meant = known.find((key) => key === MEANT.get(fold(typed))) ?? nearest(typed, known);
  const advice = [`unknown key; the nearest known key is "${meant}"`];
  if (top instanceof z.ZodObject && ownKey(top, typed))
    advice.push("If you mean the top-level key, put it above the first [table]");
  if (known.includes("fields") && known.includes("follow"))
    advice.push(`A field goes in [${formatPath([...path, "fields"])}]`);
  refuse([...path, typed], advice.join(". "));
}

/** Also mends quotes that are missing or extra, as in `max_pages = "${PAGES}"`, where only one type can be meant. */
function respellScalar(forms: Schema[], value: string | number | boolean): Json {
  const takes = (type: string): boolean => forms.some((form) => form._zod.def.type === type);
  if (typeof value !== "string")
    return typeof value === "number" && takes("string") && !takes("number") ? String(value) : value;
  const words = forms.flatMap((form) =>
    form instanceof z.ZodEnum ? form.options.map(String) : form instanceof z.ZodLiteral ? String(form.value) : [],
  );
  const word = words.find((known) => fold(known) === fold(value));
  if (word) return word === "browser" ? "chrome" : word;
  if (takes("string")) return value;
  if (takes("number") && /^-?\d{1,15}(\.\d{1,2})?$/.test(value.trim())) return Number(value) + 0;
  if (takes("boolean") && /^(true|false)$/.test(fold(value))) return fold(value) === "true";
  return value;
}
