// Where a task may say `${secret:NAME}`. engine/secrets/ puts the values in.
import { isJsonObject, type Json, type JsonObject } from "../json.ts";
import { memoize } from "../memo.ts";
import { type Path, refuse } from "./problem.ts";

const NAME = String.raw`[A-Za-z_][\w-]{0,99}`;
const OPENING = "${secret:";
const MAX_SECRETS = 100;
export const REFERENCE = new RegExp(String.raw`\$\{secret:(${NAME})\}`, "g");
/** Matches a reference also when it is percent-encoded in a URL or a form. */
export const ENCODED_REFERENCE = new RegExp(String.raw`(?:\$|%24)(?:\{|%7B)secret(?::|%3A)(${NAME})(?:\}|%7D)`, "g");

/** `service` is a URL that is no request of the ledger, and `key` a value that is never sent. */
export type SecretPosition = "url" | "body" | "input" | "header" | "cookie" | "service" | "key";

export interface SecretUse {
  name: string;
  place: SecretPosition;
  path: Path;
  /** The whole setting. */
  text: string;
}

const PLACES: [RegExp, SecretPosition][] = [
  [/^(seeds|sitemaps|(seeds|login|rules\.[^.]*\.follow)\.url)$/, "url"],
  [/^(seeds|login|rules\.[^.]*\.follow)\.(body|json|form)(\.|$)/, "body"],
  [/^login\.accounts\./, "body"],
  [/^(login|chrome|rules\.[^.]*\.chrome)\.actions\.(input|select)$/, "input"],
  [/^(cookie|(seeds\.)?headers\.cookie)$/i, "cookie"],
  [/^(seeds\.)?headers\.(?!user-agent$)/i, "header"],
  [/^rules\.[^.]*\.follow\.headers\.(?!(user-agent|cookie)$)/i, "header"],
  [/^(proxy(\.list|\.provider_url)?|challenge_url|webhook_url|notify\.url)$/, "service"],
  [/^output\.(endpoint|access_key_id|secret_access_key)$/, "key"],
  [/^tls\.(ca|cert|key)$/, "key"],
  [/^(webhook_secret|notify\.secret|rules\..*\.post_process\.hash\.key|(sinks|intake)\.(?!rules?$).*)$/, "key"],
];

const placeOfShape = memoize((shape) => PLACES.find(([pattern]) => pattern.test(shape))?.[1] ?? null);

export function referenceTo(name: string): string {
  return `${OPENING}${name}}`;
}

/** The keys of a path without its list positions, since a lone member needs no list around it. */
export function shapeOf(path: Path): string {
  // A loop, since this is asked several times for each value of a task.
  let shape = "";
  for (const step of path)
    if (typeof step === "string") shape += `.${step.includes(".") ? step.replaceAll(".", "_") : step}`;
  return shape.slice(1);
}

/** Returns how a secret at this key path is used, or null if none can take effect there. */
export function positionOf(path: Path): SecretPosition | null {
  const place = placeOfShape(shapeOf(path));
  // The first of an action's pair is its selector.
  return place === "input" && path.at(-1) !== 1 ? null : place;
}

/** Every reference in a definition. Refuses, by its key, one that could not take effect. */
export function secretUses(definition: JsonObject): SecretUse[] {
  const { description: _prose, ...settings } = definition;
  // Most tasks have none, and each start asks several times.
  if (!JSON.stringify(settings).includes(OPENING)) return [];
  const uses = [...usesIn(settings, [])];
  if (new Set(uses.map(({ name }) => name)).size > MAX_SECRETS)
    refuse([], `a task may use at most ${MAX_SECRETS} secrets`);
  return uses;
}

function* usesIn(value: Json, path: Path): Generator<SecretUse> {
  if (Array.isArray(value)) for (const [index, member] of value.entries()) yield* usesIn(member, [...path, index]);
  else if (isJsonObject(value)) {
    for (const [key, member] of Object.entries(value)) {
      if (key.includes(OPENING)) refuse([...path, key], "a secret can stand in a value, but not in a name");
      yield* usesIn(member, [...path, key]);
    }
  } else if (typeof value === "string" && value.includes(OPENING)) {
    const place = checkedPlace(value, path);
    for (const name of new Set(Array.from(value.matchAll(REFERENCE), ([, found = ""]) => found)))
      yield { name, place, path, text: value };
  }
}

function checkedPlace(text: string, path: Path): SecretPosition {
  const place =
    positionOf(path) ??
    refuse(path, "a secret has no effect here; it can stand in a header, cookie, URL, body, login, proxy or key");
  const marked = text.replace(REFERENCE, "\0");
  if (marked.split("\0").length > MAX_SECRETS + 1) refuse(path, `may hold at most ${MAX_SECRETS} references`);
  if (marked.includes(OPENING))
    refuse(path, "write ${secret:NAME}, with a name of up to 100 letters, digits, _ and -, not starting with a digit");
  if (place !== "url" && (place !== "service" || marked.startsWith("\0"))) return place;
  const authority = /^\s*(?:[a-z][a-z\d]*:)?\/\/([^/?#]*)/i.exec(marked)?.[1] ?? "";
  if (marked.startsWith("\0") || authority.slice(authority.lastIndexOf("@") + 1).includes("\0"))
    refuse(path, "a secret cannot stand for the host, only in the path, the query or the user and password");
  if (marked.slice(marked.indexOf("#") >>> 0).includes("\0")) refuse(path, "what follows # is not sent to the site");
  return place;
}
