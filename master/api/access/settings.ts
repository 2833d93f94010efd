import type { BlockList } from "node:net";

/** `count` calls may come at once, and then one in each interval. */
export interface Rate {
  count: number;
  intervalMs: number;
}

/** What the console is registered as at the issuer. */
export interface OidcClient {
  id: string;
  secret: string | null;
  scopes: string[];
}

export interface OidcSettings {
  issuer: string;
  /** A token must be for one of these. */
  audiences: string[];
  /** Null asks the issuer's discovery document. */
  jwksUrl: string | null;
  /** Every token's tenant, whatever it claims. */
  tenant: string | null;
  tenantClaim: string;
  /** Tenants by the values of the claim. Null takes a value as the tenant's name. */
  tenantMap: Map<string, string> | null;
  roleClaim: string;
  allowClusterAdmin: boolean;
  /** Null where the console only takes a token that is pasted in. */
  client: OidcClient | null;
}

export interface AccessSettings {
  adminKey: string | null;
  oidc: OidcSettings | null;
  /** Null serves every address. */
  allowIps: BlockList | null;
  /** Whose X-Forwarded-For is believed. */
  trustedProxies: BlockList | null;
  /** For each key, at each master. Null is no limit. */
  callRate: Rate | null;
}

/** Whoever could change an issuer's keys on their way here could sign any token. */
export function isSafeKeySource(url: string): boolean {
  if (!URL.canParse(url)) return false;
  const { protocol, hostname, username, password } = new URL(url);
  if (username || password) return false;
  return protocol === "https:" || (protocol === "http:" && /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname));
}
