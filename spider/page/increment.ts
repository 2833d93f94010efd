import { isJsonObject, type Json } from "../json.ts";
import type { Link } from "../request.ts";
import type { Follow } from "../rule.ts";
import { embeddedJson } from "./parse/json.ts";
import { paramOf } from "./query.ts";

type Increment = NonNullable<Follow["increment"]>;

/** The parameter's next value, or null when its present one is no integer or the count would pass below zero. */
export function nextCount({ param, by, start }: Increment, urlTemplate: string | null, request: Link): number | null {
  // A first page seldom names its number: pages count from 1, and offsets from 0.
  const present =
    countInUrl(urlTemplate, request.url) || sentValue(param, request) || String(start ?? (by === 1 ? 1 : 0));
  const next = /^-?\d+$/.test(present) ? Number(present) + by : NaN;
  return Number.isSafeInteger(next) && next >= 0 ? next : null;
}

/** With a template such as `/page/{value}/`, the number that follows the same text in this page's URL. */
function countInUrl(template: string | null, url: string): string | undefined {
  const lead = /([^{}?&]+)\{value\}/.exec(template ?? "")?.[1];
  if (!lead) return undefined;
  // Only the last segment is sure to stand in the URL as it does in the template.
  const text = encodeURI(/\/?[^/]*\/?$/.exec(lead)?.[0] ?? lead).replaceAll("%25", "%");
  const pattern = `${/^\w/.test(text) ? "[/?&]" : ""}${text.replace(/\W/g, "\\$&")}(\\d+)`;
  return [...url.matchAll(new RegExp(pattern, "g"))].at(-1)?.[1];
}

function sentValue(param: string, { url, body, contentType }: Link): string | null | undefined {
  const inQuery = paramOf(url, param);
  if (body === null) return inQuery;
  if (contentType?.includes("json")) return findKey(embeddedJson(body), param) ?? inQuery;
  return new URLSearchParams(body).get(param) ?? inQuery;
}

function findKey(value: Json, name: string): string | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  const own = isJsonObject(value) ? value[name] : undefined;
  if (typeof own === "string" || typeof own === "number") return String(own);
  return Object.values(value).reduce<string | undefined>((found, member) => found ?? findKey(member, name), undefined);
}
