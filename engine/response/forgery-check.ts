// Keeps the login's token from the links and redirects in which a page has spelt its placeholder. It handles the response
// a second time, as secrets/forged-token.ts explains.
import type { Page, Reading } from "../../spider/reading.ts";
import { failed, type Lease, type Result, targetOf } from "../ports/frontier.ts";
import type { RenderResponse } from "../ports/renderer.ts";
import type { Download, DownloaderOptions } from "../request/downloader.ts";
import { holdsPlaceholder, isForgedRedirect, marked, withForgedRefused } from "../secrets/forged-token.ts";
import { afterResponse } from "./post-response.ts";
import { type Redirect, redirectOf } from "./redirect.ts";

type Visit = Pick<Download, "fetchedAt"> & { lease: Lease; unmasked: RenderResponse; stop: AbortSignal };

export async function withoutForgery(result: Result, visit: Visit, options: DownloaderOptions): Promise<Result> {
  if ("links" in result && result.links.some(holdsPlaceholder)) {
    const again = await handleMarked(visit, options);
    return { ...result, links: withForgedRefused(result.links, again && "links" in again ? again.links : []) };
  }
  if (result.kind !== "hop" || !holdsPlaceholder({ url: result.hop.url, body: result.hop.link.body })) return result;
  const again = await handleMarked(visit, options);
  const from = marked(targetOf(visit.lease).url);
  if (again && "location" in again && !isForgedRedirect(again.location, again.payload?.body ?? null, from))
    return result;
  return failed("bad_redirect", "it redirects to a URL that spells the placeholder of the login's token");
}

/** Null if the `post_response` hook refuses the response this time. */
async function handleMarked(
  { lease, unmasked, fetchedAt, stop }: Visit,
  options: DownloaderOptions,
): Promise<Reading | Redirect | null> {
  const { markMask } = options.cookies;
  const { read, callHook } = options.marked ?? options;
  const request = marked(targetOf(lease));
  const masked = await markMask.response(unmasked, lease);
  const isHooked = options.task.hooks.post_response !== undefined && request.kind !== "robots";
  const response = isHooked ? await afterResponse(callHook, request, masked, stop) : masked;
  if (response.kind !== "response") return null;
  const redirect = redirectOf(response);
  if (redirect) return redirect;
  const { status, headers, body, rendering } = response;
  const askedUrl = lease.hop ? marked(lease.link.url) : undefined;
  const page: Page = { request, askedUrl, fetchedAt, status, headers, body, rendering };
  const reading = markMask.reading(await read(page, stop));
  return reading.kind === "redirect" ? { location: reading.url, status } : reading;
}
