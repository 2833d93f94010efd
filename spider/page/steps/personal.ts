// The steps that keep personal data out of items.
import { createHmac, hash } from "node:crypto";
import { isJsonObject, type Json } from "../../json.ts";

const ADDRESS = /^([^\s@]+)(@[^\s@]+)$/u;

export function masker(argument: Json | undefined): (value: string) => string {
  if (argument === undefined) return maskWhole;
  const { start = 0, end = 0, ...others } = isJsonObject(argument) ? argument : { end: argument };
  if (!isCount(start) || !isCount(end) || Object.keys(others).length > 0)
    throw new Error("expected how many characters to keep at the end, or { start = 1, end = 4 }");
  return (value) => {
    const characters = Array.from(value);
    const hidden = characters.length - start - end;
    // A value that is no longer than its ends would be shown whole.
    if (hidden < 1) return "*".repeat(characters.length);
    return characters.fill("*", start, start + hidden).join("");
  };
}

export function hasher(argument: Json | undefined): (value: string) => string {
  // An empty value stays empty, so that `required` and `default` still see it.
  if (argument === undefined || argument === "sha256") return (value) => value && hash("sha256", value);
  const key = isJsonObject(argument) && Object.keys(argument).length === 1 ? argument.key : null;
  if (typeof key !== "string" || !key) throw new Error('expected "sha256", or { key = "${secret:NAME}" } for an HMAC');
  return (value) => value && createHmac("sha256", key).update(value).digest("hex");
}

function maskWhole(value: string): string {
  const [, user, domain] = ADDRESS.exec(value) ?? [];
  if (user === undefined) return "*".repeat(Array.from(value).length);
  const [first, second] = user;
  return `${second ? first : ""}***${domain}`;
}

function isCount(value: Json): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}
