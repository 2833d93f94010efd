import type { Dispatcher } from "undici";
import type { FetchRequest } from "../fetcher.ts";

/** These describe a connection and not a request. They come along when headers are copied from a browser. */
const TRANSPORT_HEADERS = new Set([
  "connection",
  "content-length",
  "expect",
  "http2-settings",
  "keep-alive",
  "proxy-connection",
  "te",
  "transfer-encoding",
  "upgrade",
]);

export function dispatchOptions(request: FetchRequest, url: URL): Dispatcher.DispatchOptions {
  const headers = new Map<string, string>();
  for (const [name, value] of Object.entries(request.headers)) {
    const key = name.toLowerCase();
    if (!TRANSPORT_HEADERS.has(key)) headers.set(key, headerBytes(value));
  }
  if (!headers.has("accept-encoding")) headers.set("accept-encoding", "gzip, deflate, br");
  // Cut from the whole address, because `search` drops a question mark that nothing follows.
  const [path = "/"] = url.href.slice(url.href.indexOf("/", url.protocol.length + 2)).split("#", 1);
  return { path, method: request.method, headers, body: request.body };
}

/** A header value with one character for each byte: latin1 as it is, and any other text as UTF-8. */
export function headerBytes(value: string): string {
  return /[\u0100-\uFFFF]/.test(value) ? Buffer.from(value).toString("latin1") : value;
}
