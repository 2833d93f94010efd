// The words that stand for a login's token in pages and links, and how the token takes their place in a request.
import { TOKEN_PLACEHOLDER } from "../../spider/request.ts";
import type { FetchRequest } from "../ports/fetcher.ts";
import { IN_TEXT, IN_URL, type Syntax, syntaxOf } from "./tokens.ts";

const unpadded = (token: string, alphabet: "base64" | "base64url"): string =>
  Buffer.from(token).toString(alphabet).replace(/=+$/, "");

/** What each placeholder stands for. Being letters and digits, they pass through every encoding. */
export const TOKEN_FORMS: ReadonlyMap<string, (token: string) => string> = new Map([
  [TOKEN_PLACEHOLDER, (token: string) => token],
  ["MASKEDBASE64URLTOKEN", (token) => unpadded(token, "base64url")],
  ["MASKEDBASE64TOKEN", (token) => unpadded(token, "base64")],
]);
export const TOKEN_PLACEHOLDERS = [...TOKEN_FORMS.keys()];
export const PLACEHOLDER = new RegExp(TOKEN_PLACEHOLDERS.join("|"), "g");

type Sent = Pick<FetchRequest, "url" | "headers" | "body">;

export function withTokenFilled({ url, headers, body }: Sent, token: string, contentType: string | null): Sent {
  const fill = (text: string, { escape }: Syntax): string =>
    text.replace(PLACEHOLDER, (placeholder) => escape(TOKEN_FORMS.get(placeholder)!(token)));
  return {
    url: fill(url, IN_URL),
    headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, fill(value, IN_TEXT)])),
    body: body && fill(body, syntaxOf(contentType)),
  };
}
