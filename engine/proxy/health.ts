import { failureOf } from "../http/failure.ts";
import { requireProxy } from "./address.ts";
import { dialTunnel } from "./dial.ts";

/**
 * Null if the proxy is well, or else what is wrong. It is asked for a tunnel to its own address, which tries the
 * handshake and the credentials and involves nobody else. A refusal of that address is an answer like any other.
 */
export async function checkProxy(url: string, signal: AbortSignal): Promise<string | null> {
  try {
    const proxy = requireProxy(url);
    (await dialTunnel(proxy, { host: proxy.host, port: proxy.port }, { signal })).destroy();
    return null;
  } catch (error) {
    if (signal.aborted) return "no answer in time";
    const { reason, detail } = failureOf(error);
    return reason === "proxy" ? detail : null;
  }
}
