import { keyPrefix, PLAIN_GET, serviceLink } from "../spider/request.ts";
import type { Router } from "../spider/router.ts";
import { normalizeUrl, parseHttpUrl } from "../spider/url.ts";
import { failed, type Lease, type Result, targetOf } from "./frontier.ts";
import type { RunScope } from "./scope.ts";

export const REDIRECT_STATUSES = [301, 302, 303, 307, 308];
const MAX_HOPS = 20;
/** A site may set a cookie and send its visitor back, so coming by twice is no loop yet. */
const MAX_VISITS = 3;

export interface Redirect {
  location: string;
  /** 303 for a meta refresh. */
  status: number;
}

/** Where a redirect takes a request, by the Fetch standard, and whether it may go there. */
export function follow(lease: Lease, { location, status }: Redirect, route: Router, scope: RunScope): Result {
  const from = targetOf(lease);
  const url = parseHttpUrl(location, from.url);
  if (!url) return failed("bad_redirect", `redirects to ${location}, which is not an http(s) URL`);

  const becomesGet = status === 303 ? from.method !== "HEAD" : status <= 302 && from.method === "POST";
  const { rule, ruleNamed, carry, priority, fetcher } = from;
  const payload = becomesGet ? PLAIN_GET : from;
  const link =
    from.kind === "page"
      ? route(url, { rule: ruleNamed ? rule : null, otherwise: rule, payload, carry, priority, fetcher })
      : serviceLink(from.kind, normalizeUrl(url, []));
  // A site may insist on a parameter that the task drops, so the hop goes to the URL as it was given.
  const given = normalizeUrl(url, []);

  const trail = [...(lease.hop?.trail ?? []), keyPrefix(lease.hop?.url ?? from.url)];
  if (trail.length > MAX_HOPS || trail.filter((seen) => seen === keyPrefix(given)).length >= MAX_VISITS) {
    return failed("redirect_loop", `gave up after ${trail.length} redirects, the last to ${link.url}`);
  }
  // RFC 9309 has crawlers follow robots.txt wherever it leads.
  const reason = link.kind === "robots" ? null : scope.refusal(link, { fromSeed: lease.seed });
  if (reason) return { kind: "skipped", reason, detail: `redirects to ${link.url}`, target: link };
  const crossed = (lease.hop?.crossed ?? false) || !keepsOrigin(new URL(from.url), url);
  return { kind: "hop", hop: { link, url: given, trail, crossed } };
}

/** The upgrade of one host to https leaves no credential with anyone new. */
function keepsOrigin(from: URL, to: URL): boolean {
  return from.origin === to.origin || (from.host === to.host && to.port === "" && to.protocol === "https:");
}
