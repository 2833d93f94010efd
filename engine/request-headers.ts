import { unescape } from "node:querystring";
import type { Fetching } from "../spider/task/task.ts";
import type { Cookies } from "./cookies.ts";
import { type Lease, targetOf } from "./frontier.ts";
import type { RunScope } from "./scope.ts";

const ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,application/json;q=0.9,*/*;q=0.8";
/** Sites name their credential headers freely, so this goes by the words in the name. */
const CREDENTIAL =
  /auth|cookie|token|key|secret|sess|pass|credential|sign|srf|jwt|bearer|api|access|account|login|client|app|code|user(?!-agent)|(^|[-_])id$/i;
/** A redirect may lead anywhere, so only these follow one to another origin. */
const HARMLESS = /^(accept(-.*)?|user-agent|content-type|cache-control|pragma|dnt|from|sec-.*|x-requested-with)$/i;

export interface Addressed {
  /** Without a user name and password, which travel in a header. */
  url: string;
  headers: Record<string, string>;
}

export function address(lease: Lease, settings: Fetching, scope: RunScope, cookies: Cookies): Addressed {
  const { contentType } = targetOf(lease);
  const url = new URL(lease.hop?.url ?? lease.link.url);
  const redirected = lease.hop?.crossed ?? false;
  const fetching = !redirected && scope.trusts(url) ? settings : withoutCredentials(settings, { redirected });
  const byName = new Map<string, [string, string]>();
  const set = (name: string, value: string): unknown => byName.set(name.toLowerCase(), [name, value]);

  set("User-Agent", fetching.userAgent);
  set("Accept", ACCEPT);
  if (contentType) set("Content-Type", contentType);
  for (const [name, value] of Object.entries(fetching.headers)) set(name, value);
  if (url.username || url.password) {
    set(
      "Authorization",
      `Basic ${Buffer.from(`${unescape(url.username)}:${unescape(url.password)}`).toString("base64")}`,
    );
    [url.username, url.password] = ["", ""];
  }
  const own = [fetching.cookie, byName.get("cookie")?.[1]].filter(Boolean).join("; ");
  const cookie = cookies.header(url.href, own || null);
  if (cookie) set("Cookie", cookie);
  else byName.delete("cookie");
  return { url: url.href, headers: Object.fromEntries(byName.values()) };
}

export function withoutCredentials(fetching: Fetching, { redirected = false } = {}): Fetching {
  const maySend = (name: string): boolean => HARMLESS.test(name) || !(redirected || CREDENTIAL.test(name));
  const headers = Object.entries(fetching.headers).filter(([name]) => maySend(name));
  return { ...fetching, cookie: null, headers: Object.fromEntries(headers) };
}
