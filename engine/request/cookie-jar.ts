import { createHash } from "node:crypto";
import { type Cookie, fitsUrl, parseSetCookie, siteOf } from "./cookie-rules.ts";
import { headerBytes } from "../net/http/request.ts";
import type { StoredCookie } from "../ports/frontier.ts";
import { MARKS } from "../secrets/forged-token.ts";
import { TokenMask } from "../secrets/login-token.ts";

export const MAX_COOKIES_PER_SITE = 180;
export const MAX_COOKIES = 20_000;
const MAX_EXPIRY_DRIFT_MS = 60_000;
/** A login's token is stored like a cookie, under an id that no cookie has. */
const TOKEN_ID = "0".repeat(32);

/** One run's cookies, and its login's token. `#byId` and `#bySite` hold the same ones, the least recently set first. */
export class CookieJar {
  readonly tokenMask = new TokenMask();
  readonly markMask = new TokenMask(MARKS);
  readonly #byId = new Map<string, Cookie>();
  readonly #bySite = new Map<string, Map<string, Cookie>>();
  readonly #changed = new Set<string>();
  readonly #onToken: ((token: string) => void) | undefined;
  #version = 0;
  #token: string | null = null;

  constructor(onToken?: (token: string) => void) {
    this.#onToken = onToken;
  }

  get token(): string | null {
    return this.#token;
  }

  setToken(token: string | null): void {
    if (token !== this.#token) this.#changed.add(TOKEN_ID);
    this.#putToken(token);
  }

  /** Rises with every change, whatever its source. */
  get version(): number {
    return this.#version;
  }

  /** Every cookie by its id. A change puts a new object in the place of the old one. */
  all(): ReadonlyMap<string, Cookie> {
    return this.#byId;
  }

  /** The Cookie header for a request. `own` is the task's cookie string; the site's cookie of the same name wins. */
  header(url: string, own: string | null): string | null {
    const cookies = this.#byId.size ? this.#cookiesFor(new URL(url)) : [];
    if (!cookies.length) return own || null;
    const names = new Set(cookies.map((cookie) => cookie.name));
    const ownPairs = headerBytes(own ?? "").split(/ *; */);
    const kept = ownPairs.filter((pair) => pair && !names.has(pair.split("=", 1)[0]?.trim() ?? ""));
    return [...cookies.map(({ name, value }) => (name ? `${name}=${value}` : value)), ...kept].join("; ");
  }

  /** Takes a response's Set-Cookie headers. One that a browser would refuse is ignored. */
  accept(url: string, setCookies: string[]): void {
    for (const text of setCookies) {
      const cookie = parseSetCookie(text, new URL(url), Date.now());
      if (cookie) this.set(cookie);
    }
  }

  /** Takes a cookie that has passed a browser's checks. An expired one deletes its namesake. */
  set(cookie: Cookie): void {
    const now = Date.now();
    const id = idOf(cookie);
    const old = this.#byId.get(id);
    if (isExpired(cookie, now)) {
      // Recorded even when it is unknown here, since another worker may have just stored it.
      this.#delete(id);
    } else if (!old || !isSame(old, cookie, now)) {
      this.#put(id, { ...cookie, createdAt: old?.createdAt ?? now });
      this.#changed.add(id);
    }
  }

  /** What has changed since the last call, for the caller to commit. */
  takeChanges(): StoredCookie[] {
    const changes = [...this.#changed].map((id) => {
      const cookie = id === TOKEN_ID ? this.#token && { value: this.#token } : this.#byId.get(id);
      return { id, cookie: cookie ? JSON.stringify(cookie) : null };
    });
    this.#changed.clear();
    return changes;
  }

  /** Takes cookies from the store. A change made here and not yet taken is newer, and stays. */
  load(stored: StoredCookie[]): void {
    for (const { id, cookie } of stored) {
      if (this.#changed.has(id)) continue;
      if (id === TOKEN_ID) this.#putToken(cookie && (JSON.parse(cookie) as Pick<Cookie, "value">).value);
      else if (cookie === null) this.#remove(id);
      else this.#put(id, JSON.parse(cookie) as Cookie);
    }
  }

  #putToken(token: string | null): void {
    this.#token = token;
    if (!token) return;
    this.tokenMask.add(token);
    this.markMask.add(token);
    this.#onToken?.(token);
  }

  #cookiesFor(url: URL): Cookie[] {
    const now = Date.now();
    return [...(this.#bySite.get(siteOf(url.hostname))?.values() ?? [])]
      .filter((cookie) => !isExpired(cookie, now) && fitsUrl(cookie, url))
      .sort((a, b) => b.path.length - a.path.length || a.createdAt - b.createdAt);
  }

  #put(id: string, cookie: Cookie): void {
    this.#remove(id);
    const site = siteOf(cookie.domain);
    const siblings = this.#bySite.get(site) ?? new Map<string, Cookie>();
    this.#bySite.set(site, siblings.set(id, cookie));
    this.#byId.set(id, cookie);
    this.#version++;
    if (siblings.size > MAX_COOKIES_PER_SITE) {
      const now = Date.now();
      for (const [otherId, other] of siblings) if (isExpired(other, now)) this.#delete(otherId);
    }
    this.#trim(siblings, MAX_COOKIES_PER_SITE);
    this.#trim(this.#byId, MAX_COOKIES);
  }

  #trim(cookies: Map<string, Cookie>, max: number): void {
    if (cookies.size <= max) return;
    const [oldest] = cookies.keys();
    if (oldest) this.#delete(oldest);
  }

  #delete(id: string): void {
    this.#remove(id);
    this.#changed.add(id);
  }

  #remove(id: string): void {
    const cookie = this.#byId.get(id);
    if (!cookie) return;
    const site = siteOf(cookie.domain);
    const siblings = this.#bySite.get(site);
    this.#byId.delete(id);
    this.#version++;
    siblings?.delete(id);
    if (!siblings?.size) this.#bySite.delete(site);
  }
}

export function idOf({ domain, path, name }: Cookie): string {
  return createHash("sha256").update(`${domain}\n${path}\n${name}`).digest("hex").slice(0, 32);
}

function isExpired(cookie: Cookie, now: number): boolean {
  return cookie.expiresAt !== null && cookie.expiresAt <= now;
}

/** Many sites renew a cookie on every page. Until its expiry has moved noticeably, that is not worth a write. */
function isSame(old: Cookie, next: Cookie, now: number): boolean {
  if (old.value !== next.value || old.secure !== next.secure || old.hostOnly !== next.hostOnly) return false;
  if (old.httpOnly !== next.httpOnly || old.sameSite !== next.sameSite) return false;
  if (old.expiresAt === null || next.expiresAt === null) return old.expiresAt === next.expiresAt;
  return Math.abs(next.expiresAt - old.expiresAt) <= Math.min(MAX_EXPIRY_DRIFT_MS, (next.expiresAt - now) / 10);
}
