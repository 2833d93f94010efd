import { basicAuthorization, parseProxy } from "./address.ts";

const MAX_LIST_BYTES = 1024 * 1024;
const MAX_PROXIES = 10_000;

/** The proxies that the provider lists. Its errors quote neither the URL nor the answer, which both hold secrets. */
export async function readProvider(providerUrl: string, signal: AbortSignal): Promise<string[]> {
  const login = parseProxy(providerUrl)?.login;
  const url = Object.assign(new URL(providerUrl), { username: "", password: "" });
  const response = await fetch(url, { signal, headers: login ? { authorization: basicAuthorization(login) } : {} });
  if (!response.ok || !response.body) {
    await response.body?.cancel();
    throw new Error(`the provider answered with status ${response.status}`);
  }
  const pieces: Uint8Array[] = [];
  let sizeBytes = 0;
  for await (const piece of response.body as AsyncIterable<Uint8Array>) {
    sizeBytes += piece.length;
    if (sizeBytes > MAX_LIST_BYTES) throw new Error(`the provider's list is larger than ${MAX_LIST_BYTES} bytes`);
    pieces.push(piece);
  }
  const proxies = parseProxyList(Buffer.concat(pieces).toString());
  if (!proxies.length) throw new Error("the provider's answer names no proxy");
  return proxies;
}

/** Lines of text or a JSON list. `host:port` is an HTTP proxy, and what is no proxy is skipped. */
export function parseProxyList(text: string): string[] {
  return entriesOf(text.trim())
    .map((entry) => entry.trim())
    .filter((entry) => /^(\w+:\/\/\S+|[^\s#/]+:\d+)$/.test(entry))
    .map((entry) => (entry.includes("://") ? entry : `http://${entry}`))
    .filter((entry) => parseProxy(entry) !== null)
    .slice(0, MAX_PROXIES);
}

function entriesOf(text: string): string[] {
  try {
    const list: unknown = JSON.parse(text);
    return Array.isArray(list) ? list.filter((entry) => typeof entry === "string") : [];
  } catch {
    return text.split(/[\r\n]+/);
  }
}
