import { withoutCredentials } from "../../engine/request-headers.ts";
import type { JsonObject } from "../../spider/json.ts";
import { mapTexts } from "../../spider/task/plain.ts";
import { type Path, refuse } from "../../spider/task/problem.ts";
import type { Fetching } from "../../spider/task/task.ts";

const MASK = "***";
/** Where there is no password, the user name is the token. */
const USER_INFO = /\b([a-z][a-z\d+.-]{0,20}:\/\/)(?:([^/\s:]*):)?[^/\s]*@/gi;

/** A definition that is fit to show. */
export function masked(definition: JsonObject): JsonObject {
  return mapTexts(definition, (text, path) =>
    isCredential(path)
      ? MASK
      : text.replace(USER_INFO, (_, scheme: string, user?: string) => `${scheme}${user ? `${user}:` : ""}${MASK}@`),
  ) as JsonObject;
}

/** A definition that was shown and is sent back would put the mask in the place of its credentials. */
export function refuseMasks(definition: JsonObject): void {
  mapTexts(definition, (text, path) => {
    if (isCredential(path) ? text === MASK : /:\/\/([^/\s:]*:)?\*\*\*@/.test(text))
      refuse(path, `${MASK} stands for a credential that was not shown; give the credential itself`);
    return text;
  });
}

/** The engine decides which headers are credentials. */
function isCredential([key, name]: Path): boolean {
  if (key !== "headers") return key === "cookie";
  const { headers } = withoutCredentials({ headers: { [String(name)]: "" } } as Fetching);
  return !Object.keys(headers).length;
}
