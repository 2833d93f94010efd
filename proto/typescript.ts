import type { Field, Type } from "protobufjs";
import { type Contract, messageIn, messagesOf, type Rpc } from "./contract.ts";

const SCALARS: Record<string, string> = {
  string: "string",
  bool: "boolean",
  bytes: "Uint8Array",
  int32: "number",
  int64: "number",
  double: "number",
};

/** The text of messages.ts. */
export function typesOf(contract: Contract): string {
  return [
    "// Generated from the .proto files by write-types.mjs. Do not edit.\n",
    `export interface Rpcs {\n${contract.rpcs.map(rpcLines).join("")}}\n`,
    ...messagesOf(contract).map(declaration),
  ].join("\n");
}

function rpcLines({ name, request, response, streams }: Rpc): string {
  const reply = streams ? `AsyncIterable<${response.name}>` : response.name;
  return `  ${name}: { request: ${request.name}; response: ${reply} };\n`;
}

function declaration({ name, fieldsArray }: Type): string {
  if (!fieldsArray.length) return `export type ${name} = Record<string, never>;\n`;
  const lines = fieldsArray.map((field) => `  ${field.name}${field.partOf ? "?" : ""}: ${typeOf(field)};\n`);
  return `export interface ${name} {\n${lines.join("")}}\n`;
}

function typeOf(field: Field): string {
  const message = messageIn(field);
  const one = message?.name ?? SCALARS[field.type];
  if (!one) throw new Error(`${field.fullName}: the type ${field.type} has no mapping`);
  if (field.map) return `Record<string, ${one}>`;
  if (field.repeated) return `${one}[]`;
  return message ? `${one} | null` : one;
}
