import { unescape } from "node:querystring";
import type { Protocol } from "devtools-protocol";
import { FetchFault } from "../http/failure.ts";
import { type Relay, startRelay } from "../proxy/relay.ts";
import type { SessionOptions } from "../renderer.ts";
import type { Browser } from "./browser.ts";
import { CookieSync } from "./cookie-sync.ts";

const UNGUARDABLE =
  "the address guard cannot cover a remote Chrome ([chrome] endpoint), so it renders no task that came through the API";

/** The cookies, storage and cache of one session in one browser, behind one proxy. */
export interface Context {
  id: string;
  browser: Browser;
  cookies: CookieSync;
  relay: Relay | null;
  proxied: boolean;
  /** The documents that its cache may hold. */
  asked: Set<string>;
  answer(challenge: Protocol.Fetch.AuthChallenge): Protocol.Fetch.AuthChallengeResponse;
  close(): Promise<void>;
}

export async function openContext(
  browser: Browser,
  proxy: string | null,
  { cookies, guard }: SessionOptions,
): Promise<Context> {
  const { channel } = browser;
  // A remote browser cannot reach a relay on our loopback.
  if (guard && browser.pid === null) throw new FetchFault("no_chrome", UNGUARDABLE, false);
  const relay = (proxy || guard) && browser.pid !== null ? await startRelay(proxy, { guard }) : null;
  const remoteProxy = proxy && !relay ? new URL(proxy) : null;
  try {
    const proxyServer = remoteProxy ? serverOf(remoteProxy) : relay?.server;
    const { browserContextId: id } = await channel.send("Target.createBrowserContext", {
      disposeOnDetach: true,
      // Without that rule Chrome goes straight to loopback and link-local addresses.
      ...(proxyServer && { proxyServer, proxyBypassList: "<-loopback>" }),
    });
    browser.contextIds.add(id);
    await channel.send("Browser.setDownloadBehavior", { behavior: "deny", browserContextId: id });
    return {
      id,
      browser,
      cookies: new CookieSync(channel, id, cookies),
      relay,
      proxied: proxy !== null,
      asked: new Set(),
      answer: ({ source }) =>
        source === "Proxy" && remoteProxy?.username
          ? {
              response: "ProvideCredentials",
              username: unescape(remoteProxy.username),
              password: unescape(remoteProxy.password),
            }
          : { response: "CancelAuth" },
      async close() {
        await channel.send("Target.disposeBrowserContext", { browserContextId: id }, 5000).catch(() => {});
        browser.contextIds.delete(id);
        await relay?.close();
      },
    };
  } catch (error) {
    await relay?.close();
    throw error;
  }
}

function serverOf({ protocol, host, username }: URL): string {
  if (!protocol.startsWith("socks")) return `${protocol}//${host}`;
  if (username) throw new FetchFault("proxy", "a remote Chrome cannot log in to a SOCKS proxy", false);
  return `socks5://${host}`;
}
