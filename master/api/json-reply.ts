import type { Field, Type } from "protobufjs";
import { isJson, messageIn } from "../../proto/contract.ts";
import type { Json } from "../../proto/messages.ts";

/** A message as JSON, with the fields that its type declares. A Json message's text goes in as it was stored. */
export function replyJson(type: Type, message: object): string {
  if (isJson(type)) return (message as Json).text;
  const values = message as Record<string, unknown>;
  return `{${type.fieldsArray.map((field) => `"${field.name}":${fieldJson(field, values[field.name])}`).join(",")}}`;
}

function fieldJson(field: Field, value: unknown): string {
  const type = messageIn(field);
  if (!type || !value) return JSON.stringify(value ?? null);
  if (!field.repeated) return replyJson(type, value);
  return `[${(value as object[]).map((member) => replyJson(type, member)).join(",")}]`;
}
