import { withoutCredentials } from "../../engine/request-headers.ts";
import { isJsonObject, type Json, type JsonObject } from "../../spider/json.ts";
import { mapTexts } from "../../spider/task/plain.ts";
import { type Path, refuse } from "../../spider/task/problem.ts";
import type { Fetching } from "../../spider/task/task.ts";

const MASK = "***";
/** Where there is no password, the user name is the token. */
const USER_INFO = /\b([a-z][a-z\d+.-]{0,20}:\/\/)(?:([^/\s:]*):)?[^/\s]*@/gi;
const AFTER_HOST = /^((?:[a-z]+:\/\/)?[^/?#]+)[/?#].+$/is;
/** A lone action needs no list around it. */
const LOGIN_VALUE = /^login\.((form|json)\.|actions\.(\d+\.)?input\.1$)/;
const SERVICE_URL = /^(proxy\.provider_url|challenge_url)$/;

/** A definition that is fit to show. */
export function masked(definition: JsonObject): JsonObject {
  const { login } = definition;
  const whole = login ? { ...definition, login: numbersAsText(login) } : definition;
  return mapTexts(whole, maskText) as JsonObject;
}

/** A definition that was shown and is sent back would put the mask in the place of its credentials. */
export function refuseMasks(definition: JsonObject): void {
  mapTexts(definition, (text, path) => {
    if (holdsMask(text, path))
      refuse(path, `${MASK} stands for a credential that was not shown; give the credential itself`);
    return text;
  });
}

function maskText(text: string, path: Path): string {
  if (isCredential(path)) return MASK;
  const shown = text.replace(
    USER_INFO,
    (_, scheme: string, user?: string) => `${scheme}${user ? `${user}:` : ""}${MASK}@`,
  );
  // Services take their key in the query or in the path, under any name.
  return SERVICE_URL.test(path.join(".")) ? shown.replace(AFTER_HOST, `$1/${MASK}`) : shown;
}

function holdsMask(text: string, path: Path): boolean {
  if (isCredential(path)) return text === MASK;
  return /:\/\/([^/\s:]*:)?\*\*\*@/.test(text) || (SERVICE_URL.test(path.join(".")) && text.endsWith(`/${MASK}`));
}

/** The engine decides which headers are credentials. */
function isCredential(path: Path): boolean {
  const [key, name] = path;
  if (key !== "headers") return key === "cookie" || LOGIN_VALUE.test(path.join("."));
  const { headers } = withoutCredentials({ headers: { [String(name)]: "" } } as Fetching);
  return !Object.keys(headers).length;
}

/** A PIN may be written as a number, and only texts are masked. */
function numbersAsText(value: Json, path: Path = ["login"]): Json {
  if (typeof value === "number") return isCredential(path) ? String(value) : value;
  if (Array.isArray(value)) return value.map((member, index) => numbersAsText(member, [...path, index]));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, numbersAsText(each, [...path, key])]));
}
